import type { Clock } from '../domain/clock.ts';
import { type Refusal, unavailable } from '../domain/errors.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { ChangeLog } from '../postgres/watch/change-log.ts';
import { type SeatLimits, Seats, type Subscriber } from './seats.ts';
import { type Follower, type Seen, Topics } from './topics.ts';
import { Watch } from './watch.ts';

export interface FeedOptions extends SeatLimits {
  readonly known: KnownChanges;
  readonly changeLog: ChangeLog;
  readonly clock: Clock;
}

const pollEveryMs = 40;
/** How often the products of a table that logs nothing are read again. */
const rereadEveryMs = 1000;

/** Tells subscribers of changes from the change log, and keeps the log polled while there are any. */
export class ProductFeed {
  readonly #options: FeedOptions;
  readonly #seats: Seats;
  /** Each with its followers by key. */
  readonly #watches = new Map<Watch, Map<string, Follower>>();
  readonly #byTenant = new Map<string, Topics>();
  #timers: NodeJS.Timeout[] = [];
  #closing: Refusal | undefined;

  constructor(options: FeedOptions) {
    this.#options = options;
    this.#seats = new Seats(options);
    options.known.onChange((tenantId, scopes) => {
      if (tenantId !== null) this.#byTenant.get(tenantId)?.doubt(scopes);
      else for (const topics of this.#byTenant.values()) topics.doubt(null);
    });
  }

  get size(): number {
    return this.#watches.size;
  }

  /** It may refuse. The caller must end the watch. */
  watch(tenant: Tenant, keys: readonly string[], subscriber: Subscriber): Watch {
    if (this.#closing) throw this.#closing;
    const freeSeat = this.#seats.take(tenant.id, subscriber, keys.length);
    const watch: Watch = new Watch(tenant, keys, () => {
      freeSeat();
      this.#remove(watch);
    });
    if (this.#watches.set(watch, new Map()).size === 1) this.#startTimers();
    return watch;
  }

  /** Takes what a key's event was made from. The key is due again when any of that changes, or at `endsAt`. */
  sent(watch: Watch, key: string, seen: readonly Seen[], endsAt: number): void {
    const followers = this.#watches.get(watch);
    if (!followers) return;
    const follower = followers.get(key) ?? { watch, key, topics: [], round: 0 };
    followers.set(key, follower);
    watch.unmark(key);
    watch.markAt(key, endsAt);
    const logged = seen.filter(({ cache }) => !cache.kind.isApproximate);
    const refusal = this.#topicsOf(watch.tenant.id).follow(follower, logged);
    if (refusal) watch.end(refusal);
  }

  close(): void {
    this.#closing = unavailable('This instance is shutting down.');
    for (const watch of this.#watches.keys()) watch.end(this.#closing);
  }

  #topicsOf(tenantId: string): Topics {
    const { known, clock, changeLog } = this.#options;
    let topics = this.#byTenant.get(tenantId);
    if (!topics) {
      topics = new Topics({
        known,
        clock,
        renew: () => changeLog.acquire(tenantId).then(() => changeLog.tenant(tenantId)),
        takeRoom: () => this.#seats.takeTopic(tenantId),
        freeRoom: () => this.#seats.freeTopic(tenantId),
      });
      this.#byTenant.set(tenantId, topics);
    }
    return topics;
  }

  #remove(watch: Watch): void {
    const topics = this.#byTenant.get(watch.tenant.id);
    for (const follower of this.#watches.get(watch)?.values() ?? []) topics?.follow(follower, []);
    if (topics?.isEmpty) this.#byTenant.delete(watch.tenant.id);
    this.#watches.delete(watch);
    if (this.size === 0) for (const timer of this.#timers) clearInterval(timer);
  }

  #startTimers(): void {
    const poll = () => {
      for (const [tenantId, watches] of Map.groupBy(this.#watches.keys(), ({ tenant }) => tenant.id)) {
        this.#review(tenantId, watches).catch((error: Refusal) => {
          // Silence tells a subscriber that its prices stand, so a feed that cannot know that has to end.
          for (const watch of watches) watch.end(error);
        });
      }
    };
    this.#timers = [setInterval(poll, pollEveryMs), setInterval(() => this.#rereadUnlogged(), rereadEveryMs)];
  }

  /** Wakes those for whom a time has come, whose tenant is not what it was, or whose token may be revoked. */
  async #review(tenantId: string, watches: readonly Watch[]): Promise<void> {
    const { known, changeLog } = this.#options;
    await changeLog.acquire(tenantId);
    const tenant = changeLog.tenant(tenantId);
    const { revocations } = changeLog;
    for (const watch of watches) {
      watch.reach(known.now);
      if (tenant !== watch.tenant || revocations !== watch.revocations) watch.mark([]);
      watch.tenant = tenant;
      watch.revocations = revocations;
    }
  }

  #rereadUnlogged(): void {
    for (const tenant of new Set(Array.from(this.#watches.keys(), (watch) => watch.tenant))) {
      if (!this.#options.changeLog.isWatched(tenant)) this.#byTenant.get(tenant.id)?.doubt(null);
    }
  }
}
