import { LRUCache } from 'lru-cache';
import type { Clock } from '../domain/clock.ts';
import { Refusal } from '../domain/errors.ts';

/** Points, as the time in which the account's limit earns them back. */
export interface Spending {
  readonly account: string;
  readonly ms: number;
}

export interface SharedDebts {
  /** Gives each account's debt over all instances, in milliseconds, or undefined. It never rejects. */
  add(spendings: readonly Spending[]): Promise<number[] | undefined>;
}

export interface RateLimitOptions {
  /** Points a second. Zero is no limit. */
  readonly perClient: number;
  readonly perTenant: number;
  readonly shared?: SharedDebts | undefined;
  readonly clock: Clock;
}

/** The longest that the word of other instances can hold an account back. */
export const maxSharedDebtMs = 10_000;
/** An idle account may spend this much of its rate at once. */
const burstMs = 1000;
const roundingMs = 1e-6;
const shareEveryMs = 100;
const maxAccounts = 20_000;
/** Clients past this many in one round of sharing are limited by this instance alone. Tenants never are. */
const maxSharedClients = 1000;

/** A tenant id has no space, so no client can spell another's account. */
const clientAccount = (tenantId: string, client: string) => `${tenantId} ${client}`;

interface Account {
  readonly name: string;
  /** When all that it has spent will have been earned back. */
  paidAt: number;
}

/**
 * A token bucket for each tenant and for each of its clients. The decision is local and synchronous.
 * What was spent goes to the shared counters in the background, and what all have spent comes back.
 */
export class RateLimits {
  limited = 0;
  readonly #options: RateLimitOptions;
  readonly #accounts = new LRUCache<string, Account>({ max: maxAccounts });
  #unshared = new Map<Account, number>();
  #timer: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(options: RateLimitOptions) {
    this.#options = options;
  }

  get accounts(): number {
    return this.#accounts.size;
  }

  /**
   * Admits work while the client and its tenant each have a point left, and charges both in full, so that
   * work larger than a limit is still possible. Refused work costs nothing.
   */
  charge(tenantId: string, client: string, points: number): void {
    const { perClient, perTenant, clock } = this.#options;
    const now = clock.monotonic();
    this.#admit(clientAccount(tenantId, client), perClient, now, 'client');
    this.#admit(tenantId, perTenant, now, 'tenant');
    this.debit(tenantId, client, points);
  }

  /** Charges for work that has been done. */
  debit(tenantId: string, client: string, points: number): void {
    const { perClient, perTenant, clock } = this.#options;
    const now = clock.monotonic();
    this.#spend(clientAccount(tenantId, client), perClient, points, now, maxSharedClients);
    this.#spend(tenantId, perTenant, points, now, Infinity);
  }

  /** Exchanges what was spent with the other instances now. It also happens by itself. */
  async share(): Promise<void> {
    const { shared, clock } = this.#options;
    const sent = [...this.#unshared];
    if (!shared || sent.length === 0) return;
    this.#unshared = new Map();
    // Counting from before the call errs towards admitting.
    const sentAt = clock.monotonic();
    const debts = await shared.add(sent.map(([{ name }, ms]) => ({ account: name, ms })));
    for (const [index, [account]] of sent.entries()) {
      const debt = debts?.[index];
      if (debt === undefined) continue;
      const spentSince = this.#unshared.get(account) ?? 0;
      account.paidAt = Math.max(account.paidAt, sentAt + Math.min(debt, maxSharedDebtMs) + spentSince);
    }
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  #admit(name: string, limit: number, now: number, holder: string): void {
    if (limit === 0) return;
    const waitMs = (this.#accounts.get(name)?.paidAt ?? now) - now + 1000 / limit - burstMs;
    if (waitMs <= roundingMs) return;
    this.limited++;
    throw new Refusal('RATE_LIMITED', `The limit is ${limit} points a second for each ${holder}.`, {
      retryAfterSeconds: Math.ceil(waitMs / 1000),
    });
  }

  #spend(name: string, limit: number, points: number, now: number, maxUnshared: number): void {
    if (limit === 0) return;
    let account = this.#accounts.get(name);
    if (!account) {
      account = { name, paidAt: now };
      this.#accounts.set(name, account);
    }
    const ms = (1000 * points) / limit;
    account.paidAt = Math.max(account.paidAt, now) + ms;
    if (!this.#options.shared || this.#isClosed) return;
    const earlier = this.#unshared.get(account);
    if (earlier === undefined && this.#unshared.size >= maxUnshared) return;
    this.#unshared.set(account, (earlier ?? 0) + ms);
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.share();
    }, shareEveryMs).unref();
  }
}
