import type { IncomingMessage } from 'node:http';
import { type ExecutionResult, type GraphQLError, type GraphQLSchema, Source } from 'graphql';
import { createYoga, isAsyncIterable, type Plugin } from 'graphql-yoga';
import Negotiator from 'negotiator';
import type { Log } from '../domain/log.ts';
import type { Document, Documents } from '../graphql/documents.ts';
import type { Variables } from '../graphql/operation.ts';
import type { Context, Session } from '../graphql/session.ts';
import { currentObservation } from '../tracing/observation.ts';
import { badRequest, publicError } from './errors.ts';
import { methodOf } from './negotiation.ts';
import { type PersistedQueries, persistedHash } from './persisted-queries.ts';
import type { Traffic } from './traffic.ts';

/** What the plugins learn about one request. */
export interface Findings {
  document?: Document;
  /** Repeating the request has to repeat the registration of its persisted query. */
  registers?: boolean;
  isRepeatable?: boolean;
}

interface YogaContext extends Context {
  readonly findings: Findings;
}

type GatewayPlugin = Plugin<YogaContext, YogaContext>;

function usePersistedQueries(persisted: PersistedQueries): GatewayPlugin {
  return {
    async onParams({ params, setParams, context: { session, findings } }) {
      const sha256 = persistedHash(params);
      if (sha256 === undefined) return;
      if (params.query == null) {
        const query = await persisted.find(session, sha256);
        session.requestBytes += query.length;
        setParams({ ...params, query });
      } else if (typeof params.query === 'string') {
        findings.registers = true;
        await persisted.register(session, sha256, params.query);
      }
    },
  };
}

/** Parses within the limits, and tells the fast lane which documents are valid. */
function useDocuments(documents: Documents): GatewayPlugin {
  return {
    onParse({ context: { findings }, setParseFn }) {
      setParseFn((source) => {
        findings.document = documents.parse(source instanceof Source ? source.body : source);
        return findings.document.ast;
      });
    },
    onValidate({ context: { findings }, setResult }) {
      if (findings.document?.isValid) setResult([]);
      return ({ valid }) => {
        if (findings.document) findings.document.isValid = valid;
      };
    },
  };
}

const answerTypes = ['application/json', 'application/graphql-response+json', 'text/event-stream'].map(
  (type) => `${type}; charset=utf-8`,
);

function useAdmission(): GatewayPlugin {
  const admit = ({
    args,
  }: {
    args: { contextValue: YogaContext; operationName?: string; variableValues?: Variables };
  }) => {
    const { session, findings } = args.contextValue;
    const operation = findings.document?.operation(args.operationName);
    if (!operation) throw new Error('Yoga is running an operation that its document lacks.');
    session.documentBytes = findings.document?.bytes ?? 0;
    session.admit(operation, args.variableValues);
  };
  return { onExecute: admit, onSubscribe: admit };
}

function useExtensions(): GatewayPlugin {
  return {
    onExecutionResult({ result, setResult, context: { session, findings } }) {
      if (!result || isAsyncIterable(result)) return;
      const extensions = session.extensions();
      if (extensions) setResult({ ...(result as ExecutionResult), extensions });
      findings.isRepeatable =
        session.operation?.type === 'query' &&
        !result.errors &&
        !extensions &&
        !findings.registers &&
        session.isRepeatable;
    },
  };
}

/**
 * Measures each result before anything serializes it, and puts the refusal in place of one that is too large.
 * Of a subscription's events, it passes on only those that are news.
 */
function useAnswerSize(show: (error: unknown) => GraphQLError): GatewayPlugin {
  const refused = ({ size, mutations }: Session, result: unknown): ExecutionResult | undefined => {
    if (size.addJson(result)) return undefined;
    const error = show(size.refusal);
    if (mutations.hasWritten) error.message += ' The mutation has run, and only its answer was withheld.';
    return { errors: [error] };
  };
  async function* events(session: Session, results: AsyncIterable<ExecutionResult>) {
    for await (const result of results) {
      const refusal = refused(session, result);
      if (refusal) session.stream?.close();
      // By then an event that waits for its consumer has taken its room over.
      if (session.caller.holdsAnswer) setImmediate(() => session.caller.settle());
      if (refusal || session.stream?.isNews(result)) yield refusal ?? result;
    }
  }
  return {
    onExecutionResult({ result, setResult, context: { session } }) {
      if (!result || isAsyncIterable(result)) return;
      const refusal = refused(session, result);
      session.size.finish();
      if (refusal) setResult(refusal);
    },
    onSubscribe: ({ args }) => ({
      onSubscribeResult({ result, setResult }) {
        if (isAsyncIterable(result)) setResult(events(args.contextValue.session, result));
      },
    }),
  };
}

export interface YogaOptions {
  readonly schema: GraphQLSchema;
  readonly documents: Documents;
  readonly persisted: PersistedQueries;
  readonly traffic: Traffic;
  readonly log: Log;
}

export type AskYoga = (req: IncomingMessage, body: Buffer, context: YogaContext) => Promise<Response>;

/** Yoga answers whatever the fast lane does not. The front has already done access, CORS and the body limit. */
export function yogaLane({ schema, documents, persisted, traffic, log }: YogaOptions): AskYoga {
  const show = (error: unknown) => {
    const shown = publicError(error, log);
    traffic.noteError(shown.extensions.code);
    currentObservation()?.note({ code: String(shown.extensions.code) });
    return shown;
  };
  const yoga = createYoga<YogaContext>({
    schema,
    plugins: [
      usePersistedQueries(persisted),
      useDocuments(documents),
      useAdmission(),
      useAnswerSize(show),
      useExtensions(),
    ],
    maskedErrors: { maskError: show },
    parserAndValidationCache: false,
    maxRequestBodySize: false,
    cors: false,
    graphiql: false,
    landingPage: false,
    multipart: false,
    requestId: false,
    logging: false,
  });
  return async (req, body, context) => {
    const { url, headers } = req;
    // Yoga would find this out only after it had run a mutation.
    if (headers.accept && !new Negotiator({ headers }).mediaType(answerTypes)) {
      throw badRequest(406, 'Accept application/json, or text/event-stream for a subscription.');
    }
    // Yoga takes any URL that ends in /health for its own health check, even within a query string.
    const request = new yoga.fetchAPI.Request(`http://shelfgate${url}${url?.includes('?') ? '&' : ''}`, {
      method: methodOf(req),
      headers: { accept: headers.accept ?? '*/*', 'content-type': headers['content-type'] ?? '' },
      body: body.length > 0 ? body.toString() : undefined,
    });
    return yoga.handleRequest(request, { ...context, waitUntil: () => {} });
  };
}
