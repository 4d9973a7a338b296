import { keyOfScope } from '../domain/scopes.ts';

export interface HotKey {
  readonly tenantId: string;
  readonly key: string;
  /** An estimate, in which a read counts half after a minute. */
  reads: number;
}

/** So many keys in each second are all counted. Of the rest, an ever smaller share is. */
const countedInFull = 256;
const capacity = 2000;
const halfLifeMs = 60_000;

/** The most read products, in bounded time and memory: counted when traffic is light, and else estimated. */
export class HotKeys {
  #counts = new Map<string, HotKey>();
  readonly #random: () => number;
  #fadedAt = 0;
  /** An estimate, since a request that is not picked is not looked at. */
  #keysSinceFade = 0;
  #keysPerRequest = 1;

  constructor(random = Math.random) {
    this.#random = random;
  }

  /** Takes what one request read. */
  observe(tenantId: string, read: { readonly scopes: readonly string[] }, now: number): void {
    if (Math.abs(now - this.#fadedAt) >= 1000) this.#fade(now);
    // Picked by chance, because every nth request would keep meeting the same key of a regular pattern.
    const standsFor = Math.max(1, this.#keysSinceFade / countedInFull);
    this.#keysSinceFade += this.#keysPerRequest;
    if (standsFor * this.#random() >= 1) return;
    const scopes = read.scopes.slice(0, 250);
    this.#keysPerRequest = Math.max(1, scopes.length);
    for (const scope of scopes) {
      const key = keyOfScope(scope);
      if (key === undefined) continue;
      const count = this.#counts.get(`${tenantId}:${key}`) ?? { tenantId, key, reads: 0 };
      count.reads += standsFor;
      this.#counts.set(`${tenantId}:${key}`, count);
    }
    if (this.#counts.size > capacity) this.#counts = new Map(this.#ranked().slice(0, capacity / 2));
  }

  hottest(count: number, now: number): HotKey[] {
    this.#fade(now);
    return this.#ranked()
      .slice(0, count)
      .map(([, hotKey]) => ({ ...hotKey }));
  }

  #ranked(): [string, HotKey][] {
    return [...this.#counts].sort(([, a], [, b]) => b.reads - a.reads);
  }

  #fade(now: number): void {
    const kept = 0.5 ** (Math.max(0, now - this.#fadedAt) / halfLifeMs);
    this.#fadedAt = now;
    this.#keysSinceFade = 0;
    for (const [name, count] of this.#counts) {
      count.reads *= kept;
      if (count.reads < 0.5) this.#counts.delete(name);
    }
  }
}
