import DataLoader from 'dataloader';
import type { Audit, Sample } from './audit.ts';
import type { Copy } from './copy.ts';
import { Fill, type Tiers } from './fill.ts';
import { Flight } from './flight.ts';
import { type Kind, keyPrefix, type Owner } from './kind.ts';
import type { Shelf } from './memory-tier.ts';
import type { RequestReads, Tier } from './request-reads.ts';

/** Each key is the flights of one caller, who is told when all have landed. */
type Route<Args, Value> = DataLoader<readonly Flight<Args, Value>[], unknown>;

/** One tenant's place in memory, and its traffic past that. */
interface Routes<Args, Value> {
  readonly shelf: Shelf<Copy<unknown>>;
  /** The loads under way, by id. */
  readonly flights: Map<string, Flight<Args, Value>>;
  readonly load: Route<Args, Value>;
  readonly refresh: Route<Args, Value>;
  readonly writeThrough: Route<Args, Value>;
  readonly audit: DataLoader<Sample<Args, Value>, unknown>;
}

const refreshRetryMs = 1000;

/** A batch is what all requests ask for in one turn of the event loop. */
const acrossRequests = { cache: false, batchScheduleFn: (dispatch: () => void) => setImmediate(dispatch) };

/**
 * The read path for one kind of data: memory (`peek`), then the key filter, single-flight, Redis and
 * Postgres (`load`). Callers must hold the lease.
 */
export class Cache<Tenant extends Owner, Args, Value> {
  readonly kind: Kind<Tenant, Args, Value>;
  readonly answered: Record<Tier, number> = { memory: 0, filter: 0, flight: 0, redis: 0, postgres: 0 };
  superseded = 0;
  refreshes = 0;

  readonly #tiers: Tiers;
  readonly #audit: Audit;
  /** By tenant object, so that nobody joins a load that was written for the tenant as it used to be. */
  readonly #routes = new WeakMap<Tenant, Routes<Args, Value>>();

  constructor(kind: Kind<Tenant, Args, Value>, tiers: Tiers, audit: Audit) {
    this.kind = kind;
    this.#tiers = tiers;
    this.#audit = audit;
  }

  /** The value if memory has it, null if it is known to be absent, and undefined on a miss. */
  peek(tenant: Tenant, args: Args, reads: RequestReads): Value | null | undefined {
    const { memory, known } = this.#tiers;
    // The shelf is named after the kind, so its copies hold this kind's values.
    const copy = memory.get(this.#routesOf(tenant).shelf, this.kind.id(args)) as Copy<Value> | undefined;
    if (!copy) return undefined;
    if (!copy.isCurrent(known, tenant.id)) {
      this.superseded++;
      return undefined;
    }
    if (reads.now >= copy.refreshAt && !reads.acceptsExpired) {
      if (reads.now >= copy.servedUntil) return undefined;
      this.#refresh(tenant, args, copy, reads.now);
    }
    return this.#answer(tenant, args, reads, copy, 'memory');
  }

  /** Loads what `peek` missed. Each result is a value, null, or the error that this lookup met. */
  async load(tenant: Tenant, batch: readonly Args[], reads: RequestReads): Promise<(Value | null | Error)[]> {
    const filter = this.kind.filter?.(tenant, batch.length);
    const mayExist = filter instanceof Promise ? await filter : filter;
    const results = batch.map((args): Value | null | Error | undefined => {
      if (mayExist?.(args) === false) return this.#answer(tenant, args, reads, undefined, 'filter');
      // A flight may have come and gone while this batch waited for the filter.
      return filter instanceof Promise ? this.peek(tenant, args, reads) : undefined;
    });
    if (results.includes(undefined)) reads.charge(this.kind.cost);
    for (let isFirst = true; results.includes(undefined); isFirst = false) {
      await this.#fly(tenant, batch, reads, results, isFirst);
    }
    return results as (Value | null | Error)[];
  }

  /**
   * Fills both tiers from Postgres now. It joins no flight, since one under way may predate the write.
   * Readers may join it, and so are spared a search of Redis for what is not there yet.
   */
  async writeThrough(tenant: Tenant, batch: readonly Args[]): Promise<void> {
    const { flights, writeThrough } = this.#routesOf(tenant);
    const own = batch.map((args) => this.#flight(args));
    for (const flight of own) if (!flights.has(flight.id)) flight.listIn(flights);
    await writeThrough.load(own);
  }

  /**
   * Single-flight. A flight that is already under way may have selected before a write that this read
   * must see, so its result is judged like any other copy. If it fails that test, the next flight was
   * sent after this read began, and its result stands.
   */
  async #fly(
    tenant: Tenant,
    batch: readonly Args[],
    reads: RequestReads,
    results: (Value | null | Error | undefined)[],
    isFirst: boolean,
  ): Promise<void> {
    const { flights, load } = this.#routesOf(tenant);
    const own: Flight<Args, Value>[] = [];
    const joined: Flight<Args, Value>[] = [];
    const taken = batch.map((args, index) => {
      if (results[index] !== undefined) return undefined;
      const id = this.kind.id(args);
      const earlier = flights.get(id);
      const flight = earlier ?? this.#flight(args, id);
      if (!earlier) flight.listIn(flights);
      (earlier ? joined : own).push(flight);
      return flight;
    });
    if (own.length > 0) await load.load(own);
    if (joined.length > 0) await Flight.landed(joined);

    let ownSeen = 0;
    taken.forEach((flight, index) => {
      if (!flight?.outcome) return;
      const { outcome, args } = flight;
      const isOwn = flight === own[ownSeen];
      if (isOwn) ownSeen++;
      if (outcome instanceof Error) {
        results[index] = outcome;
      } else if (isOwn) {
        reads.trace?.costs.add(outcome.cost);
        if (outcome.tier === 'postgres' && outcome.copy.value === null) reads.absences++;
        results[index] = this.#answer(tenant, args, reads, outcome.copy, outcome.tier);
      } else if (!isFirst || outcome.copy.isCurrent(this.#tiers.known, tenant.id)) {
        results[index] = this.#answer(tenant, args, reads, outcome.copy, 'flight');
      } else {
        this.superseded++;
      }
    });
  }

  #answer(
    tenant: Tenant,
    args: Args,
    reads: RequestReads,
    copy: Copy<Value> | undefined,
    tier: Tier,
  ): Value | null {
    this.answered[tier]++;
    reads.dependOn(copy?.scopes ?? this.kind.scopes(args), copy?.refreshAt ?? Infinity);
    if (copy) reads.endAt(copy.endsAt);
    reads.tiers?.add(tier);
    reads.trace?.lookups.push({ kind: this.kind.name, id: this.kind.id(args), tier });
    if (reads.isAudited && copy && (tier === 'memory' || tier === 'redis')) {
      void this.#routesOf(tenant).audit.load({ args, copy });
    }
    return copy ? copy.value : null;
  }

  /** If it fails, a later reader tries again, and meets the error itself once the copy is too old. */
  #refresh(tenant: Tenant, args: Args, copy: Copy<Value>, now: number): void {
    this.refreshes++;
    copy.refreshAt = Math.min(now + refreshRetryMs, copy.servedUntil);
    const flight = this.#flight(args);
    flight.outlive = copy.expiresAt;
    void this.#routesOf(tenant).refresh.load([flight]);
  }

  #flight(args: Args, id = this.kind.id(args)): Flight<Args, Value> {
    return new Flight(id, args, this.kind.scopes(args));
  }

  #route(send: (flights: Flight<Args, Value>[]) => Promise<void>): Route<Args, Value> {
    const { batchSize } = this.kind;
    return new DataLoader(
      async (callers) => {
        const all = ([] as Flight<Args, Value>[]).concat(...callers);
        for (let start = 0; start < all.length; start += batchSize) {
          const batch = all.slice(start, start + batchSize);
          send(batch).catch((cause: unknown) => {
            const error = cause instanceof Error ? cause : new Error('A fill failed.', { cause });
            for (const flight of batch) flight.land(error);
          });
        }
        return callers.map(Flight.landed);
      },
      { ...acrossRequests, maxBatchSize: batchSize },
    );
  }

  #routesOf(tenant: Tenant): Routes<Args, Value> {
    let routes = this.#routes.get(tenant);
    if (!routes) {
      const fill = (isBackground: boolean) => new Fill(this.#tiers, tenant, this.kind, isBackground);
      routes = {
        shelf: this.#tiers.memory.shelfOf(keyPrefix(tenant, this.kind)),
        flights: new Map(),
        load: this.#route((flights) => fill(false).readThrough(flights)),
        refresh: this.#route((flights) => fill(true).readThrough(flights)),
        writeThrough: this.#route((flights) => fill(false).fromPostgres(flights)),
        audit: new DataLoader(
          async (samples) => {
            this.#audit.check(tenant, this.kind, samples);
            return samples;
          },
          { ...acrossRequests, maxBatchSize: this.kind.batchSize },
        ),
      };
      this.#routes.set(tenant, routes);
    }
    return routes;
  }
}
