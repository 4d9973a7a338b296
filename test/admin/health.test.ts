import { afterAll, describe, expect, test } from 'vitest';
import { plus } from '../../src/admin/counts.ts';
import { troublesOf } from '../../src/admin/health.ts';
import { History } from '../../src/admin/history.ts';
import { quantileMs } from '../../src/admin/latency.ts';
import { renderStatusPage } from '../../src/admin/status-page.ts';
import { reportOn } from '../../src/admin/worker-report.ts';
import { Traffic } from '../../src/http/traffic.ts';
import { startGateway } from '../support/gateway.ts';

// Postgres is first contacted by a request, and this gateway gets none.
const gateway = await startGateway({ databaseUrl: 'postgres://127.0.0.1/unused' });
afterAll(gateway.close);
const idle = reportOn(gateway.parts, 0);

function situation({ counted = {}, state = {}, reports = [{ ...idle, ...state }], workers = 1 }) {
  const counts = plus(idle.counts, counted);
  return { survey: { counts, reports, workers }, lastMinute: counts, lastFiveMinutes: counts };
}

const misses = { kinds: { product: { answered: { postgres: 5000, memory: 100 } } } };
const full = { memory: { ...idle.memory, copies: { bytes: 99, maxBytes: 100, entries: 1 } } };

describe('the verdict', () => {
  test.each([
    ['an hour without a poll', { state: { poll: { ageMs: 3_600_000, leaseMs: 25, isFailing: false } } }],
    ['a client over its rate limit', { counted: { limited: 9 } }],
    ['a cold cache', { counted: misses }],
    ['a full memory that hits', { state: full }],
  ])('%s is no trouble', (_, given) => expect(troublesOf(situation(given))).toEqual([]));

  test.each([
    ['failing', 'The breaker for Postgres is open', { state: { postgresBreaker: 'half-open' } }],
    ['failing', 'Only 0 of 1 workers answer', { reports: [] }],
    ['degraded', 'Only 1 of 2 workers answer', { workers: 2 }],
    ['degraded', 'Calls to Redis failed: 3 in the last minute', { counted: { redis: { errors: 3 } } }],
    ['degraded', 'Work was shed: 1,200 in the last minute', { counted: { shed: 1200 } }],
    [
      'degraded',
      'Internal errors: 2 in the last minute',
      { counted: { failures: { INTERNAL_SERVER_ERROR: 2 } } },
    ],
    ['degraded', 'Answered UNAVAILABLE: 2 in the last minute', { counted: { failures: { UNAVAILABLE: 2 } } }],
    ['degraded', 'Memory is full, and most reads go to Postgres', { counted: misses, state: full }],
  ])('is %s: %s', (level, cause, given) => {
    expect(troublesOf(situation(given))).toMatchObject([{ level, cause }]);
    const page = renderStatusPage(situation(given), [], 0.001);
    expect(page).toContain(`The cache is ${level}`);
    expect(page).not.toMatch(/NaN|undefined|Infinity/);
  });
});

test('the history keeps five minutes, and a window holds only what was counted in it', () => {
  const history = new History();
  const at = (seconds) => ({
    atMs: 1000 * seconds,
    counts: plus(idle.counts, { lanes: { stored: { requests: 3 * seconds } } }),
  });
  for (let seconds = 0; seconds <= 1000; seconds += 2) history.record(at(seconds));
  expect(history.spans.map(({ seconds, reads }) => [seconds, reads.stored])).toEqual(Array(150).fill([2, 6]));
  expect([60, 300].map((seconds) => history.last(seconds, at(1000)).lanes.stored.requests)).toEqual([
    180, 900,
  ]);
});

test('a quantile lies in the bucket of the request at its rank', () => {
  const traffic = new Traffic();
  const quantile = (rank) => quantileMs([...traffic.byLane.yoga.buckets], rank);
  expect(quantile(0.5)).toBeUndefined();
  for (const ms of [0.05, 7, 7, 60_000]) traffic.record('yoga', 200, ms);
  expect([0.25, 0.5, 0.75, 0.99].map(quantile)).toEqual([0.1, 7.5, 10, 10_000]);
});
