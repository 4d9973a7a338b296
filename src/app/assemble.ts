import type { IncomingMessage, ServerResponse } from 'node:http';
import { Authenticator } from '../auth/authenticator.ts';
import { Audit } from '../cache/audit.ts';
import type { Copy } from '../cache/copy.ts';
import { MemoryTier, weigh } from '../cache/memory-tier.ts';
import { createCaches } from '../catalog/caches.ts';
import { HotKeys } from '../catalog/hot-keys.ts';
import { KeyFilters } from '../catalog/key-filters.ts';
import { defineKinds } from '../catalog/kinds.ts';
import { ProductFeed } from '../catalog/product-feed.ts';
import { SharedCommits } from '../catalog/shared-commits.ts';
import { type Clock, systemClock } from '../domain/clock.ts';
import type { Log } from '../domain/log.ts';
import { CompiledLane } from '../fast-lane/compiled-lane.ts';
import { QueryPlans } from '../fast-lane/query-plans.ts';
import { Renditions } from '../fast-lane/renditions.ts';
import { StoredAnswers } from '../fast-lane/stored-answers.ts';
import { KnownChanges } from '../freshness/known-changes.ts';
import { Documents } from '../graphql/documents.ts';
import { publicSchema } from '../graphql/schema.ts';
import { Allowances } from '../guard/caller.ts';
import { RateLimits } from '../guard/rate-limits.ts';
import { clientAddressBehind } from '../http/client-address.ts';
import { Front } from '../http/front.ts';
import { Lanes } from '../http/lanes.ts';
import { PersistedQueries } from '../http/persisted-queries.ts';
import { Traffic } from '../http/traffic.ts';
import { yogaLane } from '../http/yoga.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Target } from '../postgres/connections.ts';
import { Database } from '../postgres/database.ts';
import { prunePrices } from '../postgres/prices/prune.ts';
import { ChangeLog } from '../postgres/watch/change-log.ts';
import { Redis } from '../redis/redis.ts';
import type { Tracing } from '../tracing/observation.ts';
import { ViewCounter } from '../views/view-counter.ts';
import { defaultCacheMb } from './memory.ts';
import type { Settings } from './settings.ts';

export interface AssembleOptions {
  readonly target: Target;
  readonly log: Log;
  /** Given only for the embedded demo on loopback. GraphiQL is prefilled with it. */
  readonly demoToken?: string | undefined;
  readonly clock?: Clock | undefined;
  readonly tracing?: Tracing | undefined;
}

/** How `CACHE_MEMORY_MB` is divided. */
const memoryShares = { copies: 0.6, answers: 0.2, renditions: 0.2 };
const pruneEveryMs = 60_000;

/** Wires one gateway instance. Postgres is first contacted by the first request. */
export function assemble(
  settings: Settings,
  { target, log, demoToken, clock = systemClock, tracing }: AssembleOptions,
) {
  const cacheMb = settings.cacheMemoryMb ?? defaultCacheMb(settings.workers);
  const budget = (use: keyof typeof memoryShares) => memoryShares[use] * cacheMb * 1024 * 1024;

  const database = new Database(target, { poolSize: settings.databasePoolSize, log });
  const sharedCommits = new SharedCommits(database);
  const redis = settings.redisUrl ? new Redis(settings, log) : undefined;
  const known = new KnownChanges();
  const changeLog = new ChangeLog({ database, known, clock, log });
  const { lease } = changeLog;
  const isWatched = (tenant: Tenant) => changeLog.isWatched(tenant);

  const stored = new StoredAnswers(known, budget('answers'));
  const renditions = new Renditions(budget('renditions'));
  const memory = new MemoryTier<Copy<unknown>>(
    budget('copies'),
    (copy, id) => 280 + id.length + weigh(copy.value) + weigh(copy.scopes),
  );
  const tiers = { memory, shared: redis?.entries, known, clock };
  const audit = new Audit({
    tiers,
    catchUp: () => lease.catchUp(),
    onMismatch: () => {
      stored.memory.clear();
      renditions.clear();
    },
    log,
  });
  const filters = new KeyFilters({ database, known, isWatched, clock, log });
  const caches = createCaches(defineKinds(database, filters, settings), tiers, audit);
  const feed = new ProductFeed({ ...settings, known, changeLog, clock });
  const views = new ViewCounter({ database, redis, log });
  const rateLimits = new RateLimits({
    perClient: settings.rateLimitClient,
    perTenant: settings.rateLimitTenant,
    shared: redis?.rateCounters,
    clock,
  });
  const allowances = new Allowances(rateLimits);

  const documents = new Documents();
  const persisted = new PersistedQueries(redis?.entries);
  const traffic = new Traffic();
  const hotKeys = new HotKeys();
  const lanes = new Lanes({
    services: {
      database,
      sharedCommits,
      lease,
      changeLog,
      known,
      caches,
      clock,
      feed,
      views,
      isDemo: demoToken !== undefined,
    },
    persisted,
    isWatched,
    stored,
    compiled: new CompiledLane(documents, new QueryPlans(renditions)),
    askYoga: yogaLane({ schema: publicSchema, documents, persisted, traffic, log }),
    auditRate: settings.auditRate,
    traffic,
    hotKeys,
  });
  const { staleIfErrorSeconds } = settings;
  const authenticator = new Authenticator(settings, clock, log);
  const front = new Front({
    authenticator,
    allowances,
    addressOf: clientAddressBehind(settings.trustedProxies),
    changeLog,
    lanes,
    traffic,
    observers: { tracing, requestLog: settings.logRequests ? log : undefined },
    staleIfErrorSeconds,
    demoToken,
    clock,
    log,
  });

  const pruning = setInterval(() => {
    changeLog.prune().catch((err: unknown) => log.warn({ err }, 'The change log could not be pruned'));
    prunePrices(database).catch((err: unknown) => log.warn({ err }, 'The price history could not be pruned'));
  }, pruneEveryMs).unref();

  /** Fails `/ready` and ends subscriptions. Requests are still answered. */
  const drain = () => {
    front.drain();
    feed.close();
  };
  let closing: Promise<void> | undefined;
  const shutDown = async () => {
    drain();
    clearInterval(pruning);
    await front.idle();
    await views.close();
    rateLimits.close();
    await Promise.all([database.close(), redis?.close(), tracing?.close()]);
  };

  return {
    handler: (req: IncomingMessage, res: ServerResponse) => front.handle(req, res),
    drain,
    /** Drains, finishes the requests under way, flushes view counts and disconnects. */
    close: () => {
      closing ??= shutDown();
      return closing;
    },
    /** For metrics and the status page. */
    parts: {
      database,
      sharedCommits,
      redis,
      changeLog,
      known,
      lease,
      memory,
      stored,
      audit,
      filters,
      caches,
      feed,
      views,
      rateLimits,
      allowances,
      traffic,
      hotKeys,
    },
  };
}
