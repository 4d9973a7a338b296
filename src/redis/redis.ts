import type { Log } from '../domain/log.ts';
import type { BreakerState } from '../guard/breaker.ts';
import { withDeadline } from '../guard/deadline.ts';
import type { RedisSettings } from './access.ts';
import type { KeySize } from './biggest-keys.ts';
import { Entries } from './entries.ts';
import { RateCounters } from './rate-counters.ts';
import { Router } from './router.ts';
import { ViewBacklog } from './view-backlog.ts';

export type { RedisSettings };

const patienceMs = 1000;

export interface RedisReport {
  /** Whether every primary is known and connected. */
  readonly isConnected: boolean;
  /** One for each primary, named host:port. */
  readonly breakers: readonly { readonly name: string; readonly state: BreakerState }[];
  /** Round trips made. */
  readonly calls: number;
  /** Round trips that failed. */
  readonly errors: number;
  /** Round trips that were not made because a breaker was open. */
  readonly skipped: number;
  /** Entries kept out for their size. */
  readonly oversized: number;
  /** The biggest entries that this instance has stored. */
  readonly biggestKeys: readonly KeySize[];
}

/** All that the gateway keeps in Redis. It connects in the background, and none of its calls ever fails. */
export class Redis {
  readonly entries: Entries;
  readonly rateCounters: RateCounters;
  readonly viewBacklog: ViewBacklog;
  readonly #router: Router;
  readonly #ready: Promise<unknown>;

  /** Throws one sentence about a bad setting. */
  constructor(settings: RedisSettings, log: Log) {
    this.#router = new Router(settings, log);
    this.entries = new Entries(this.#router, settings.redisPrefix);
    this.rateCounters = new RateCounters(this.#router, settings.redisPrefix);
    this.viewBacklog = new ViewBacklog(this.#router, settings.redisPrefix);
    this.#ready = withDeadline(this.#router.topology.firstAttempt, patienceMs, () => {});
  }

  /** Resolves once connected, refused, or a second after the start. */
  async ready(): Promise<void> {
    await this.#ready;
  }

  inspect(): RedisReport {
    const breakers = [...this.#router.topology.servers.values()].map(({ name, state }) => ({ name, state }));
    return {
      isConnected: breakers.length > 0 && breakers.every(({ state }) => state === 'closed'),
      breakers,
      ...this.#router.counts,
      oversized: this.entries.oversized,
      biggestKeys: this.entries.biggest.list,
    };
  }

  async close(): Promise<void> {
    this.#router.topology.close();
  }
}
