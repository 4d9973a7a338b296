import { assertNotRevoked } from '../auth/grant.ts';
import { RequestReads } from '../cache/request-reads.ts';
import type { HotKeys } from '../catalog/hot-keys.ts';
import type { CompiledLane } from '../fast-lane/compiled-lane.ts';
import type { StoredAnswers } from '../fast-lane/stored-answers.ts';
import type { Answer } from '../graphql/answer.ts';
import { toBytes } from '../graphql/bytes.ts';
import { after, type Eventually } from '../graphql/eventually.ts';
import { type Services, Session } from '../graphql/session.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import { observationOf } from '../tracing/observation.ts';
import type { Exchange } from './exchange.ts';
import type { PersistedQueries } from './persisted-queries.ts';
import { sendAnswer, sendStream } from './reply.ts';
import { answerKeyOf, readParams } from './request.ts';
import type { Lane, Traffic } from './traffic.ts';
import type { AskYoga, Findings } from './yoga.ts';

export interface LanesOptions {
  readonly services: Services;
  readonly persisted: PersistedQueries;
  readonly isWatched: (tenant: Tenant) => boolean;
  readonly stored: StoredAnswers;
  readonly compiled: CompiledLane;
  readonly askYoga: AskYoga;
  readonly auditRate: number;
  readonly traffic: Traffic;
  readonly hotKeys: HotKeys;
}

interface Outcome {
  readonly lane: Lane;
  readonly contentType: string;
  readonly answer: Answer;
}

export const jsonType = 'application/json; charset=utf-8';
const maxAcceptHeaders = 64;
/** Anyone can make up keys and slugs without end, and each is stored. */
const absencePoints = 4;

/** Answers a request that holds the lease: with stored bytes, or else compiled, or else through Yoga. */
export class Lanes {
  readonly #options: LanesOptions;
  /** The content type that Yoga chose for each Accept header, so that the fast lane negotiates nothing. */
  readonly #contentTypes = new Map<string | undefined, string>();

  constructor(options: LanesOptions) {
    this.#options = options;
  }

  /** `staleForMs` is given in place of the lease, to a caller who accepts that. */
  answer(exchange: Exchange, staleForMs?: number): Eventually<void> {
    const { services, persisted, stored, compiled, isWatched, auditRate, hotKeys } = this.#options;
    const { req, grant, caller, body } = exchange;
    const { tenantId } = grant;
    assertNotRevoked(grant, services.changeLog.revocations);
    services.database.queue.notice(tenantId);
    const now = services.clock.wall();
    const contentType = this.#contentTypes.get(req.headers.accept);
    const key = grant.canRead && staleForMs === undefined ? answerKeyOf(grant, req, body) : undefined;
    const isAudited = Math.random() < auditRate;

    const found = key && !isAudited ? stored.find(key, now) : undefined;
    if (found && contentType) {
      hotKeys.observe(tenantId, found.basis, now);
      return this.send(exchange, { lane: 'stored', contentType, answer: found.answer });
    }

    const { revision } = services.known;
    const tenant = services.changeLog.tenant(tenantId);
    const isStorable = key !== undefined && isWatched(tenant);
    const reads = new RequestReads(now, (points) => caller.charge(points));
    reads.isAudited = isAudited;
    reads.acceptsExpired = staleForMs !== undefined;
    const session = new Session(services, grant, tenant, reads, caller);
    session.staleForMs = staleForMs;
    observationOf(req)?.follow(session);

    const params = readParams(req, body, caller);
    const outcome = after(
      params && contentType
        ? compiled.run(session, req.method, persisted.sourceOf(tenantId, params), params)
        : undefined,
      (answer) =>
        answer && contentType
          ? ({ lane: 'compiled', contentType, answer } as const)
          : this.#throughYoga(exchange, session),
    );
    return after(outcome, (outcome) => {
      caller.owe(absencePoints * reads.absences);
      if (!outcome) return;
      if (isStorable && outcome.answer.isRepeatable) stored.offer(key, outcome.answer, reads, revision);
      hotKeys.observe(tenantId, reads, now);
      return after(session.mutations.settle(), () => this.send(exchange, outcome));
    });
  }

  send(
    { req, res, grant, caller, startedAt }: Pick<Exchange, 'req' | 'res' | 'startedAt'> & Partial<Exchange>,
    outcome: Outcome,
  ): void {
    const status = sendAnswer(req, res, grant?.tenantId ?? '', outcome.contentType, outcome.answer, caller);
    this.#record(req, outcome.lane, status, startedAt);
  }

  #record(req: Exchange['req'], lane: Lane, status: number, startedAt: number): void {
    observationOf(req)?.end(lane, status);
    const { traffic, services } = this.#options;
    traffic.record(lane, status, services.clock.monotonic() - startedAt);
  }

  /** Undefined if the answer is a stream, which is then under way. */
  async #throughYoga(
    { req, res, body, caller, startedAt }: Exchange,
    session: Session,
  ): Promise<Outcome | undefined> {
    const findings: Findings = {};
    session.requestBytes = body.length + (req.url?.length ?? 0);
    const response = await this.#options.askYoga(req, body, { session, findings });
    const { 'content-type': contentType = jsonType, ...headers } = Object.fromEntries(response.headers);
    delete headers['content-length'];

    // In this order, because asking for the body as a stream copies it.
    if (!contentType.startsWith('application/') && response.body) {
      await session.mutations.settle();
      this.#record(req, 'yoga', response.status, startedAt);
      sendStream(res, response, caller, session.stream?.close);
      return undefined;
    }
    session.stream?.close();
    const isRepeatable = findings.isRepeatable === true && response.status === 200;
    if (response.status === 200 && session.operation && session.operation.type !== 'subscription') {
      if (this.#contentTypes.size >= maxAcceptHeaders) this.#contentTypes.clear();
      this.#contentTypes.set(req.headers.accept, contentType);
    }
    const text = toBytes(await response.text());
    const answer = {
      // A client that met 429 or 503 would send the whole request again.
      status: session.mutations.hasWritten ? 200 : response.status,
      body: text,
      headers: isRepeatable ? undefined : headers,
      isRepeatable,
    };
    return { lane: 'yoga', contentType, answer };
  }
}
