import { keyOfScope } from '../domain/scopes.ts';

export interface HotKey {
  readonly tenantId: string;
  readonly key: string;
  /** An estimate, in which older reads fade. */
  reads: number;
}

/** One request in this many is looked at. */
const sampling = 64;
const capacity = 2000;
const halfLifeMs = 60_000;

/** The most read products, estimated from a sample of requests in bounded memory. */
export class HotKeys {
  readonly #counts = new Map<string, HotKey>();
  #requests = 0;
  #fadedAt = 0;

  /** Takes what one request read. */
  observe(tenantId: string, read: { readonly scopes: readonly string[] }, now: number): void {
    if (this.#requests++ % sampling !== 0) return;
    if (now - this.#fadedAt > halfLifeMs || this.#counts.size > capacity) this.#fade(now);
    for (const scope of read.scopes.slice(0, 250)) {
      const key = keyOfScope(scope);
      if (key === undefined) continue;
      const count = this.#counts.get(`${tenantId}:${key}`) ?? { tenantId, key, reads: 0 };
      count.reads += sampling;
      this.#counts.set(`${tenantId}:${key}`, count);
    }
  }

  hottest(count: number): HotKey[] {
    return [...this.#counts.values()].sort((a, b) => b.reads - a.reads).slice(0, count);
  }

  #fade(now: number): void {
    this.#fadedAt = now;
    for (const [name, count] of this.#counts) {
      count.reads = Math.floor(count.reads / 2);
      if (count.reads < sampling) this.#counts.delete(name);
    }
  }
}
