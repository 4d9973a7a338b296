import type { BreakerState } from '../guard/breaker.ts';
import { sum } from './counts.ts';
import { amount, duration, listed, size } from './format.ts';
import { isIdle, type Level, pollAgeMs, type Situation } from './health.ts';
import { html, type Markup } from './html.ts';
import type { WorkerReport } from './worker-report.ts';

interface Tile {
  readonly level: Level | 'neutral';
  readonly value: string;
  readonly detail: string;
}

function worst(states: readonly BreakerState[]): BreakerState {
  return states.includes('open') ? 'open' : (states.find((state) => state === 'half-open') ?? 'closed');
}

function pollTile(reports: readonly WorkerReport[]): Tile {
  const failing = reports.filter(({ poll }) => poll.isFailing);
  const ageMs = pollAgeMs(failing.length > 0 ? failing : reports);
  const age = Number.isFinite(ageMs) && duration(Math.round(ageMs));
  if (failing.length > 0) {
    return {
      level: 'failing',
      value: 'Failing',
      detail: age ? `last succeeded ${age} ago` : 'never succeeded',
    };
  }
  if (!age) return { level: 'neutral', value: 'Idle', detail: 'the first read will poll' };
  if (isIdle(reports)) return { level: 'neutral', value: 'Idle', detail: `last polled ${age} ago` };
  const leaseMs = Math.max(...reports.map(({ poll }) => poll.leaseMs));
  const detail = ageMs > leaseMs ? 'the next read polls first' : `a poll is good for ${duration(leaseMs)}`;
  return { level: 'healthy', value: age, detail };
}

function postgresTile(reports: readonly WorkerReport[]): Tile {
  const state = worst(reports.map((report) => report.postgresBreaker));
  const pool = (field: keyof WorkerReport['pool']) => sum(reports, (report) => report.pool[field]);
  const queue = pool('waiting') > 0 ? ` · ${amount(pool('waiting'))} waiting` : '';
  const detail = `breaker ${state} · ${pool('busy')} of ${pool('size')} connections busy${queue}`;
  if (state !== 'closed') return { level: 'failing', value: 'Failing', detail };
  if (reports.some(({ poll }) => poll.isFailing)) {
    return { level: 'failing', value: 'Failing', detail: 'polls get no answer' };
  }
  return isIdle(reports)
    ? { level: 'neutral', value: 'Not asked', detail }
    : { level: 'healthy', value: 'Up', detail };
}

function redisTile(reports: readonly WorkerReport[]): Tile {
  const connections = reports.flatMap(({ redis }) => redis ?? []);
  if (connections.length === 0)
    return { level: 'neutral', value: 'Not used', detail: 'REDIS_URL is not set' };
  const breakers = connections.flatMap((redis) => redis.breakers);
  const detail =
    breakers.length === 0
      ? 'no primary found'
      : `breaker ${listed(breakers.map((breaker) => breaker.state))}`;
  return connections.every((redis) => redis.isConnected)
    ? { level: 'healthy', value: 'Connected', detail }
    : { level: 'degraded', value: 'Down', detail };
}

function auditTile({ survey, lastFiveMinutes }: Situation, auditRate: number): Tile {
  const { audited, mismatches } = survey.counts;
  if (auditRate === 0) return { level: 'neutral', value: 'Off', detail: 'AUDIT_RATE is 0' };
  const tile = { value: `${amount(mismatches)} wrong`, detail: `of ${amount(audited)} copies checked` };
  if (lastFiveMinutes.mismatches > 0) return { level: 'failing', ...tile };
  return { level: audited > 0 && mismatches === 0 ? 'healthy' : 'neutral', ...tile };
}

function memoryTile(reports: readonly WorkerReport[]): Tile {
  const stores = reports.flatMap(({ memory }) => Object.values(memory));
  const total = (field: keyof (typeof stores)[number]) => sum(stores, (store) => store[field]);
  const detail = `of ${size(total('maxBytes'))} · ${amount(total('entries'))} entries`;
  return { level: 'neutral', value: size(total('bytes')), detail };
}

/** By HTTP status, so that each request counts once, whichever lane refused it. */
function refusalsTile({ lastMinute: { statuses } }: Situation): Tile {
  const { 503: unavailable = 0, 429: limited = 0 } = statuses;
  const all = sum(Object.entries(statuses), ([status, count]) => (Number(status) >= 400 ? count : 0));
  const causes = Object.entries({ unavailable, 'rate-limited': limited, other: all - unavailable - limited })
    .filter(([, count]) => count > 0)
    .map(([cause, count]) => `${amount(count)} ${cause}`);
  const detail = causes.join(' · ') || 'none';
  return { level: unavailable > 0 ? 'degraded' : 'neutral', value: amount(all), detail };
}

/** The state of each part, in a row. */
export function tiles(situation: Situation, auditRate: number): Markup[] {
  const { reports } = situation.survey;
  const unknown: Tile = { level: 'neutral', value: '–', detail: 'no worker answers' };
  const reported = (tileOf: (reports: readonly WorkerReport[]) => Tile) =>
    reports.length > 0 ? tileOf(reports) : unknown;
  const row: [name: string, meaning: string, tile: Tile][] = [
    ['Poll age', 'Time since Postgres was last asked what has changed', reported(pollTile)],
    ['Postgres', 'The breaker opens to stop calls while they keep failing', reported(postgresTile)],
    ['Redis', 'The cache that instances share. Losing it costs only speed', reported(redisTile)],
    ['Audit', 'Compares a sample of cached data with Postgres', auditTile(situation, auditRate)],
    ['Memory', 'The cache inside this instance', reported(memoryTile)],
    ['Refused, last minute', 'Requests that got an HTTP error status', refusalsTile(situation)],
  ];
  return row.map(
    ([name, meaning, { level, value, detail }]) => html`<section class="tile ${level}" aria-label="${name}">
      <h2>${name}</h2><strong>${value}</strong><span>${detail}</span><small>${meaning}</small>
    </section>`,
  );
}
