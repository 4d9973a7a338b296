import type { Router } from './router.ts';
import { script } from './script.ts';

/** Bounds the hash while Postgres is away. */
const maxBatches = 2000;
const lifetimeSeconds = 86_400;
const batchesAtOnce = 20;

const addIfRoom = script<number>(`
  if redis.call('hlen', KEYS[1]) >= ${maxBatches} then return 0 end
  redis.call('hset', KEYS[1], ARGV[1], ARGV[2])
  redis.call('expire', KEYS[1], ${lifetimeSeconds})
  return 1`);

/** The batches of views that wait for Postgres: one hash, from a batch's id to its text. */
export class ViewBacklog {
  readonly #router: Router;
  readonly #key: string;

  constructor(router: Router, prefix: string) {
    this.#router = router;
    this.#key = `${prefix}shelfgate:views`;
  }

  /** False unless it is known to be stored. It may still land later. */
  async add(id: string, text: string): Promise<boolean> {
    const added = await this.#router.one(this.#key, ({ commands }) =>
      addIfRoom(commands, [this.#key], [id, text]),
    );
    return added === 1;
  }

  /** Some of the batches, by id, which stay until they are removed. Undefined while Redis is out of reach. */
  some(): Promise<Map<string, string> | undefined> {
    return this.#router.one(this.#key, async ({ commands }) => {
      const flat = (await commands.hrandfield(this.#key, batchesAtOnce, 'WITHVALUES')) as string[];
      return new Map(flat.flatMap((id, index) => (index % 2 ? [] : [[id, flat[index + 1] ?? ''] as const])));
    });
  }

  /** Whether any is known to be removed. */
  async remove(ids: readonly string[]): Promise<boolean> {
    return Boolean(await this.#router.one(this.#key, ({ commands }) => commands.hdel(this.#key, ...ids)));
  }
}
