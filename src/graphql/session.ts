import DataLoader from 'dataloader';
import { assertNotRevoked, type Grant } from '../auth/grant.ts';
import type { Cache } from '../cache/cache.ts';
import { RequestReads } from '../cache/request-reads.ts';
import type { Caches } from '../catalog/caches.ts';
import type { ProductFeed } from '../catalog/product-feed.ts';
import type { Seen } from '../catalog/topics.ts';
import type { WritingServices } from '../catalog/writing.ts';
import { isTemporary, unavailable } from '../domain/errors.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import type { Caller } from '../guard/caller.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { ChangeLog } from '../postgres/watch/change-log.ts';
import type { ViewCounter } from '../views/view-counter.ts';
import { requireRead, requireWrite } from './access.ts';
import { AnswerSize } from './answer-size.ts';
import { after, type Eventually } from './eventually.ts';
import { Mutations } from './mutations.ts';
import type { Operation, Variables } from './operation.ts';
import type { Stream } from './stream.ts';

export interface Services extends WritingServices {
  readonly changeLog: ChangeLog;
  readonly known: KnownChanges;
  readonly feed: ProductFeed;
  readonly views: ViewCounter;
  readonly isDemo: boolean;
}

export interface Context {
  readonly session: Session;
}

const maxFieldFaults = 500;

let sessions = 0;

/**
 * One request's access to the catalog: who asks, its DataLoaders, and what it has read.
 * It is made once the lease is held. The fast lane and Yoga may both run the request on the same session.
 */
export class Session {
  readonly id = sessions++;
  readonly services: Services;
  readonly caches: Caches;
  readonly grant: Grant;
  readonly caller: Caller;
  readonly size: AnswerSize;
  readonly mutations: Mutations = new Mutations(this);
  tenant: Tenant;
  reads: RequestReads;
  operation: Operation | undefined;
  /** False once the answer holds something that no change would supersede, so that none of it may be kept. */
  isRepeatable = true;
  /** Set when the caller accepts data whose freshness was last proven this long ago. */
  staleForMs: number | undefined;
  /** The sizes of the request and of its parsed query, which a subscription holds on to. */
  requestBytes = 0;
  documentBytes = 0;
  /** Set by a subscription. */
  stream: Stream | undefined;

  #loaders: Map<object, DataLoader<never, unknown, string>> | undefined;
  #degraded: Set<string> | undefined;
  #fieldFaults = 0;

  constructor(services: Services, grant: Grant, tenant: Tenant, reads: RequestReads, caller: Caller) {
    this.caller = caller;
    this.size = new AnswerSize(caller);
    this.services = services;
    this.caches = services.caches;
    this.grant = grant;
    this.tenant = tenant;
    this.reads = reads;
  }

  /** Refuses an operation that the token does not allow or that costs too much. */
  admit(operation: Operation, variables: Variables): void {
    this.operation = operation;
    if (this.size.refusal) throw this.size.refusal;
    this.size.restart();
    this.#fieldFaults = 0;
    if (operation.type !== 'mutation') requireRead(this.grant);
    operation.enforceCost(variables);
    if (!operation.explains) return;
    if (!this.services.isDemo) requireWrite(this.grant);
    this.reads.trace = { lookups: [], costs: new Set() };
  }

  /** Memory, or else this request's DataLoader, which batches and dedupes the rest of the way. */
  read<Args, Value>(cache: Cache<Tenant, Args, Value>, args: Args): Eventually<Value | null> {
    if (this.mutations.areAhead) return this.catchUp().then(() => this.read(cache, args));
    const value = cache.peek(this.tenant, args, this.reads);
    const result = value === undefined ? this.#loaderOf(cache).load(args) : value;
    const seen = this.stream?.seen;
    if (!seen) return result;
    return after(result, (value) => {
      seen.push({ cache, args, value } as Seen);
      return value;
    });
  }

  /** For the metrics and the trace: memory had what would have been made of a product. */
  countSparedRead(): void {
    this.caches.product.answered.memory++;
    this.reads.tiers?.add('memory');
  }

  /** Later reads show all that has been committed by now. */
  async catchUp(): Promise<void> {
    await this.services.lease.catchUp().catch((error: unknown) => {
      throw unavailable('Postgres is out of reach.', error);
    });
    this.mutations.areAhead = false;
    this.#loaders = undefined;
  }

  /** For a field that a page can do without: null, and a note in `extensions`, while it cannot be had. */
  readOptional<Args, Value>(
    field: string,
    cache: Cache<Tenant, Args, Value>,
    args: Args,
  ): Eventually<Value | null> {
    const value = this.read(cache, args);
    if (!(value instanceof Promise)) return value;
    return value.catch((error: unknown) => {
      if (!isTemporary(error)) throw error;
      this.#degraded = (this.#degraded ?? new Set<string>()).add(field);
      return null;
    });
  }

  /** Rows and aliases multiply a field's errors, so after too many of those, it is null with no more said. */
  serve<Value>(choose: () => Value): Value | null {
    if (this.#fieldFaults >= maxFieldFaults) {
      this.isRepeatable = false;
      return null;
    }
    try {
      return choose();
    } catch (error) {
      this.#fieldFaults++;
      throw error;
    }
  }

  /** Begins a new read on a session that outlives its lease, as a subscription's does. */
  async renew(): Promise<void> {
    await this.services.changeLog.acquire(this.grant.tenantId);
    assertNotRevoked(this.grant, this.services.changeLog.revocations);
    this.tenant = this.services.changeLog.tenant(this.grant.tenantId);
    this.reads = new RequestReads(this.services.clock.wall(), () => {});
    this.#loaders = undefined;
    if (this.stream) this.stream.seen = [];
    this.size.restart();
    this.#fieldFaults = 0;
  }

  /** What the answer has to say about itself, if anything. */
  extensions(): Record<string, unknown> | undefined {
    const { trace } = this.reads;
    if (this.staleForMs === undefined && !this.#degraded && !trace) return undefined;
    const total = (calls: 'redisCalls' | 'sqlCalls') =>
      [...(trace?.costs ?? [])].reduce((sum, cost) => sum + cost[calls], 0);
    return {
      stale: this.staleForMs === undefined ? undefined : { ageSeconds: Math.ceil(this.staleForMs / 1000) },
      degraded: this.#degraded && [...this.#degraded].sort(),
      explain: trace && {
        lookups: trace.lookups,
        redisCalls: total('redisCalls'),
        sqlCalls: total('sqlCalls'),
      },
    };
  }

  #loaderOf<Args, Value>(cache: Cache<Tenant, Args, Value>): DataLoader<Args, Value | null, string> {
    this.#loaders ??= new Map();
    let loader = this.#loaders.get(cache) as DataLoader<Args, Value | null, string> | undefined;
    if (!loader) {
      const { tenant, reads } = this;
      loader = new DataLoader(
        // DataLoader remembers an error given for a key, and forgets one thrown for the batch.
        (batch) => cache.load(tenant, batch, reads).catch((error: Error) => batch.map(() => error)),
        { cacheKeyFn: cache.kind.id },
      );
      this.#loaders.set(cache, loader as DataLoader<never, unknown, string>);
    }
    return loader;
  }
}
