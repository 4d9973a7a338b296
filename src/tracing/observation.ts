import { AsyncLocalStorage } from 'node:async_hooks';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Attributes } from '@opentelemetry/api';
import { Refusal } from '../domain/errors.ts';
import type { Log } from '../domain/log.ts';

/** A span under way. `failure` is a code, never a message: those can quote a caller's values. */
export interface OpenSpan {
  end(attributes: Attributes, failure: string | undefined): void;
}

export interface RequestSpan extends OpenSpan {
  readonly traceId: string;
  startChild(name: string, attributes: Attributes): OpenSpan;
}

export interface Tracing {
  /** Undefined if the request is not sampled. */
  startRequest(req: IncomingMessage): RequestSpan | undefined;
  /** Sends what has not been sent. It never rejects. */
  close(): Promise<void>;
}

export interface Observers {
  readonly tracing: Tracing | undefined;
  readonly requestLog: Log | undefined;
}

interface Facts {
  tenant?: string;
  /** Of its last error. */
  code?: string;
}

interface Work {
  readonly operation?: { type: string; node: { name?: { value: string } | undefined } } | undefined;
  readonly reads: { tiers: Set<string> | undefined };
}

/** Neither exists until a request is observed, so that with no observer each hook is one comparison. */
let observations: WeakMap<IncomingMessage, Observation> | undefined;
let current: AsyncLocalStorage<Observation> | undefined;

/** What becomes of one request, for its span and its line in the request log. */
export class Observation {
  /** Undefined once it has ended, so that work which the request only set off is not counted as its own. */
  span: RequestSpan | undefined;

  readonly #method: string | undefined;
  readonly #requestLog: Log | undefined;
  readonly #startedAt = performance.now();
  readonly #facts: Facts = {};
  #work: Work | undefined;
  #hasEnded = false;

  constructor(req: IncomingMessage, { tracing, requestLog }: Observers) {
    this.#method = req.method;
    this.#requestLog = requestLog;
    this.span = tracing?.startRequest(req);
  }

  note(facts: Facts): void {
    Object.assign(this.#facts, facts);
  }

  follow(work: Work): void {
    this.#work = work;
    work.reads.tiers = new Set();
  }

  /** With no lane and status if the caller hung up first. A subscription's ends as its stream begins. */
  end(lane?: string, status?: number): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const { span } = this;
    const { tenant, code } = this.#facts;
    const type = this.#work?.operation?.type;
    const operation = this.#work?.operation?.node.name?.value.slice(0, 100);
    const tiers = [...(this.#work?.reads.tiers ?? [])].sort();
    this.span = undefined;
    span?.end(
      {
        'http.response.status_code': status,
        'graphql.operation.type': type,
        'graphql.operation.name': operation,
        'shelfgate.tenant': tenant,
        'shelfgate.lane': lane,
        'shelfgate.tiers': tiers,
        'shelfgate.error_code': code,
      },
      (status ?? 0) >= 500 || code === 'INTERNAL_SERVER_ERROR' ? (code ?? String(status)) : undefined,
    );
    const ms = Math.round(100 * (performance.now() - this.#startedAt)) / 100;
    this.#requestLog?.info(
      {
        method: this.#method,
        status,
        code,
        ms,
        tenant,
        type,
        operation,
        lane,
        tiers,
        traceId: span?.traceId,
      },
      'Request',
    );
  }
}

export function observe(req: IncomingMessage, res: ServerResponse, observers: Observers): void {
  if (!observers.tracing && !observers.requestLog) return;
  const observation = new Observation(req, observers);
  observations ??= new WeakMap();
  observations.set(req, observation);
  res.once('close', () => observation.end());
}

export function observationOf(req: IncomingMessage): Observation | undefined {
  return observations?.get(req);
}

/** The observation of the request on whose behalf this code runs. */
export function currentObservation(): Observation | undefined {
  return current?.getStore();
}

/** Makes all that `work` does and sets off count as the request's. */
export function onBehalfOf<Result>(req: IncomingMessage, work: () => Result): Result {
  const observation = observationOf(req);
  if (!observation) return work();
  current ??= new AsyncLocalStorage();
  return current.run(observation, work);
}

/** A span below the current request's, if it has one. Nothing that `work` sets off is traced in turn. */
export function traced<Result>(
  name: string,
  attributes: Attributes,
  work: () => Promise<Result>,
): Promise<Result> {
  const span = currentObservation()?.span?.startChild(name, attributes);
  if (!span || !current) return work();
  const result = current.exit(work);
  result.then(
    () => span.end({}, undefined),
    (error: unknown) => span.end({}, error instanceof Refusal ? error.code : '_OTHER'),
  );
  return result;
}
