import { setTimeout as sleep } from 'node:timers/promises';
import type { Clock } from '../domain/clock.ts';
import { unavailable } from '../domain/errors.ts';
import { type LeaseTerms, leaseRange } from '../domain/lease.ts';
import type { Log } from '../domain/log.ts';
import { traced } from '../tracing/observation.ts';

export interface LeaseOptions {
  /** Learns what has changed, and gives the lease's terms. It must settle by itself in bounded time. */
  poll: () => Promise<LeaseTerms>;
  clock: Clock;
  log: Log;
}

interface Instant {
  readonly monotonic: number;
  readonly wall: number;
}

const never: Instant = { monotonic: -Infinity, wall: -Infinity };

/** After a failed poll, the least time before another is sent. */
const retryPauseMs = 100;

/**
 * The right to answer from caches. A read has it if a completed poll was sent at most one lease before
 * the read began. Writers answer no sooner than one lease after their commit, so any read that begins
 * after an acknowledgement rests on a poll that saw the write.
 *
 * Polls run one at a time, and only on demand.
 */
export class Lease {
  /** Zero until the first poll brings it from the database. */
  lengthMs = 0;
  /** What writers wait. It is longer than the lease only while that is being changed. */
  waitMs = 0;
  polls = 0;
  /** Polls that have failed since the last one that did not. */
  failures = 0;

  readonly #options: LeaseOptions;
  /** When the last completed poll was sent. */
  #proven = never;
  #failed = never;
  #current: { readonly sent: Instant; readonly done: Promise<void> } | undefined;
  /** Waiting for a poll that has not been sent yet. */
  #next: { readonly outcome: PromiseWithResolvers<void>; urgent: boolean } | undefined;
  #timer: NodeJS.Timeout | undefined;

  constructor(options: LeaseOptions) {
    this.#options = options;
  }

  /** Time since freshness was last proven. Infinite before the first poll. */
  get ageMs(): number {
    return this.#since(this.#proven);
  }

  /** One failure may be a single dead connection. */
  get isFailing(): boolean {
    return this.failures > 1;
  }

  /** Whether a read that begins now may use caches. Polls early, so that under load nobody waits. */
  holds(): boolean {
    const age = this.ageMs;
    if (age > this.lengthMs / 2 && !this.#current && !this.#isPausing()) this.#send();
    return age <= this.lengthMs;
  }

  /** Resolves when a read that begins now may use caches, or rejects with UNAVAILABLE. */
  async acquire(): Promise<void> {
    if (!this.holds()) await traced('lease acquire', {}, () => this.#awaitPoll());
  }

  async #awaitPoll(): Promise<void> {
    try {
      if (this.#isPausing()) throw new Error('The last poll failed a moment ago.');
      await this.#recentPoll().catch((error: unknown) =>
        this.isFailing ? Promise.reject(error) : this.#nextPoll(true),
      );
    } catch (error) {
      throw unavailable('Freshness cannot be proven, because Postgres is out of reach.', error);
    }
  }

  /** The poll under way is judged again by the lease that it brings, which may have been lowered. */
  async #recentPoll(): Promise<void> {
    const current = this.#current;
    const age = this.#since(current?.sent ?? never);
    if (age <= this.lengthMs) {
      await current?.done;
      if (age <= this.lengthMs) return;
    }
    await this.#nextPoll(true);
  }

  /** Resolves once all that has been committed by now is known. Callers within half a lease share a poll. */
  catchUp(): Promise<void> {
    return this.#nextPoll(false);
  }

  /**
   * Resolves when no instance can still trust a poll that missed a commit made by the given monotonic time.
   * The lease may have been raised since the last poll ran out, so a commit after that needs a new poll to say
   * how long that is. If none succeeds, the longest lease that there can be has to pass.
   */
  outlast(committedAt: number): Promise<void> {
    const elapsed = () => this.#options.clock.monotonic() - committedAt;
    const isWaitKnown = () => this.ageMs - elapsed() <= this.lengthMs;
    return traced('lease outlast', {}, async () => {
      while (!isWaitKnown() && elapsed() <= leaseRange.max)
        await this.catchUp().catch(() => sleep(retryPauseMs));
      const waitMs = isWaitKnown() ? this.waitMs : leaseRange.max;
      // Timers can fire early, hence the loop.
      for (let left = waitMs - elapsed(); left >= 0; left = waitMs - elapsed()) await sleep(Math.ceil(left));
    });
  }

  /** A monotonic clock can stop during suspend and a wall clock can be set back, so the larger counts. */
  #since(instant: Instant): number {
    const { clock } = this.#options;
    return Math.max(clock.monotonic() - instant.monotonic, clock.wall() - instant.wall);
  }

  #now(): Instant {
    return { monotonic: this.#options.clock.monotonic(), wall: this.#options.clock.wall() };
  }

  #isPausing(): boolean {
    return this.isFailing && this.#since(this.#failed) < retryPauseMs;
  }

  #nextPoll(urgent: boolean): Promise<void> {
    this.#next ??= { outcome: Promise.withResolvers(), urgent };
    this.#next.urgent ||= urgent;
    const { promise } = this.#next.outcome;
    this.#schedule();
    return promise;
  }

  #schedule(): void {
    if (!this.#next || this.#current) return;
    const wait = this.#next.urgent ? 0 : this.lengthMs / 2 - this.ageMs;
    if (wait <= 0) this.#send();
    else this.#timer ??= setTimeout(() => this.#send(), wait);
  }

  #send(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const sent = this.#now();
    const done = this.#poll(sent).finally(() => {
      this.#current = undefined;
      this.#schedule();
    });
    // Nobody may be waiting for an early poll, and #poll has logged its failure.
    done.catch(() => {});
    this.#current = { sent, done };
    this.#next?.outcome.resolve(done);
    this.#next = undefined;
  }

  async #poll(sent: Instant): Promise<void> {
    const { poll, log } = this.#options;
    this.polls++;
    try {
      ({ leaseMs: this.lengthMs, waitMs: this.waitMs } = await poll());
      this.#proven = sent;
      if (this.failures > 0) log.info({ failedPolls: this.failures }, 'The change log can be read again');
      this.failures = 0;
    } catch (error) {
      if (this.failures++ === 0) log.warn({ err: error }, 'The change log cannot be read');
      this.#failed = this.#now();
      throw error;
    }
  }
}
