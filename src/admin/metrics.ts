import { AggregatorRegistry, prometheusContentType } from 'prom-client';
import type { BreakerState } from '../guard/breaker.ts';
import { latencyBoundsMs } from '../http/traffic.ts';
import { type Counts, sum } from './counts.ts';
import type { Survey } from './fleet.ts';
import type { WorkerReport } from './worker-report.ts';

export const metricsType = prometheusContentType;

interface Series {
  readonly labels: Record<string, string | number>;
  readonly value: number;
  readonly metricName?: string;
}

const breakerStates: BreakerState[] = ['closed', 'half-open', 'open'];

/** A metric in prom-client's JSON form, the only one that takes a histogram that is already counted. */
const family = (type: string) => (name: string, help: string, series: number | Series[]) => ({
  name: `shelfgate_${name}`,
  help,
  type,
  aggregator: 'sum',
  values: typeof series === 'number' ? [{ labels: {}, value: series }] : series,
});
const counter = family('counter');
const gauge = family('gauge');
const histogram = family('histogram');

function by<Item>(label: string, items: Record<string, Item>, amountOf: (item: Item) => number): Series[] {
  return Object.entries(items).map(([name, item]) => ({ labels: { [label]: name }, value: amountOf(item) }));
}

function durations(lanes: Counts['lanes']): Series[] {
  const name = 'shelfgate_request_duration_seconds';
  return Object.entries(lanes).flatMap(([lane, { buckets, totalMs, requests }]) => [
    ...[...latencyBoundsMs.map((ms) => ms / 1000), '+Inf'].map((le, index) => ({
      metricName: `${name}_bucket`,
      labels: { lane, le },
      value: sum(buckets.slice(0, index + 1), Number),
    })),
    { metricName: `${name}_sum`, labels: { lane }, value: totalMs / 1000 },
    { metricName: `${name}_count`, labels: { lane }, value: requests },
  ]);
}

function counters(counts: Counts) {
  const { lanes, kinds, redis } = counts;
  const requests = by('lane', lanes, (lane) => lane.requests);
  const superseded = by('kind', kinds, (kind) => kind.superseded);
  const refreshes = by('kind', kinds, (kind) => kind.refreshes);
  const lookups = Object.entries(kinds).flatMap(([kind, { answered }]) =>
    Object.entries(answered).map(([tier, value]) => ({ labels: { kind, tier }, value })),
  );
  return [
    counter('requests_total', 'GraphQL requests, by the lane that answered.', requests),
    histogram('request_duration_seconds', 'Time from arrival to answer.', durations(lanes)),
    counter('responses_total', 'GraphQL answers, by HTTP status.', by('status', counts.statuses, Number)),
    counter(
      'failures_total',
      'Errors that were no fault of the caller.',
      by('code', counts.failures, Number),
    ),
    counter('lookups_total', 'Lookups, by cached kind and by the tier that answered.', lookups),
    counter('superseded_total', 'Copies in memory or in flight that a change had overtaken.', superseded),
    counter('refreshes_total', 'Background refreshes of copies near their expiry.', refreshes),
    counter('stale_answers_total', 'Requests let through under stale-if-error.', counts.stale),
    counter('shed_total', 'Work refused because too much was waiting for Postgres.', counts.shed),
    counter('rate_limited_total', 'Work refused by a rate limit.', counts.limited),
    counter('polls_total', 'Polls of the change log.', counts.polls),
    counter('cache_resets_total', 'Times that every copy had to be judged again.', counts.resets),
    counter('audit_checks_total', 'Cached copies compared with Postgres.', counts.audited),
    counter('audit_mismatches_total', 'Cached copies that differed from Postgres.', counts.mismatches),
    counter('redis_calls_total', 'Round trips to Redis.', redis.calls),
    counter('redis_errors_total', 'Round trips to Redis that failed.', redis.errors),
    counter('redis_skipped_total', 'Round trips not made because a breaker was open.', redis.skipped),
    counter('redis_oversized_total', 'Entries kept out of Redis for their size.', redis.oversized),
    counter('views_dropped_total', 'Views not counted for lack of room.', counts.droppedViews),
    counter('cpu_seconds_total', 'Processor time of the workers.', counts.cpuSeconds),
  ];
}

/** Series with the same labels are added up, so a gauge gives one for each worker. */
function gauges({ reports, workers }: Survey) {
  const each = (amountOf: (report: WorkerReport) => number | boolean) =>
    reports.map((report) => ({ labels: {}, value: Number(amountOf(report)) }));
  const stores = (field: keyof WorkerReport['memory']['copies']) =>
    reports.flatMap(({ memory }) => by('store', memory, (store) => store[field]));
  const ages = reports.flatMap(({ worker, poll }) =>
    poll.ageMs === null ? [] : { labels: { worker }, value: poll.ageMs / 1000 },
  );
  const breakers = reports
    .flatMap(({ postgresBreaker, redis }) => [
      { name: 'postgres', state: postgresBreaker },
      ...(redis?.breakers ?? []),
    ])
    .flatMap(({ name, state: actual }) =>
      breakerStates.map((state) => ({ labels: { server: name, state }, value: Number(state === actual) })),
    );
  const failing = each(({ poll }) => poll.isFailing);
  const cutOff = each(({ redis }) => redis?.isConnected === false);
  const unwatched = new Set(reports.flatMap((report) => report.unwatchedTenants));
  const pool = (field: keyof WorkerReport['pool']) => each((report) => report.pool[field]);
  const level = (field: 'subscriptions' | 'filterBytes' | 'residentBytes') => each((report) => report[field]);
  return [
    gauge('poll_age_seconds', 'Time since freshness was last proven. It grows while idle.', ages),
    gauge('poll_failing', 'Workers that cannot read the change log.', failing),
    gauge('unwatched_tenants', 'Tenants served uncached because triggers are off.', unwatched.size),
    gauge('breaker_state', 'Workers whose breaker for a server is in a state.', breakers),
    gauge('redis_disconnected', 'Workers that cannot reach every Redis primary.', cutOff),
    gauge('pool_size', 'Postgres connections that requests may use.', pool('size')),
    gauge('pool_busy', 'Postgres connections in use.', pool('busy')),
    gauge('pool_waiting', 'Work that waits for a Postgres connection.', pool('waiting')),
    gauge('cache_entries', 'Entries in memory.', stores('entries')),
    gauge('cache_bytes', 'Estimated size of the entries in memory.', stores('bytes')),
    gauge('cache_max_bytes', 'Size at which entries are evicted from memory.', stores('maxBytes')),
    gauge('key_filter_bytes', 'Size of the key filters.', level('filterBytes')),
    gauge('subscriptions', 'Open subscriptions.', level('subscriptions')),
    gauge('resident_memory_bytes', 'Resident memory of the workers.', level('residentBytes')),
    gauge('workers', 'Workers that there should be.', workers),
    gauge('workers_answering', 'Workers that answered this scrape in time.', reports.length),
  ];
}

/** No label holds a tenant, a key or anything else that a caller chooses. */
export function renderMetrics(survey: Survey): Promise<string> {
  return AggregatorRegistry.aggregate([[...counters(survey.counts), ...gauges(survey)]]).metrics();
}
