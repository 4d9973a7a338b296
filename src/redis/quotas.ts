import type { SharedEntry } from '../cache/shared-tier.ts';

/** The most that one process keeps in Redis of one tenant's absences and lists. */
export const quotaBytes = 16 * 1024 * 1024;
/** What Redis takes for a key with an expiry, besides its name and value. */
const overheadBytes = 100;
const periodMs = 5000;

/** Counts what each tenant has stored until it expires. An entry that is stored again counts again. */
export class Quotas {
  readonly #stored = new Map<string, number>();
  /** Each tenant's bytes, by the period in which they are gone. */
  readonly #expiring = new Map<number, Map<string, number>>();
  #period = 0;

  /** Whether the entry may be stored, in which case it is counted. */
  admit(tenantId: string, { key, ttlMs }: SharedEntry, valueBytes: number, now: number): boolean {
    this.#expire(Math.floor(now / periodMs));
    const bytes = overheadBytes + Buffer.byteLength(key) + valueBytes;
    const stored = (this.#stored.get(tenantId) ?? 0) + bytes;
    if (stored > quotaBytes) return false;
    this.#stored.set(tenantId, stored);
    const period = Math.ceil((now + ttlMs) / periodMs);
    const expiring = this.#expiring.get(period) ?? new Map<string, number>();
    this.#expiring.set(period, expiring.set(tenantId, (expiring.get(tenantId) ?? 0) + bytes));
    return true;
  }

  #expire(present: number): void {
    if (present === this.#period) return;
    this.#period = present;
    for (const [period, expired] of this.#expiring) {
      if (period > present) continue;
      this.#expiring.delete(period);
      for (const [tenantId, bytes] of expired) {
        const left = (this.#stored.get(tenantId) ?? 0) - bytes;
        if (left > 0) this.#stored.set(tenantId, left);
        else this.#stored.delete(tenantId);
      }
    }
  }
}
