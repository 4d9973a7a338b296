import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import type { Grant } from '../auth/grant.ts';
import { AnswerKey } from '../fast-lane/stored-answers.ts';
import type { Variables } from '../graphql/operation.ts';
import type { Caller } from '../guard/caller.ts';
import { checkShape } from './body.ts';
import { badRequest } from './errors.ts';
import { methodOf } from './negotiation.ts';

function isJson({ headers }: IncomingMessage): boolean {
  const type = headers['content-type'];
  return type === 'application/json' || /^application\/json\s*(;|$)/i.test(type ?? '');
}

/** A GraphQL request's parameters, when they are of the ordinary kind. */
export interface Params {
  readonly query?: string | null;
  readonly operationName?: string | null;
  readonly variables?: Variables;
  readonly extensions?: Variables;
}

const isText = (value: unknown) => typeof value === 'string';
const isRecord = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);
const paramChecks = new Map([
  ['query', isText],
  ['operationName', isText],
  ['variables', isRecord],
  ['extensions', isRecord],
]);

function isOrdinary(params: unknown): params is Params {
  if (!isRecord(params)) return false;
  const record = params as Record<string, unknown>;
  for (const name in record) if (record[name] != null && !paramChecks.get(name)?.(record[name])) return false;
  return true;
}

function fromQueryString(url: string): unknown {
  const search = new URLSearchParams(url.slice(url.indexOf('?') + 1));
  const text = (name: string) => search.get(name) || undefined;
  const json = (name: string): unknown => {
    try {
      return JSON.parse(text(name) ?? 'null');
    } catch {
      throw badRequest(400, `The parameter "${name}" is not JSON.`);
    }
  };
  return {
    query: text('query'),
    operationName: text('operationName'),
    variables: json('variables'),
    extensions: json('extensions'),
    onError: text('onError'),
  };
}

function fromBody(req: IncomingMessage, body: Buffer, caller: Caller): unknown {
  // A page on any site can post a form, so that is never a way in.
  if (!isJson(req) && !/^application\/graphql(\+json)?\s*(;|$)/i.test(req.headers['content-type'] ?? '')) {
    throw badRequest(415, 'Send the request as application/json.');
  }
  if (!isUtf8(body)) throw badRequest(400, 'The request body is not UTF-8.');
  if (/json/i.test(req.headers['content-type'] ?? '')) checkShape(body, caller);
  try {
    return isJson(req) ? JSON.parse(body.toString()) : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined for anything unusual, which Yoga then reads for itself, and answers or refuses. */
export function readParams(req: IncomingMessage, body: Buffer, caller: Caller): Params | undefined {
  const method = methodOf(req);
  if (method !== 'GET' && method !== 'POST' && method !== 'QUERY') return undefined;
  const params = method === 'GET' ? fromQueryString(req.url ?? '') : fromBody(req, body, caller);
  return isOrdinary(params) ? params : undefined;
}

const maxStoredRequestBytes = 8192;

/** Undefined for a request whose answer is not kept. */
export function answerKeyOf(
  { tenantId, rights }: Grant,
  req: IncomingMessage,
  body: Buffer,
): AnswerKey | undefined {
  if (methodOf(req) === 'GET') return new AnswerKey(tenantId, req.url ?? '', rights);
  const isKept = req.method === 'POST' && body.length <= maxStoredRequestBytes && isJson(req);
  return isKept ? new AnswerKey(tenantId, body, rights) : undefined;
}

/** The age in seconds that the caller accepts when freshness cannot be proven. */
export function staleIfErrorSeconds({ headers }: IncomingMessage): number | undefined {
  const seconds = /(?:^|,)\s*stale-if-error="?(\d+)/i.exec(headers['cache-control'] ?? '')?.[1];
  return seconds === undefined ? undefined : Number(seconds);
}
