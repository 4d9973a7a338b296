import { readFileSync } from 'node:fs';
import { connect } from '../../support/servers.ts';
import { beside } from '../background.ts';
import { keyOf, runShelfgate } from '../catalogs.ts';
import { checkAnswers } from '../checks.ts';
import { figure } from '../figures.ts';
import { atFixedRate } from '../fixed-rate.ts';
import { product } from '../requests.ts';
import { onStage, prime } from '../stage.ts';
import { times } from '../workloads.ts';

const fleets = [10, 100, 1000];
const reads = times(100, (index) => product(keyOf(index)));

/** Nanoseconds on a core so far, for each Postgres process that serves the gateway. */
async function backendTimes(session) {
  const backends = await session.sql(`select pid from pg_stat_activity
    where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()`);
  return new Map(
    backends.map(({ pid }) => [pid, Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, 'utf8'), 10)]),
  );
}

/** A process polls as often as it ever does once it has a read in every half lease. */
async function measure(server, session, seconds: number, writeRate: number) {
  const read = () => atFixedRate(server.origin, reads, 500, seconds);
  const write = (index: number) =>
    session.sql(
      "update shelfgate.products set price_minor = price_minor + 1 where tenant_id = 'shop' and key = $1",
      [keyOf(reads.length + index)],
    );
  const [before, polled] = [await backendTimes(session), await server.metric('polls_total')];
  await (writeRate > 0 ? beside(write, writeRate, read) : read());
  const [after, polls] = [await backendTimes(session), (await server.metric('polls_total')) - polled];
  const cpuSeconds = [...after].reduce((sum, [pid, time]) => sum + time - (before.get(pid) ?? 0), 0) / 1e9;
  const cores = cpuSeconds / seconds;
  return [
    writeRate,
    polls / seconds,
    (1e6 * cpuSeconds) / polls,
    ...fleets.map((processes) => processes * cores),
  ];
}

async function measureAll(bench, { start }) {
  const server = await start('shelfgate', { writes: true });
  const session = await connect(server.databaseUrl);
  const rows = [];
  try {
    await prime(server, reads);
    await server.settle(500);
    await atFixedRate(server.origin, reads, 500, bench.options.warmUp);
    for (const leaseMs of [25, 250]) {
      await runShelfgate(server.databaseUrl, ['lease', `${leaseMs}`]);
      for (const writeRate of [0, 100]) {
        rows.push([leaseMs, ...(await measure(server, session, bench.options.quick ? 1 : 4, writeRate))]);
      }
    }
  } finally {
    await session.end();
  }
  await checkAnswers(server, reads);
  return rows;
}

export default async function* (bench) {
  const rows = await onStage(bench, 'polling', (stage) => measureAll(bench, stage));
  yield {
    title: 'What polling costs Postgres',
    columns: [
      'Lease, ms',
      'Writes/s',
      'Polls/s',
      'CPU µs a poll',
      ...fleets.map((size) => `Cores for ${figure(size)}`),
    ],
    rows: rows.map((row) => row.map(figure)),
    goals: [],
  };
}
