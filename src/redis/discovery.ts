import { type Access, type Address, nameOf, type RedisSettings } from './access.ts';
import { withCommands } from './clients.ts';

export const slotCount = 16_384;

/** A range of slots, both ends included, and the primary that serves it. */
export interface Shard {
  readonly from: number;
  readonly to: number;
  readonly primary: Address;
}

/** Finds the primaries. Outside a Cluster there is one, with all the slots. */
export class Discovery {
  readonly #access: Access;
  readonly #settings: RedisSettings;
  /** Whom to ask, by name. They take turns, so that one with an outdated view cannot mislead for long. */
  #guides: Map<string, Address>;

  constructor(access: Access, settings: RedisSettings) {
    this.#access = access;
    this.#settings = settings;
    this.#guides = new Map(access.seeds.map((seed) => [nameOf(seed), seed]));
  }

  /** Rejects with the last failure if nobody can tell. */
  async shards(signal?: AbortSignal): Promise<Shard[]> {
    if (this.#settings.redisMode === 'standalone') return whole(this.#access.seeds[0]);
    let failure: unknown;
    for (const [name, guide] of [...this.#guides]) {
      this.#guides.delete(name);
      this.#guides.set(name, guide);
      try {
        return await (this.#settings.redisMode === 'sentinel'
          ? this.#askSentinel(guide, signal)
          : this.#askCluster(guide, signal));
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }

  async #askSentinel(guide: Address, signal?: AbortSignal): Promise<Shard[]> {
    const name = this.#settings.redisSentinelName;
    const reply = await withCommands(
      this.#access.sentinel(guide),
      (commands) => commands.call('sentinel', 'get-master-addr-by-name', name),
      { signal },
    );
    if (!Array.isArray(reply))
      throw new Error(`The Sentinel at ${nameOf(guide)} knows no primary "${name}".`);
    return whole({ host: reply[0], port: Number(reply[1]) });
  }

  async #askCluster(guide: Address, signal?: AbortSignal): Promise<Shard[]> {
    const ranges = await withCommands(this.#access.server(guide), (commands) => commands.cluster('SLOTS'), {
      signal,
    });
    const members = new Map(this.#access.seeds.map((seed) => [nameOf(seed), seed]));
    const shards = ranges.flatMap(([from, to, ...nodes]) => {
      // A node that does not know its own address is at the one under which it was asked.
      const addresses = nodes.map(([host, port]) => ({ host: host || guide.host, port }));
      for (const address of addresses) members.set(nameOf(address), address);
      return addresses[0] ? [{ from, to, primary: addresses[0] }] : [];
    });
    if (shards.length === 0) throw new Error(`The Cluster at ${nameOf(guide)} has no slots assigned.`);
    this.#guides = new Map([...[...this.#guides].filter(([name]) => members.has(name)), ...members]);
    return shards;
  }
}

function whole(primary: Address): Shard[] {
  return [{ from: 0, to: slotCount - 1, primary }];
}
