import type { Audit } from '../cache/audit.ts';
import type { MemoryTier } from '../cache/memory-tier.ts';
import type { Caches } from '../catalog/caches.ts';
import type { HotKey, HotKeys } from '../catalog/hot-keys.ts';
import type { KeyFilters } from '../catalog/key-filters.ts';
import type { ProductFeed } from '../catalog/product-feed.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import type { Lease } from '../freshness/lease.ts';
import type { BreakerState } from '../guard/breaker.ts';
import type { RateLimits } from '../guard/rate-limits.ts';
import type { Traffic } from '../http/traffic.ts';
import type { Database } from '../postgres/database.ts';
import type { ChangeLog } from '../postgres/watch/change-log.ts';
import type { Redis, RedisReport } from '../redis/redis.ts';
import type { ViewCounter } from '../views/view-counter.ts';
import type { Counts } from './counts.ts';

type Occupancy = Pick<MemoryTier<object>, 'bytes' | 'maxBytes' | 'entries'>;

/** The parts of a gateway that keep counters. None of them knows that it is watched. */
export interface Observed {
  readonly audit: Audit;
  readonly caches: Caches;
  readonly changeLog: ChangeLog;
  readonly database: Database;
  readonly feed: ProductFeed;
  readonly filters: KeyFilters;
  readonly hotKeys: HotKeys;
  readonly known: KnownChanges;
  readonly lease: Lease;
  readonly memory: Occupancy;
  readonly rateLimits: RateLimits;
  readonly redis: Redis | undefined;
  readonly stored: { readonly memory: Occupancy };
  readonly traffic: Traffic;
  readonly views: ViewCounter;
}

/** One process at one moment. It must survive JSON. */
export interface WorkerReport {
  readonly worker: number;
  readonly counts: Counts;
  /** The age is null before the first poll. */
  readonly poll: { readonly ageMs: number | null; readonly leaseMs: number; readonly isFailing: boolean };
  readonly unwatchedTenants: readonly string[];
  readonly postgresBreaker: BreakerState;
  readonly pool: { readonly size: number; readonly busy: number; readonly waiting: number };
  readonly redis: Pick<RedisReport, 'isConnected' | 'breakers' | 'biggestKeys'> | undefined;
  readonly memory: Record<'copies' | 'answers', Occupancy>;
  readonly filterBytes: number;
  readonly residentBytes: number;
  readonly subscriptions: number;
  readonly hotKeys: readonly HotKey[];
}

/** More than are shown, so that the workers' lists overlap. */
const hotKeysPerWorker = 30;

function mapValues<Key extends string, From, To>(record: Record<Key, From>, convert: (from: From) => To) {
  const entries = Object.entries<From>(record).map(([key, from]) => [key, convert(from)]);
  return Object.fromEntries(entries) as Record<Key, To>;
}

function countsOf(parts: Observed, redis: RedisReport | undefined): Counts {
  const { traffic, caches, audit } = parts;
  const { calls = 0, errors = 0, skipped = 0, oversized = 0 } = redis ?? {};
  const cpu = process.cpuUsage();
  return {
    lanes: mapValues(traffic.byLane, (lane) => ({ ...lane, buckets: [...lane.buckets] })),
    statuses: Object.fromEntries(traffic.byStatus),
    failures: { ...traffic.failures },
    kinds: mapValues(caches, ({ answered, superseded, refreshes }: Counts['kinds'][string]) => ({
      answered: { ...answered },
      superseded,
      refreshes,
    })),
    stale: traffic.stale,
    shed: parts.database.queue.shed,
    limited: parts.rateLimits.limited,
    polls: parts.lease.polls,
    resets: parts.known.resets,
    audited: audit.checked,
    mismatches: audit.mismatches,
    redis: { calls, errors, skipped, oversized },
    droppedViews: parts.views.dropped,
    cpuSeconds: (cpu.user + cpu.system) / 1e6,
  };
}

/** Copies the counters. It sends a poll only if the last one found trouble. */
export function reportOn(parts: Observed, worker: number): WorkerReport {
  const { lease, changeLog, database } = parts;
  const redis = parts.redis?.inspect();
  const unwatched = changeLog.unwatched();
  // Only traffic causes polls, so an idle instance would go on reporting trouble that has passed.
  if (lease.failures > 0) lease.holds();
  for (const id of unwatched) changeLog.holds(id);
  return {
    worker,
    counts: countsOf(parts, redis),
    poll: {
      ageMs: Number.isFinite(lease.ageMs) ? lease.ageMs : null,
      leaseMs: lease.lengthMs,
      isFailing: lease.isFailing,
    },
    unwatchedTenants: unwatched,
    postgresBreaker: database.breaker.state,
    pool: { size: database.queue.permits, busy: database.queue.running, waiting: database.queue.waiting },
    redis,
    memory: mapValues({ copies: parts.memory, answers: parts.stored.memory }, (tier) => ({
      bytes: tier.bytes,
      maxBytes: tier.maxBytes,
      entries: tier.entries,
    })),
    filterBytes: parts.filters.bytes,
    residentBytes: process.memoryUsage.rss(),
    subscriptions: parts.feed.size,
    hotKeys: parts.hotKeys.hottest(hotKeysPerWorker, Date.now()),
  };
}
