import type { Clock } from '../domain/clock.ts';
import { isTemporary } from '../domain/errors.ts';
import type { Lease } from '../freshness/lease.ts';
import { withDeadline } from '../guard/deadline.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Work } from '../postgres/connections.ts';
import type { Database } from '../postgres/database.ts';
import type { Caches } from './caches.ts';

export interface WritingServices {
  readonly database: Database;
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
  readonly #keys = new Set<string>();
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
  async commit<Result>(work: Work<Result>): Promise<Result> {
    const { database, clock } = this.#services;
    try {
      const result = await database.run(this.#tenant.id, 'write', work);
      this.#committedAt = clock.monotonic();
      return result;
    } catch (error) {
      if (!isTemporary(error)) this.#committedAt = clock.monotonic();
      throw error;
    }
  }

  wrote(keys: readonly string[]): void {
    for (const key of keys) this.#keys.add(key);
  }

  /** Resolves when every instance is bound to show the writes. It never rejects: they are committed. */
  async settle(): Promise<void> {
    if (this.#committedAt === undefined) return;
    const keys = [...this.#keys];
    this.#keys.clear();
    await Promise.all([
      this.#services.lease.outlast(this.#committedAt),
      keys.length > 0 && withDeadline(this.#writeThrough(keys), writeThroughWaitMs, () => {}).catch(() => {}),
    ]);
  }

  async #writeThrough(keys: readonly string[]): Promise<void> {
    await this.#services.lease.catchUp();
    await this.#services.caches.product.writeThrough(this.#tenant, keys);
  }
}
