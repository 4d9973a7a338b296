import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../domain/clock.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import { Copy, parseEntry } from './copy.ts';
import type { Flight } from './flight.ts';
import { type Kind, keyPrefix, type Owner, type Selected } from './kind.ts';
import type { MemoryTier, Shelf } from './memory-tier.ts';
import type { BatchCost } from './request-reads.ts';
import type { SharedTier } from './shared-tier.ts';

export interface Tiers {
  readonly memory: MemoryTier<Copy<unknown>>;
  readonly shared: SharedTier | undefined;
  readonly known: KnownChanges;
  readonly clock: Clock;
}

const lockMs = 1000;
/** The pauses of an instance that waits for another's fill. After the last it fills by itself. */
const lockWaitsMs = [4, 8, 16, 32, 64, 128, 250, 250];

/** One batch of one tenant's lookups of one kind, on its way through the shared tier to Postgres. */
export class Fill<Tenant extends Owner, Args, Value> {
  readonly #tiers: Tiers;
  readonly #shared: SharedTier | undefined;
  readonly #tenant: Tenant;
  readonly #kind: Kind<Tenant, Args, Value>;
  readonly #prefix: string;
  readonly #shelf: Shelf<Copy<unknown>>;
  readonly #isBackground: boolean;
  readonly #cost: BatchCost = { redisCalls: 0, sqlCalls: 0 };

  constructor(tiers: Tiers, tenant: Tenant, kind: Kind<Tenant, Args, Value>, isBackground: boolean) {
    this.#tiers = tiers;
    this.#shared = kind.isLocal ? undefined : tiers.shared;
    this.#tenant = tenant;
    this.#kind = kind;
    this.#prefix = keyPrefix(tenant, kind);
    this.#shelf = tiers.memory.shelfOf(this.#prefix);
    this.#isBackground = isBackground;
  }

  /** Redis, then a lock for each miss, then Postgres for those that no other instance is filling. */
  async readThrough(flights: Flight<Args, Value>[], waits = 0): Promise<void> {
    const shared = this.#shared;
    if (!shared) return this.fromPostgres(flights);
    const missing = await this.#fromShared(shared, flights);
    if (missing.length === 0) return;

    const pauseMs = lockWaitsMs[waits];
    if (pauseMs === undefined) return this.fromPostgres(missing);
    const locks = missing.map((flight) => this.#lockName(flight));
    this.#cost.redisCalls++;
    const claimed = await shared.claim(locks, lockMs);
    const ours = missing.filter((_, index) => claimed[index]);
    const theirs = missing.filter((_, index) => !claimed[index]);
    const ourLocks = locks.filter((_, index) => claimed[index]);
    await Promise.all([
      ours.length > 0 && this.fromPostgres(ours, ourLocks),
      theirs.length > 0 && sleep(pauseMs).then(() => this.readThrough(theirs, waits + 1)),
    ]);
  }

  /**
   * One statement, then both tiers. The flights get what was selected even if it is superseded on arrival:
   * the statement was sent after their reads began.
   *
   * A lock is left to expire once its entry is stored. Freeing it would let in an instance that had
   * missed the entry a moment earlier.
   */
  async fromPostgres(flights: Flight<Args, Value>[], locks: readonly string[] = []): Promise<void> {
    const unfulfilled = new Set(locks);
    try {
      this.#cost.sqlCalls++;
      const args = flights.map((flight) => flight.args);
      const { stamp, value: values } = await this.#kind.select(this.#tenant, args, this.#isBackground);
      const now = this.#tiers.clock.wall();
      const filled = flights.map((flight, index) => {
        const selected = values[index] ?? { value: null };
        const lifetimeMs = this.#kind.lifetimeMs(selected.value);
        // Jitter keeps what was filled together from expiring together.
        const ttlMs = Math.ceil(lifetimeMs * (1 - Math.random() / 10));
        const copy = new Copy(selected, flight.scopes, stamp, now + ttlMs, lifetimeMs);
        return { flight, copy, ttlMs, lock: locks[index] ?? '' };
      });

      const kept = filled.filter(({ copy }) => this.#isCurrent(copy));
      for (const { flight, copy } of kept) this.#tiers.memory.set(this.#shelf, flight.id, copy);
      if (this.#shared && kept.length > 0) {
        this.#cost.redisCalls++;
        const stored = await this.#shared.write(
          kept.map(({ flight, copy, ttlMs }) => ({
            key: this.#prefix + flight.id,
            value: copy.toEntry(),
            ttlMs,
            quotaOf: this.#kind.isOpenEnded || copy.value === null ? this.#tenant.id : undefined,
          })),
        );
        for (const [index, { lock }] of kept.entries()) if (stored[index]) unfulfilled.delete(lock);
      }
      for (const { flight, copy } of filled) flight.land({ copy, tier: 'postgres', cost: this.#cost });
    } finally {
      if (unfulfilled.size > 0) void this.#shared?.remove([...unfulfilled]);
    }
  }

  /** Resolves the flights that the shared tier can answer, and gives back the rest. */
  async #fromShared(shared: SharedTier, flights: Flight<Args, Value>[]): Promise<Flight<Args, Value>[]> {
    this.#cost.redisCalls++;
    const entries = await shared.read(flights.map(({ id }) => this.#prefix + id));
    const now = this.#tiers.clock.wall();
    return flights.filter((flight, index) => {
      const entry = parseEntry(entries[index]);
      flight.replaces = entry?.expiresAt ?? 0;
      if (!entry || entry.expiresAt <= Math.max(now, flight.outlive)) return true;
      const { value, stamp, expiresAt } = entry;
      if (value !== null && !this.#kind.isValue(value, flight.args)) return true;
      const copy = new Copy(
        entry as Selected<Value>,
        flight.scopes,
        stamp,
        expiresAt,
        this.#kind.lifetimeMs(value),
      );
      if (!this.#isCurrent(copy)) return true;
      this.#tiers.memory.offer(this.#shelf, flight.id, copy);
      flight.land({ copy, tier: 'redis', cost: this.#cost });
      return false;
    });
  }

  #isCurrent(copy: Copy<Value>): boolean {
    return copy.isCurrent(this.#tiers.known, this.#tenant.id);
  }

  /**
   * Named after the last known change, so that nobody waits for a fill that began before it, and after the
   * entry to replace, so that nobody waits on the lock of one that has ended or whose joins have changed.
   */
  #lockName({ id, scopes, replaces }: Flight<Args, Value>): string {
    return `lock:${this.#tiers.known.versionOf(this.#tenant.id, scopes)}.${replaces}:${this.#prefix}${id}`;
  }
}
