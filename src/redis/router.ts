import slotOf from 'cluster-key-slot';
import type { Log } from '../domain/log.ts';
import { traced } from '../tracing/observation.ts';
import type { RedisSettings } from './access.ts';
import type { Clients } from './clients.ts';
import type { Server } from './server.ts';
import { Topology } from './topology.ts';

/** Sends one command for items that may share one, and gives a result for each in their order. */
type Send<Item, Result> = (clients: Clients, items: readonly Item[]) => Promise<Result[]>;

/** The items of a batch that are in one Cluster slot, with their places in it. */
interface Group<Item> {
  readonly slot: number;
  readonly items: Item[];
  readonly places: number[];
}

const logEveryMs = 60_000;

/** Takes calls to the servers that hold their keys. It never rejects: a result that is lacking is undefined. */
export class Router {
  readonly topology: Topology;
  /** Round trips made, those that failed in whole or part, and those that an open breaker spared. */
  readonly counts = { calls: 0, errors: 0, skipped: 0 };
  readonly #isCluster: boolean;
  readonly #log: Log;
  #loggedAt = -Infinity;

  constructor(settings: RedisSettings, log: Log) {
    this.topology = new Topology(settings, log);
    this.#isCluster = settings.redisMode === 'cluster';
    this.#log = log;
  }

  /** One round trip for each server, and one more for slots that have moved. */
  async batch<Item, Result>(
    items: readonly Item[],
    keyOf: (item: Item) => string,
    send: Send<Item, Result>,
  ): Promise<(Result | undefined)[]> {
    if (items.length === 0) return [];
    this.topology.refreshIfOld();
    if (!this.#isCluster) {
      const results = await this.#call(this.topology.serverOf(0), (clients) => send(clients, items));
      return results ?? items.map(() => undefined);
    }

    const groups = new Map<number, Group<Item>>();
    for (const [place, item] of items.entries()) {
      const slot = slotOf(keyOf(item));
      const group = groups.get(slot) ?? { slot, items: [], places: [] };
      groups.set(slot, group);
      group.items.push(item);
      group.places.push(place);
    }
    const results: (Result | undefined)[] = items.map(() => undefined);
    const moved = await this.#scatter([...groups.values()], send, results);
    if (moved.length > 0) await this.#scatter(moved, send, results);
    return results;
  }

  async one<Result>(key: string, send: (clients: Clients) => Promise<Result>): Promise<Result | undefined> {
    const [result] = await this.batch([key], String, async (clients) => [await send(clients)]);
    return result;
  }

  /** Fills in `results`, and gives back the groups whose slots have moved. */
  async #scatter<Item, Result>(
    groups: Group<Item>[],
    send: Send<Item, Result>,
    results: (Result | undefined)[],
  ): Promise<Group<Item>[]> {
    const moved: Group<Item>[] = [];
    const sendGroup = async (clients: Clients, group: Group<Item>) => {
      try {
        const answers = await send(clients, group.items);
        for (const [index, place] of group.places.entries()) results[place] = answers[index];
      } catch (error) {
        const [, host, port] = /^MOVED \d+ (.+):(\d+)$/.exec((error as Error).message) ?? [];
        if (!host) throw error;
        this.topology.move(group.slot, { host, port: Number(port) });
        moved.push(group);
      }
    };
    const byServer = Map.groupBy(groups, (group) => this.topology.serverOf(group.slot));
    await Promise.all(
      [...byServer].map(([server, its]) =>
        this.#call(server, async (clients) => {
          // One slot's failure must not end the wait for the others.
          const outcomes = await Promise.allSettled(its.map((group) => sendGroup(clients, group)));
          for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
        }),
      ),
    );
    return moved;
  }

  #call<Result>(
    server: Server | undefined,
    call: (clients: Clients) => Promise<Result>,
  ): Promise<Result | undefined> | undefined {
    const work = server?.run(call);
    if (!server || !work) {
      this.counts.skipped++;
      return undefined;
    }
    this.counts.calls++;
    const attributes = { 'db.system.name': 'redis', 'server.address': server.name };
    return traced('redis', attributes, () => work).catch((error: Error) => {
      this.counts.errors++;
      if (/^(READONLY|NOAUTH)/.test(error.message)) server.reconnect(error);
      else if (!error.message.startsWith('OOM')) this.topology.refresh();
      if (server.state === 'closed' && performance.now() - this.#loggedAt > logEveryMs) {
        this.#loggedAt = performance.now();
        // Only the message: ioredis attaches the command's arguments to its errors.
        this.#log.warn({ server: server.name, reply: error.message }, 'Redis refused a command');
      }
      return undefined;
    });
  }
}
