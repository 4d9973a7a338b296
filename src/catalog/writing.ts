import type { Clock } from '../domain/clock.ts';
import { isTemporary } from '../domain/errors.ts';
import { defaultList } from '../domain/prices.ts';
import type { Lease } from '../freshness/lease.ts';
import { withDeadline } from '../guard/deadline.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Work } from '../postgres/connections.ts';
import type { Database } from '../postgres/database.ts';
import type { Caches } from './caches.ts';
import type { ProductsResult } from './input-check.ts';
import type { PriceRequest } from './price-changes.ts';
import type { SharedCommits } from './shared-commits.ts';

export interface WritingServices {
  readonly database: Database;
  readonly sharedCommits: SharedCommits;
  readonly lease: Lease;
  readonly caches: Caches;
  readonly clock: Clock;
}

/** The longest that an answer is held for the write-through, which only saves a later miss. */
const writeThroughWaitMs = 150;

/** One request's mutations, from their commits to the moment when they may be acknowledged. */
export class Writing {
  readonly #services: WritingServices;
  readonly #tenant: Tenant;
  /** Product keys by list. The default list's prices are in the product's own copy. */
  #written = new Map<string, Set<string>>();
  #variantKeys: string[] = [];
  #committedAt: number | undefined;

  constructor(services: WritingServices, tenant: Tenant) {
    this.#services = services;
    this.#tenant = tenant;
  }

  /**
   * Runs one transaction. Whatever it did, the answer will wait a lease: a replay, a no-op
   * or a failed condition also tells the caller of a commit, which may be only a moment old. Only "try again"
   * tells of none.
   */
  async commit<Result>(work: Work<Result>, priority: 'write' | 'bulk' = 'write'): Promise<Result> {
    const { database, clock } = this.#services;
    try {
      const result = await database.run(this.#tenant.id, priority, work);
      this.#committedAt = clock.monotonic();
      return result;
    } catch (error) {
      if (!isTemporary(error)) this.#committedAt = clock.monotonic();
      throw error;
    }
  }

  /** As `commit`, in a transaction that other requests may share. Undefined if the request has to be run alone. */
  async share(request: PriceRequest): Promise<ProductsResult | undefined> {
    const result = await this.#services.sharedCommits.run(this.#tenant, request);
    if (result) this.#committedAt = this.#services.clock.monotonic();
    return result;
  }

  wrote(productKeys: readonly string[], list = defaultList): void {
    for (const key of productKeys)
      this.#written.set(list, (this.#written.get(list) ?? new Set<string>()).add(key));
  }

  /** For variants that may be new to their products, which `wrote` is told of. */
  placed(variantKeys: readonly string[]): void {
    this.#variantKeys = this.#variantKeys.concat(variantKeys);
  }

  /** Resolves when every instance is bound to show the writes. It never rejects: they are committed. */
  async settle(): Promise<void> {
    if (this.#committedAt === undefined) return;
    const written = this.#written;
    this.#written = new Map();
    await Promise.all([
      this.#services.lease.outlast(this.#committedAt),
      written.size > 0 &&
        withDeadline(this.#writeThrough(written), writeThroughWaitMs, () => {}).catch(() => {}),
    ]);
  }

  async #writeThrough(written: ReadonlyMap<string, ReadonlySet<string>>): Promise<void> {
    const variantKeys = [...new Set(this.#variantKeys.splice(0))];
    await this.#services.lease.catchUp();
    const { product, prices, variant } = this.#services.caches;
    await Promise.all([
      variantKeys.length > 0 && variant.writeThrough(this.#tenant, variantKeys),
      ...Array.from(written, ([list, keys]) =>
        list === defaultList
          ? product.writeThrough(this.#tenant, [...keys])
          : prices.writeThrough(
              this.#tenant,
              Array.from(keys, (key) => ({ list, key })),
            ),
      ),
    ]);
  }
}
