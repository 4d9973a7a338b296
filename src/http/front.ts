import type { IncomingMessage, ServerResponse } from 'node:http';
import Negotiator from 'negotiator';
import type { Authenticator, Grant } from '../auth/authenticator.ts';
import type { Clock } from '../domain/clock.ts';
import type { Log } from '../domain/log.ts';
import { toJsonBytes } from '../graphql/bytes.ts';
import { type Allowances, Caller } from '../guard/caller.ts';
import type { ChangeLog } from '../postgres/watch/change-log.ts';
import { type Observers, observationOf, observe, onBehalfOf } from '../tracing/observation.ts';
import { readBody } from './body.ts';
import { sendGathered } from './delivery.ts';
import { type HttpOutcome, publicError } from './errors.ts';
import type { Exchange } from './exchange.ts';
import { serveGraphiql } from './graphiql.ts';
import { jsonType, type Lanes } from './lanes.ts';
import { methodOf } from './negotiation.ts';
import { turnOf } from './pipelining.ts';
import { sendPreflight } from './reply.ts';
import { staleIfErrorSeconds } from './request.ts';
import type { Traffic } from './traffic.ts';

export interface FrontOptions {
  readonly authenticator: Authenticator;
  readonly allowances: Allowances;
  readonly addressOf: (req: IncomingMessage) => string;
  readonly changeLog: ChangeLog;
  readonly lanes: Lanes;
  readonly traffic: Traffic;
  readonly observers: Observers;
  readonly staleIfErrorSeconds: number;
  readonly demoToken: string | undefined;
  readonly clock: Clock;
  readonly log: Log;
}

type Arrival = Pick<Exchange, 'req' | 'res' | 'startedAt'> & Partial<Pick<Exchange, 'caller'>>;

function wantsGraphiql(req: IncomingMessage): boolean {
  if (methodOf(req) !== 'GET' || !req.headers.accept?.includes('text/html')) return false;
  // A browser's address bar sends no token, so a link that carries a query opens GraphiQL too.
  if (req.headers.authorization !== undefined && req.url !== '/graphql') return false;
  return new Negotiator(req).mediaType(['application/json', 'text/html']) === 'text/html';
}

function sendStatus(res: ServerResponse, status: number, text: string): void {
  res.writeHead(status, { 'content-type': jsonType, 'cache-control': 'no-store' });
  res.end(JSON.stringify({ status: text }));
}

/** Routes, authenticates and checks the lease for every request. A warm read passes it without a promise. */
export class Front {
  readonly #options: FrontOptions;
  readonly #underWay = new Set<Promise<void>>();
  #isDraining = false;

  constructor(options: FrontOptions) {
    this.#options = options;
  }

  handle(req: IncomingMessage, res: ServerResponse): void {
    const { demoToken, clock } = this.#options;
    if (this.#isDraining) res.shouldKeepAlive = false;
    if (req.url !== '/graphql' && !req.url?.startsWith('/graphql?')) this.#probe(req, res);
    else if (req.method === 'OPTIONS') sendPreflight(req, res);
    else if (wantsGraphiql(req)) serveGraphiql(req, res, demoToken);
    else this.#authenticate({ req, res, startedAt: clock.monotonic() });
  }

  /** Turns `/ready` off, and closes each connection after its next answer. */
  drain(): void {
    this.#isDraining = true;
  }

  /** Resolves once the requests under way have been answered, so that their connections may be closed. */
  async idle(): Promise<void> {
    while (this.#underWay.size > 0) await Promise.all(this.#underWay);
    sendGathered();
  }

  #authenticate(arrival: Arrival): void {
    const { authenticator, clock, observers } = this.#options;
    observe(arrival.req, arrival.res, observers);
    const header = arrival.req.headers.authorization ?? '';
    const now = clock.wall();
    const grant = authenticator.remembered(header, now);
    if (grant) this.#receive(arrival, grant);
    else
      this.#follow(
        arrival,
        authenticator.verify(header, now).then((grant) => this.#receive(arrival, grant)),
      );
  }

  #receive(arrival: Arrival, grant: Grant): void {
    const { req, res, startedAt } = arrival;
    const { allowances, addressOf } = this.#options;
    observationOf(req)?.note({ tenant: grant.tenantId });
    const caller = new Caller(allowances, grant, () => addressOf(req));
    readBody(req, caller, (body) => {
      if (!body) return caller.settle();
      if (body instanceof Error) return this.#refuse({ req, res, startedAt, caller }, body);
      const exchange = { req, res, startedAt, grant, caller, body };
      if (res.socket) this.#admit(exchange);
      else void turnOf(exchange).then((hasCome) => (hasCome ? this.#admit(exchange) : caller.settle()));
    });
  }

  #admit(exchange: Exchange): void {
    const { changeLog, lanes } = this.#options;
    try {
      const isFresh = changeLog.holds(exchange.grant.tenantId);
      const work = onBehalfOf(exchange.req, () =>
        isFresh ? lanes.answer(exchange) : this.#answerOnceFresh(exchange),
      );
      if (work) this.#follow(exchange, work);
      else exchange.caller.settle();
    } catch (error) {
      this.#refuse(exchange, error);
    }
  }

  async #answerOnceFresh(exchange: Exchange): Promise<void> {
    const { changeLog, lanes, traffic } = this.#options;
    const { tenantId } = exchange.grant;
    try {
      await changeLog.acquire(tenantId);
    } catch (error) {
      const acceptedSeconds = staleIfErrorSeconds(exchange.req) ?? this.#options.staleIfErrorSeconds;
      const ageMs = changeLog.ageMs(tenantId);
      if (ageMs > 1000 * acceptedSeconds) throw error;
      traffic.stale++;
      return lanes.answer(exchange, ageMs);
    }
    return lanes.answer(exchange);
  }

  #follow(arrival: Arrival, work: Promise<void>): void {
    const followed: Promise<void> = work.then(
      () => {
        this.#underWay.delete(followed);
        arrival.caller?.settle();
      },
      (error: unknown) => {
        this.#underWay.delete(followed);
        this.#refuse(arrival, error);
      },
    );
    this.#underWay.add(followed);
  }

  #refuse(arrival: Arrival, error: unknown): void {
    const { message, extensions } = publicError(error, this.#options.log);
    arrival.caller?.settle();
    this.#options.traffic.noteError(extensions.code);
    observationOf(arrival.req)?.note({ code: String(extensions.code) });
    if (arrival.res.headersSent) {
      arrival.res.destroy();
      return;
    }
    const { status = 500, headers } = extensions.http as HttpOutcome;
    const body = toJsonBytes({ errors: [{ message, extensions: { code: extensions.code } }] });
    const answer = { status, headers, body, isRepeatable: false };
    const { req, res, startedAt } = arrival;
    this.#options.lanes.send({ req, res, startedAt }, { lane: 'refused', contentType: jsonType, answer });
  }

  #probe(req: IncomingMessage, res: ServerResponse): void {
    const path = req.url?.split('?', 1)[0];
    if (path === '/health') sendStatus(res, 200, 'alive');
    else if (path !== '/ready') sendStatus(res, 404, 'not found: the API is at /graphql');
    else if (this.#isDraining) sendStatus(res, 503, 'shutting down');
    else {
      this.#options.changeLog.lease.acquire().then(
        () => sendStatus(res, 200, 'ready'),
        () => sendStatus(res, 503, 'Postgres is out of reach'),
      );
    }
  }
}
