import type { Refusal } from '../domain/errors.ts';
import type { Revocations } from '../domain/revocations.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';

/**
 * One subscriber's interest in some keys. It holds which of them are due an event, never the changes,
 * so a subscriber that stops reading costs no more than one that keeps up.
 */
export class Watch {
  /** These two are as they were when the subscriber was last told to look at them. */
  tenant: Tenant;
  revocations: Revocations | undefined;
  readonly #onEnd: () => void;
  #due: Set<string> | undefined;
  /** When, by Postgres's clock, what was last sent for a key stops being true. */
  readonly #ends = new Map<string, number>();
  #earliestEnd = Infinity;
  #ending: Refusal | 'done' | undefined;
  #wake: (() => void) | undefined;

  constructor(tenant: Tenant, keys: readonly string[], onEnd: () => void) {
    this.tenant = tenant;
    this.#onEnd = onEnd;
    this.mark(keys);
  }

  get hasEnded(): boolean {
    return this.#ending !== undefined;
  }

  /** Waits for keys that are due; the first time that is all of them. Or gives why it ended. */
  async take(): Promise<string[] | Refusal | 'done'> {
    while (!this.#due && !this.#ending) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    const keys = [...(this.#due ?? [])];
    this.#due = undefined;
    return this.#ending ?? keys;
  }

  /** With no keys, it only wakes the subscriber. */
  mark(keys: readonly string[]): void {
    this.#due ??= new Set();
    for (const key of keys) this.#due.add(key);
    this.#wake?.();
  }

  /** The key is due no event until it is marked again. */
  unmark(key: string): void {
    this.#due?.delete(key);
    this.#ends.delete(key);
  }

  markAt(key: string, time: number): void {
    if (time >= (this.#ends.get(key) ?? Infinity)) return;
    this.#ends.set(key, time);
    this.#earliestEnd = Math.min(this.#earliestEnd, time);
  }

  /** Marks the keys whose time has come. */
  reach(now: number): void {
    if (now < this.#earliestEnd) return;
    for (const [key, time] of this.#ends) {
      if (time > now) continue;
      this.#ends.delete(key);
      this.mark([key]);
    }
    this.#earliestEnd = Math.min(...this.#ends.values());
  }

  end(reason: Refusal | 'done'): void {
    if (this.#ending) return;
    this.#ending = reason;
    this.#onEnd();
    this.#wake?.();
  }
}
