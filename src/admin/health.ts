import { type Counts, readsByPlace, sum } from './counts.ts';
import type { Survey } from './fleet.ts';
import { amount, listed } from './format.ts';
import type { WorkerReport } from './worker-report.ts';

/** Idle is no known trouble, and no recent word from Postgres either. */
export type Level = 'healthy' | 'idle' | 'degraded' | 'failing';

export interface Situation {
  readonly survey: Survey;
  readonly lastMinute: Counts;
  readonly lastFiveMinutes: Counts;
}

export interface Trouble {
  readonly level: 'degraded' | 'failing';
  readonly cause: string;
  /** What it costs, and what to do. */
  readonly advice: string;
}

/** Fewer reads than this say nothing about a cache's size. */
const tellingReads = 1000;

const failing = (cause: string, advice: string): Trouble => ({ level: 'failing', cause, advice });
const degraded = (cause: string, advice: string): Trouble => ({ level: 'degraded', cause, advice });

/** A frozen Postgres has failed two polls by then, so a busy instance is never taken for an idle one. */
const idleAfterMs = 4000;

/** Since Postgres last answered any worker's poll. Infinite if it never has. */
export function pollAgeMs(reports: readonly WorkerReport[]): number {
  return Math.min(...reports.map(({ poll }) => poll.ageMs ?? Infinity));
}

export function isIdle(reports: readonly WorkerReport[]): boolean {
  return pollAgeMs(reports) > idleAfterMs;
}

function isThrashing(reports: readonly WorkerReport[], counts: Counts): boolean {
  const { postgres, ...cached } = readsByPlace(counts);
  const isFull = reports.some(({ memory: { copies } }) => copies.bytes > 0.9 * copies.maxBytes);
  return isFull && postgres > Math.max(tellingReads, sum(Object.values(cached), Number));
}

/** All that is wrong, worst first. An old poll is not: an idle instance sends none. */
export function troublesOf({ survey, lastMinute, lastFiveMinutes }: Situation): Trouble[] {
  const { reports, workers } = survey;
  const isCutOff = reports.some(({ poll }) => poll.isFailing);
  const isRedisAway = reports.some(({ redis }) => redis?.isConnected === false);
  const unwatched = reports.flatMap((report) => report.unwatchedTenants);
  const lostPrimaries = reports
    .flatMap(({ redis }) => redis?.breakers ?? [])
    .flatMap(({ name, state }) => (state === 'closed' ? [] : name));
  const recently = (count: number) => `${amount(count)} in the last minute`;
  const { INTERNAL_SERVER_ERROR: internalErrors, UNAVAILABLE: unavailable } = lastMinute.failures;

  const troubles = [
    isCutOff &&
      failing(
        'The change log in Postgres cannot be read',
        'Freshness cannot be proven, so reads are refused unless they accept stale answers. Run `shelfgate doctor`.',
      ),
    lastFiveMinutes.mismatches > 0 &&
      failing(
        `The audit found wrong copies: ${amount(lastFiveMinutes.mismatches)} in the last five minutes`,
        'They were evicted, and the log names their keys. Run `shelfgate purge` for the tenant, and find what else writes to Redis or bypasses the triggers.',
      ),
    !isCutOff &&
      reports.some(({ postgresBreaker }) => postgresBreaker !== 'closed') &&
      failing(
        'The breaker for Postgres is open',
        'Uncached reads kept failing, so most are now refused at once. Cached reads work. It closes when a trial succeeds.',
      ),
    reports.length < workers &&
      (reports.length === 0 ? failing : degraded)(
        `Only ${reports.length} of ${workers} workers answer`,
        'The others are stuck or being replaced. See the log.',
      ),
    unwatched.length > 0 &&
      degraded(
        `Changes are not logged for ${listed(unwatched)}`,
        'Triggers are missing or off, so every read of these tenants goes to Postgres. `shelfgate doctor` gives the fix.',
      ),
    isRedisAway &&
      degraded(
        `Redis is out of reach${lostPrimaries.length > 0 ? ` at ${listed(lostPrimaries)}` : ''}`,
        'Answers stay fresh, but what memory lacks now comes from Postgres. The gateway reconnects by itself.',
      ),
    !isRedisAway &&
      lastMinute.redis.errors > 0 &&
      degraded(
        `Calls to Redis failed: ${recently(lastMinute.redis.errors)}`,
        'It was away, slow or full, which costs only speed. If this goes on, run `shelfgate doctor`.',
      ),
    lastMinute.shed > 0 &&
      degraded(
        `Work was shed: ${recently(lastMinute.shed)}`,
        'It was refused because too much was waiting for Postgres. Look for slow statements, or raise `DATABASE_POOL_SIZE`.',
      ),
    !isCutOff &&
      unavailable > 0 &&
      degraded(
        `Answered UNAVAILABLE: ${recently(unavailable)}`,
        'Postgres was away or too slow, or a table or column is missing. If this goes on, run `shelfgate doctor`.',
      ),
    internalErrors > 0 && degraded(`Internal errors: ${recently(internalErrors)}`, 'The log has each one.'),
    isThrashing(reports, lastMinute) &&
      degraded('Memory is full, and most reads go to Postgres', 'Raise `CACHE_MEMORY_MB`.'),
  ];
  return troubles.filter((trouble) => trouble !== false);
}
