import type { SharedEntry, SharedTier } from '../cache/shared-tier.ts';
import { BiggestKeys } from './biggest-keys.ts';
import { encode } from './encoding.ts';
import { Quotas } from './quotas.ts';
import type { Router } from './router.ts';
import { script } from './script.ts';

/** More than this in one batch could not be sent within a deadline. */
const maxBatchBytes = 8_000_000;

const claimAll = script<number[]>(`
  local claimed = {}
  for i, lock in ipairs(KEYS) do
    claimed[i] = redis.call('set', lock, '1', 'px', ARGV[1], 'nx') and 1 or 0
  end
  return claimed`);

/** The shared tier: entries through Keyv, and locks through ioredis. */
export class Entries implements SharedTier {
  readonly biggest = new BiggestKeys();
  oversized = 0;
  readonly #quotas = new Quotas();
  readonly #router: Router;
  readonly #prefix: string;

  constructor(router: Router, prefix: string) {
    this.#router = router;
    this.#prefix = prefix;
  }

  read(keys: readonly string[]): Promise<unknown[]> {
    return this.#router.batch(this.#prefixed(keys), String, ({ entries }, some) =>
      entries.getMany(some as string[]),
    );
  }

  async write(batch: readonly SharedEntry[]): Promise<boolean[]> {
    const encodings = await Promise.all(batch.map((entry) => encode(entry.value)));
    let room = maxBatchBytes;
    const fitting = batch.flatMap((entry, place) => {
      const encoded = encodings[place];
      if (!encoded || encoded.bytes > room) {
        this.oversized++;
        return [];
      }
      if (entry.quotaOf && !this.#quotas.admit(entry.quotaOf, entry, encoded.bytes, performance.now()))
        return [];
      room -= encoded.bytes;
      // To Keyv, a lifetime of zero or less means for ever.
      const ttl = entry.ttlMs >= 1 ? Math.ceil(entry.ttlMs) : 1;
      return [{ key: this.#prefix + entry.key, value: encoded.text, ttl, bytes: encoded.bytes, place }];
    });
    const results = await this.#router.batch(
      fitting,
      (entry) => entry.key,
      async ({ entries }, some) => {
        const only = some.length === 1 && some[0];
        // One entry needs no MULTI around it.
        return only ? [await entries.set(only.key, only.value, only.ttl)] : entries.setMany([...some]);
      },
    );
    const stored = batch.map(() => false);
    for (const [index, { key, bytes, place }] of fitting.entries()) {
      if (!results[index]) continue;
      stored[place] = true;
      this.biggest.note(key, bytes);
    }
    return stored;
  }

  async claim(locks: readonly string[], ttlMs: number): Promise<boolean[]> {
    const claimed = await this.#router.batch(this.#prefixed(locks), String, ({ commands }, some) =>
      claimAll(commands, some, [Math.max(1, Math.ceil(ttlMs))]),
    );
    return claimed.map((answer) => answer !== 0);
  }

  async remove(keys: readonly string[]): Promise<void> {
    await this.#router.batch(this.#prefixed(keys), String, async ({ commands }, some) => [
      await commands.unlink([...some]),
    ]);
  }

  #prefixed(keys: readonly string[]): readonly string[] {
    return this.#prefix ? keys.map((key) => this.#prefix + key) : keys;
  }
}
