import { Refusal, unavailable } from '../domain/errors.ts';
import { keyScope } from '../domain/scopes.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import type { Lease } from '../freshness/lease.ts';
import type { Tenant } from '../postgres/source.ts';

/**
 * One subscriber's interest in some keys. It holds which of them may have changed, never the changes,
 * so a subscriber that stops reading costs no more than one that keeps up.
 */
export class Watch {
  readonly tenant: Tenant;
  readonly keys: readonly string[];
  readonly #onEnd: () => void;
  #dirty: Set<string>;
  #ending: Refusal | 'done' | undefined;
  #wake: (() => void) | undefined;

  constructor(tenant: Tenant, keys: readonly string[], onEnd: () => void) {
    this.tenant = tenant;
    this.keys = keys;
    this.#dirty = new Set(keys);
    this.#onEnd = onEnd;
  }

  get hasEnded(): boolean {
    return this.#ending !== undefined;
  }

  /** Waits for keys that may have changed; the first time that is all of them. Or gives why it ended. */
  async take(): Promise<string[] | Refusal | 'done'> {
    while (this.#dirty.size === 0 && !this.#ending) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    const keys = [...this.#dirty];
    this.#dirty = new Set();
    return this.#ending ?? keys;
  }

  mark(keys: readonly string[]): void {
    for (const key of keys) this.#dirty.add(key);
    this.#wake?.();
  }

  end(reason: Refusal | 'done'): void {
    if (this.#ending) return;
    this.#ending = reason;
    this.#onEnd();
    this.#wake?.();
  }
}

export interface FeedOptions {
  readonly known: KnownChanges;
  readonly lease: Lease;
  readonly isWatched: (tenant: Tenant) => boolean;
  readonly subscriptionsPerToken: number;
  readonly subscriptionsPerInstance: number;
}

const pollEveryMs = 40;
/** How often the products of a table that logs nothing are read again. */
const rereadEveryMs = 1000;

/** Tells subscribers of changes from the change log, and keeps the log polled while there are any. */
export class ProductFeed {
  readonly #options: FeedOptions;
  readonly #watches = new Set<Watch>();
  /** By tenant, then scope: each interested watch and its key. */
  readonly #index = new Map<string, Map<string, Map<Watch, string>>>();
  readonly #perToken = new Map<string, number>();
  #weight = 0;
  #timers: NodeJS.Timeout[] = [];
  #closing: Refusal | undefined;

  constructor(options: FeedOptions) {
    this.#options = options;
    options.known.onChange((tenantId, scopes) => {
      if (tenantId === null) return this.#markAll(() => true);
      const byScope = this.#index.get(tenantId);
      if (!byScope) return;
      for (const scope of scopes ?? byScope.keys()) {
        for (const [watch, key] of byScope.get(scope) ?? []) watch.mark([key]);
      }
    });
  }

  get size(): number {
    return this.#watches.size;
  }

  /**
   * The caller must end the watch. It counts against the credential `token` once for each KB of its
   * request, all of which stays in memory.
   */
  watch(tenant: Tenant, keys: readonly string[], token: string, requestBytes: number): Watch {
    const weight = Math.max(1, Math.ceil(requestBytes / 1024));
    const { subscriptionsPerToken, subscriptionsPerInstance } = this.#options;
    const held = this.#perToken.get(token) ?? 0;
    if (this.#closing) throw this.#closing;
    if (held + weight > subscriptionsPerToken) {
      const message = `The limit is ${subscriptionsPerToken} subscriptions for a token, at 1 KB each.`;
      throw new Refusal('RATE_LIMITED', message, { retryAfterSeconds: 10 });
    }
    if (this.#weight + weight > subscriptionsPerInstance) {
      const message = `The limit is ${subscriptionsPerInstance} subscriptions on an instance, at 1 KB each.`;
      throw new Refusal('OVERLOADED', message, { retryAfterSeconds: 10 });
    }

    const watch = new Watch(tenant, keys, () => this.#remove(watch, token, weight));
    this.#perToken.set(token, held + weight);
    this.#weight += weight;
    const byScope = this.#index.get(tenant.id) ?? new Map<string, Map<Watch, string>>();
    this.#index.set(tenant.id, byScope);
    for (const key of keys)
      byScope.set(keyScope(key), (byScope.get(keyScope(key)) ?? new Map()).set(watch, key));
    if (this.#watches.add(watch).size === 1) this.#startTimers();
    return watch;
  }

  close(): void {
    this.#closing = unavailable('This instance is shutting down.');
    this.#endAll(this.#closing);
  }

  #remove(watch: Watch, token: string, weight: number): void {
    this.#weight -= weight;
    const held = (this.#perToken.get(token) ?? weight) - weight;
    if (held === 0) this.#perToken.delete(token);
    else this.#perToken.set(token, held);
    const byScope = this.#index.get(watch.tenant.id);
    for (const scope of watch.keys.map(keyScope)) {
      const watches = byScope?.get(scope);
      watches?.delete(watch);
      if (watches?.size === 0) byScope?.delete(scope);
    }
    this.#watches.delete(watch);
    if (this.size === 0) for (const timer of this.#timers) clearInterval(timer);
  }

  #startTimers(): void {
    const { lease, isWatched } = this.#options;
    this.#timers = [
      // Silence tells a subscriber that its prices stand, so a feed that cannot know that has to end.
      setInterval(() => lease.acquire().catch((error: Refusal) => this.#endAll(error)), pollEveryMs),
      setInterval(() => this.#markAll((watch) => !isWatched(watch.tenant)), rereadEveryMs),
    ];
  }

  #markAll(applies: (watch: Watch) => boolean): void {
    for (const watch of this.#watches) if (applies(watch)) watch.mark(watch.keys);
  }

  #endAll(reason: Refusal): void {
    for (const watch of this.#watches) watch.end(reason);
  }
}
