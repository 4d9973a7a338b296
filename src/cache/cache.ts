import type { Audit, Sample } from './audit.ts';
import { batcher } from './batcher.ts';
import type { Copy } from './copy.ts';
import { Fill, type Filled, type Lookup, type Tiers } from './fill.ts';
import { cacheKey, type Kind, type Owner } from './kind.ts';
import type { Reading, Tier } from './reading.ts';

type Send<Args, Value> = (lookup: Lookup<Args>) => Promise<Filled<Value>>;

/** One tenant's traffic past memory. */
interface Routes<Args, Value> {
  /** The loads under way, by key. */
  readonly flights: Map<string, Promise<Filled<Value>>>;
  readonly load: Send<Args, Value>;
  readonly refresh: Send<Args, Value>;
  readonly writeThrough: Send<Args, Value>;
  /** Nobody waits for it, and it never settles. */
  readonly audit: (sample: Sample<Args, Value>) => unknown;
}

const refreshRetryMs = 1000;

/** Lists a flight until it ends. It is off the list before any joiner resumes, as this was first to wait. */
function lead<Result>(flights: Map<string, Promise<Result>>, key: string, flight: Promise<Result>) {
  const land = () => flights.delete(key);
  flights.set(key, flight);
  flight.then(land, land);
  return flight;
}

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
  peek(tenant: Tenant, args: Args, reading: Reading): Value | null | undefined {
    const { memory, judge } = this.#tiers;
    const id = this.kind.id(args);
    // Routes and keys both name the kind, so their copies hold this kind's values.
    const shortcuts = memory.shortcutsOf(this.#routesOf(tenant)) as Map<string, Copy<Value>>;
    const recent = shortcuts.get(id);
    if (recent && reading.now < recent.refreshAt && recent.isCurrent(judge, tenant.id)) {
      return this.#answer(tenant, args, reading, recent, 'memory');
    }

    const key = cacheKey(tenant, this.kind, id);
    const copy = memory.get(key) as Copy<Value> | undefined;
    if (!copy) return undefined;
    shortcuts.set(id, copy);
    if (!copy.isCurrent(judge, tenant.id)) {
      this.superseded++;
      return undefined;
    }
    if (reading.now >= copy.refreshAt && !reading.acceptsExpired) {
      if (reading.now >= copy.servedUntil) return undefined;
      this.#refresh(tenant, { key, args, scopes: copy.scopes, outlive: copy.expiresAt }, copy, reading.now);
    }
    return this.#answer(tenant, args, reading, copy, 'memory');
  }

  /** Loads what `peek` missed. Each result is a value, null, or the error that this lookup met. */
  async load(tenant: Tenant, batch: readonly Args[], reading: Reading): Promise<(Value | null | Error)[]> {
    const filter = this.kind.filter?.(tenant, batch.length);
    const mayExist = await filter;
    const known = batch.map((args) => {
      if (mayExist?.(args) === false) return this.#answer(tenant, args, reading, undefined, 'filter');
      // A flight may have come and gone while this batch waited for the filter.
      return filter instanceof Promise ? this.peek(tenant, args, reading) : undefined;
    });
    if (known.includes(undefined)) reading.charge(this.kind.cost);
    return Promise.all(
      batch.map((args, index) => {
        const value = known[index];
        return value === undefined ? this.#fly(tenant, args, reading).catch((error: Error) => error) : value;
      }),
    );
  }

  /**
   * Fills both tiers from Postgres now. It joins no flight, since one under way may predate the write.
   * Readers may join it, and so are spared a search of Redis for what is not there yet.
   */
  async writeThrough(tenant: Tenant, batch: readonly Args[]): Promise<void> {
    const { flights, writeThrough } = this.#routesOf(tenant);
    await Promise.all(
      batch.map((args) => {
        const lookup = this.#lookup(tenant, args);
        const fill = writeThrough(lookup);
        return flights.has(lookup.key) ? fill : lead(flights, lookup.key, fill);
      }),
    );
  }

  /**
   * Single-flight. A flight that is already under way may have selected before a write that this read
   * must see, so its result is judged like any other copy. If it fails that test, the next flight was
   * sent after this read began, and its result stands.
   */
  async #fly(tenant: Tenant, args: Args, reading: Reading): Promise<Value | null> {
    const { flights, load } = this.#routesOf(tenant);
    const lookup = this.#lookup(tenant, args);
    const earlier = flights.get(lookup.key);
    if (earlier) {
      const { copy } = await earlier;
      if (copy.isCurrent(this.#tiers.judge, tenant.id))
        return this.#answer(tenant, args, reading, copy, 'flight');
      this.superseded++;
    }
    const joined = flights.get(lookup.key);
    if (joined) return this.#answer(tenant, args, reading, (await joined).copy, 'flight');

    const { copy, tier, cost } = await lead(flights, lookup.key, load(lookup));
    reading.trace?.costs.add(cost);
    if (tier === 'postgres' && copy.value === null) reading.absences++;
    return this.#answer(tenant, args, reading, copy, tier);
  }

  #answer(
    tenant: Tenant,
    args: Args,
    reading: Reading,
    copy: Copy<Value> | undefined,
    tier: Tier,
  ): Value | null {
    this.answered[tier]++;
    reading.dependOn(copy?.scopes ?? this.kind.scopes(args), copy?.refreshAt ?? Infinity);
    if (copy) reading.endAt(copy.endsAt);
    reading.tiers?.add(tier);
    reading.trace?.lookups.push({ kind: this.kind.name, id: this.kind.id(args), tier });
    if (reading.isAudited && copy && (tier === 'memory' || tier === 'redis')) {
      this.#routesOf(tenant).audit({ args, copy });
    }
    return copy ? copy.value : null;
  }

  #refresh(tenant: Tenant, lookup: Lookup<Args>, copy: Copy<Value>, now: number): void {
    this.refreshes++;
    copy.refreshAt = Math.min(now + refreshRetryMs, copy.servedUntil);
    // If it fails, a later reader tries again, and meets the error itself once the copy is too old.
    this.#routesOf(tenant)
      .refresh(lookup)
      .catch(() => {});
  }

  #lookup(tenant: Tenant, args: Args): Lookup<Args> {
    return { key: cacheKey(tenant, this.kind, this.kind.id(args)), args, scopes: this.kind.scopes(args) };
  }

  #routesOf(tenant: Tenant): Routes<Args, Value> {
    let routes = this.#routes.get(tenant);
    if (!routes) {
      const { batchSize } = this.kind;
      const fill = (isBackground: boolean) => new Fill(this.#tiers, tenant, this.kind, isBackground);
      routes = {
        flights: new Map(),
        load: batcher(batchSize, (jobs) => fill(false).readThrough(jobs)),
        refresh: batcher(batchSize, (jobs) => fill(true).readThrough(jobs)),
        writeThrough: batcher(batchSize, (jobs) => fill(false).fromPostgres(jobs)),
        audit: batcher<Sample<Args, Value>, never>(batchSize, async (jobs) =>
          this.#audit.check(
            tenant,
            this.kind,
            jobs.map((job) => job.item),
          ),
        ),
      };
      this.#routes.set(tenant, routes);
    }
    return routes;
  }
}
