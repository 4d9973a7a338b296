import { BloomFilter } from 'bloomfilter';
import { LRUCache } from 'lru-cache';
import type { MayExist } from '../cache/kind.ts';
import type { Clock } from '../domain/clock.ts';
import type { Log } from '../domain/log.ts';
import { namedKeyOf } from '../domain/scopes.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import { withDeadline } from '../guard/deadline.ts';
import { keyCountSql, keyedPlaces, keysSql } from '../postgres/catalog/lookups.ts';
import { selectStamped } from '../postgres/catalog/stamped.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Database } from '../postgres/database.ts';
import type { Bind } from '../postgres/statement.ts';

const maxBytes = 32 * 1024 * 1024;
const falsePositiveRate = 0.001;
/** Room for new products. A filter that has used it up is rebuilt at the catalog's new size. */
const headroom = 1.25;
const keysPerStatement = 10_000;
/** While a filter is being built, this many lookups go ahead. Any more wait, as they may be a flood. */
const lookupsBeforeWaiting = 8;
const maxWaitMs = 1500;

const maybe = () => true;

class Filter {
  bloom: BloomFilter | undefined;
  room = 0;
  isComplete = false;
  /** Resolves when the build ends, or has been waited for long enough. */
  patience: Promise<void> = Promise.resolve();
  lookupsWhileBuilding = 0;

  add(key: string): void {
    if (!this.bloom || this.bloom.test(key)) return;
    this.bloom.add(key);
    this.room--;
  }
}

export interface KeyFilterOptions {
  readonly database: Database;
  readonly known: KnownChanges;
  readonly isWatched: (tenant: Tenant) => boolean;
  readonly clock: Clock;
  readonly log: Log;
}

/**
 * A Bloom filter of each tenant's product and variant keys, built on its first miss and fed by the change log.
 *
 * It never hides a product. A key that exists throughout the build is in one of its pages; one committed
 * later is in the log, which feeds the filter from before its first page is read. A change that does not
 * name its keys drops the filter.
 */
export class KeyFilters {
  readonly #options: KeyFilterOptions;
  readonly #filters = new LRUCache<string, Filter>({
    maxSize: maxBytes,
    sizeCalculation: (filter) => 1024 + (filter.bloom?.buckets.byteLength ?? 0),
  });
  /** Tenants whose filter may not be built again yet, and until when. */
  readonly #restingUntil = new Map<string, number>();

  constructor(options: KeyFilterOptions) {
    this.#options = options;
    options.known.onChange((tenantId, scopes) => {
      if (tenantId === null) this.#filters.clear();
      else if (scopes === null) this.#filters.delete(tenantId);
      else this.#feed(tenantId, scopes);
    });
  }

  get bytes(): number {
    return this.#filters.calculatedSize;
  }

  /** The test is true for all keys while there is no filter. */
  testFor(tenant: Tenant, lookups: number): MayExist<string> | Promise<MayExist<string>> {
    if (!this.#options.isWatched(tenant)) return maybe;
    const filter = this.#filters.get(tenant.id) ?? this.#start(tenant);
    if (!filter) return maybe;
    if (filter.isComplete) return this.#testOf(tenant, filter);
    filter.lookupsWhileBuilding += lookups;
    if (filter.lookupsWhileBuilding <= lookupsBeforeWaiting) return maybe;
    return filter.patience.then(() => this.#testOf(tenant, filter));
  }

  #testOf(tenant: Tenant, filter: Filter): MayExist<string> {
    const bloom = filter.isComplete && this.#filters.peek(tenant.id) === filter ? filter.bloom : undefined;
    return bloom ? (key) => bloom.test(key) : maybe;
  }

  #feed(tenantId: string, scopes: readonly string[]): void {
    const filter = this.#filters.peek(tenantId);
    if (!filter) return;
    for (const scope of scopes) {
      const key = namedKeyOf(scope);
      if (key !== undefined) filter.add(key);
    }
    if (filter.room < 0) this.#filters.delete(tenantId);
  }

  #start(tenant: Tenant): Filter | undefined {
    const { clock, log } = this.#options;
    const startedAt = clock.monotonic();
    if (startedAt < (this.#restingUntil.get(tenant.id) ?? 0)) return undefined;
    this.#restingUntil.set(tenant.id, Infinity);
    const filter = new Filter();
    this.#filters.set(tenant.id, filter);
    const build = this.#build(tenant, filter).then(
      // A tenant whose filter keeps being dropped spends at most a fifth of the time rebuilding it.
      () => 4 * (clock.monotonic() - startedAt),
      (error: unknown) => {
        log.warn({ err: error, tenant: tenant.id }, 'The key filter could not be built');
        return 5000;
      },
    );
    const ended = build.then((restMs) => {
      this.#restingUntil.set(tenant.id, clock.monotonic() + restMs);
      if (!filter.isComplete && this.#filters.peek(tenant.id) === filter) this.#filters.delete(tenant.id);
    });
    filter.patience = withDeadline(ended, maxWaitMs, () => {});
    return filter;
  }

  async #build(tenant: Tenant, filter: Filter): Promise<void> {
    const { database, known } = this.#options;
    /** Undefined once the build is no longer wanted, or was read from another state of the table. */
    const select = async <Value>(sql: (bind: Bind) => string): Promise<Value | undefined> => {
      const { stamp, value } = await selectStamped<Value>(database, tenant, { priority: 'background', sql });
      return known.isCurrentEpoch(tenant.id, stamp.epoch) && this.#filters.peek(tenant.id) === filter
        ? value
        : undefined;
    };

    const size = await select<number>(() => keyCountSql(tenant.source));
    if (size === undefined) return;
    filter.room = Math.ceil(size * headroom) + 1000;
    filter.bloom = BloomFilter.withTargetError(filter.room, falsePositiveRate);
    // The cache weighs an entry only when it is added.
    this.#filters.delete(tenant.id);
    this.#filters.set(tenant.id, filter);

    for (const place of keyedPlaces(tenant.source)) {
      let keys: string[] | undefined;
      do {
        const after = keys?.at(-1);
        keys = await select<string[]>((bind) => keysSql(place, after, keysPerStatement, bind));
        if (!keys) return;
        for (const key of keys) filter.add(key);
      } while (keys.length === keysPerStatement);
    }
    filter.isComplete = true;
  }
}
