import type { BreakerState } from '../guard/breaker.ts';
import { sum } from './counts.ts';
import { amount, duration, listed, size } from './format.ts';
import type { Level, Situation } from './health.ts';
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

function isIdle({ ageMs }: WorkerReport['poll']): boolean {
  return ageMs === null || ageMs > 1000;
}

function pollTile(reports: readonly WorkerReport[]): Tile {
  const polls = reports.map(({ poll }) => poll).sort((a, b) => (a.ageMs ?? Infinity) - (b.ageMs ?? Infinity));
  const failing = polls.findLast((poll) => poll.isFailing);
  if (failing) {
    const detail = failing.ageMs === null ? 'never proven' : `last proven ${duration(failing.ageMs)} ago`;
    return { level: 'failing', value: 'Failing', detail };
  }
  const [newest] = polls;
  if (newest?.ageMs == null) return { level: 'healthy', value: 'Idle', detail: 'the first read will poll' };
  const age = duration(Math.round(newest.ageMs));
  const lease = `the lease is ${duration(newest.leaseMs)}`;
  return isIdle(newest)
    ? { level: 'healthy', value: 'Idle', detail: `last polled ${age} ago` }
    : {
        level: 'healthy',
        value: age,
        detail: newest.ageMs > newest.leaseMs ? 'the next read polls first' : lease,
      };
}

function postgresTile(reports: readonly WorkerReport[]): Tile {
  const state = worst(reports.map((report) => report.postgresBreaker));
  const pool = (field: keyof WorkerReport['pool']) => sum(reports, (report) => report.pool[field]);
  const queue = pool('waiting') > 0 ? ` · ${amount(pool('waiting'))} waiting` : '';
  const detail = `breaker ${state} · pool ${pool('busy')}/${pool('size')}${queue}`;
  if (state !== 'closed' || reports.some(({ poll }) => poll.isFailing)) {
    return { level: 'failing', value: 'Failing', detail };
  }
  return reports.every(({ poll }) => isIdle(poll))
    ? { level: 'neutral', value: 'Not asked', detail }
    : { level: 'healthy', value: 'Up', detail };
}

function redisTile(reports: readonly WorkerReport[]): Tile {
  const connections = reports.flatMap(({ redis }) => redis ?? []);
  if (connections.length === 0) return { level: 'neutral', value: 'Not used', detail: 'memory only' };
  const breakers = connections.flatMap((redis) => redis.breakers);
  const detail =
    breakers.length === 0
      ? 'no primary found'
      : `breaker ${listed(breakers.map((breaker) => breaker.state))}`;
  return connections.every((redis) => redis.isConnected)
    ? { level: 'healthy', value: 'Up', detail }
    : { level: 'degraded', value: 'Down', detail };
}

function auditTile({ survey, lastFiveMinutes }: Situation, auditRate: number): Tile {
  const { audited, mismatches } = survey.counts;
  if (auditRate === 0) return { level: 'neutral', value: 'Off', detail: 'AUDIT_RATE is 0' };
  const tile = { value: `${amount(mismatches)} wrong`, detail: `of ${amount(audited)} copies checked` };
  if (lastFiveMinutes.mismatches > 0) return { level: 'failing', ...tile };
  return { level: mismatches > 0 ? 'degraded' : 'healthy', ...tile };
}

function memoryTile(reports: readonly WorkerReport[]): Tile {
  const stores = reports.flatMap(({ memory }) => Object.values(memory));
  const total = (field: keyof (typeof stores)[number]) => sum(stores, (store) => store[field]);
  const detail = `of ${size(total('maxBytes'))} · ${amount(total('entries'))} entries`;
  return { level: 'neutral', value: size(total('bytes')), detail };
}

function refusalsTile({ lastMinute: { shed, limited } }: Situation): Tile {
  const detail = `${amount(shed)} shed · ${amount(limited)} rate-limited`;
  return { level: shed > 0 ? 'degraded' : 'neutral', value: amount(shed + limited), detail };
}

/** The state of each part, in a row. */
export function tiles(situation: Situation, auditRate: number): Markup[] {
  const { reports } = situation.survey;
  const unknown: Tile = { level: 'neutral', value: '–', detail: 'no worker answers' };
  const reported = (tileOf: (reports: readonly WorkerReport[]) => Tile) =>
    reports.length > 0 ? tileOf(reports) : unknown;
  return Object.entries({
    'Poll age': reported(pollTile),
    Postgres: reported(postgresTile),
    Redis: reported(redisTile),
    Audit: auditTile(situation, auditRate),
    Memory: reported(memoryTile),
    'Refused, last minute': refusalsTile(situation),
  }).map(
    ([name, { level, value, detail }]) => html`<section class="tile ${level}" aria-label="${name}">
      <h2>${name}</h2><strong>${value}</strong><small>${detail}</small>
    </section>`,
  );
}
