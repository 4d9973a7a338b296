import { createLocalJWKSet, createRemoteJWKSet, errors, type JWTVerifyGetKey } from 'jose';
import type { Clock } from '../domain/clock.ts';
import { unavailable } from '../domain/errors.ts';
import type { Log } from '../domain/log.ts';

const timing = {
  refreshMs: 600_000,
  /** How long the last keys serve while no newer ones can be fetched. */
  keepMs: 6 * 3_600_000,
  /** The least time between two fetches that tokens with an unknown key can cause. */
  cooldownMs: 30_000,
  firstRetryMs: 1000,
  lastRetryMs: 60_000,
};

/** An identity provider's keys, kept through its outages. */
export class KeySet {
  readonly #remote: ReturnType<typeof createRemoteJWKSet>;
  readonly #clock: Clock;
  readonly #log: Log;
  #keys: JWTVerifyGetKey | undefined;
  #fetchedAt = -Infinity;
  #nextFetchAt = -Infinity;
  #failures = 0;
  #fetching: Promise<void> | undefined;

  constructor(url: string, clock: Clock, log: Log) {
    this.#remote = createRemoteJWKSet(new URL(url));
    this.#clock = clock;
    this.#log = log;
  }

  /** Tells keys that cannot be fetched, which is an outage, from a token that fits none of them. */
  readonly keyFor: JWTVerifyGetKey = async (header, token) => {
    if (this.#ageMs > timing.refreshMs) {
      const fetching = this.#fetch();
      // Once the provider is known to be down, no request that has keys to use waits for it.
      if (this.#failures === 0 || this.#ageMs > timing.keepMs) await fetching;
    }
    try {
      return await this.#usableKeys()(header, token);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      await this.#fetch();
      if (this.#failures > 0) throw unavailable("The JWKS could not be fetched to look for the token's key.");
      return this.#usableKeys()(header, token);
    }
  };

  get #ageMs(): number {
    return this.#clock.monotonic() - this.#fetchedAt;
  }

  #usableKeys(): JWTVerifyGetKey {
    if (this.#keys && this.#ageMs <= timing.keepMs) return this.#keys;
    throw unavailable('The JWKS could not be fetched.');
  }

  /** Does nothing if it is too early for another fetch. It never rejects. */
  #fetch(): Promise<void> | undefined {
    if (this.#clock.monotonic() >= this.#nextFetchAt) {
      this.#fetching ??= this.#reload().finally(() => {
        this.#fetching = undefined;
      });
    }
    return this.#fetching;
  }

  async #reload(): Promise<void> {
    try {
      await this.#remote.reload();
      this.#keys = createLocalJWKSet(this.#remote.jwks() ?? { keys: [] });
      this.#fetchedAt = this.#clock.monotonic();
      this.#nextFetchAt = this.#fetchedAt + timing.cooldownMs;
      if (this.#failures > 0) this.#log.info({ failures: this.#failures }, 'The JWKS can be fetched again');
      this.#failures = 0;
    } catch (err) {
      if (this.#failures === 0) this.#log.warn({ err }, 'The JWKS cannot be fetched');
      const pauseMs = Math.min(timing.firstRetryMs * 2 ** this.#failures++, timing.lastRetryMs);
      this.#nextFetchAt = this.#clock.monotonic() + pauseMs;
    }
  }
}
