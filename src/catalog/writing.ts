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

const nothingWritten = () => ({
  products: new Set<string>(),
  variants: new Set<string>(),
  prices: new Map<string, { list: string; key: string }>(),
});

/** One request's mutations, from their commits to the moment when they may be acknowledged. */
export class Writing {
  readonly #services: WritingServices;
  readonly #tenant: Tenant;
  #written = nothingWritten();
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

  /** A change in any list outdates the product's own copy too. */
  wrote(productKeys: readonly string[], list = defaultList): void {
    for (const key of productKeys) {
      this.#written.products.add(key);
      if (list !== defaultList) this.#written.prices.set(`${list} ${key}`, { list, key });
    }
  }

  /** For variants that may be new to their products, which `wrote` is told of. */
  placed(variantKeys: readonly string[]): void {
    for (const key of variantKeys) this.#written.variants.add(key);
  }

  /** Resolves when every instance is bound to show the writes. It never rejects: they are committed. */
  async settle(): Promise<void> {
    if (this.#committedAt === undefined) return;
    await Promise.all([
      this.#services.lease.outlast(this.#committedAt),
      this.#written.products.size > 0 &&
        withDeadline(this.#writeThrough(), writeThroughWaitMs, () => {}).catch(() => {}),
    ]);
  }

  async #writeThrough(): Promise<void> {
    const { lease, caches } = this.#services;
    const { products, variants, prices } = this.#written;
    this.#written = nothingWritten();
    await lease.catchUp();
    await Promise.all([
      caches.product.writeThrough(this.#tenant, [...products]),
      variants.size > 0 && caches.variant.writeThrough(this.#tenant, [...variants]),
      prices.size > 0 && caches.prices.writeThrough(this.#tenant, [...prices.values()]),
    ]);
  }
}
