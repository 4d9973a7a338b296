import { startProxy } from '../../support/servers/proxy.ts';
import { runShelfgate } from '../catalogs.ts';
import { checkAnswers } from '../checks.ts';
import { figure, medianOf, millisecondsOf } from '../figures.ts';
import { atFixedRate } from '../fixed-rate.ts';
import { situations } from '../report.ts';
import { ask, product, setPrices } from '../requests.ts';
import { onStage, prime } from '../stage.ts';
import { hotKeys, inCarts, times, workloads } from '../workloads.ts';

const roundTripMs = 80;
const leaseMs = 250;
const rate = 2000;

async function measure(bench, { start, postgres }) {
  const { rounds, seconds, warmUp } = bench.options;
  const databaseUrl = await postgres.copy('small', 'copy_far');
  await runShelfgate(databaseUrl, ['lease', `${leaseMs}`]);
  const proxy = await startProxy(Number(new URL(databaseUrl).port), { roundTripMs });
  try {
    const server = await start('shelfgate', { env: { DATABASE_URL: proxy.through(databaseUrl) } });
    await prime(server, inCarts(hotKeys));
    const read = (duration: number) =>
      atFixedRate(server.origin, times(rate * duration, workloads.product.next), rate, duration);
    await read(2 * warmUp);
    const outcomes = [];
    for (let round = 0; round < rounds; round++) {
      const requests = times(rate * seconds, workloads.product.next);
      // The lease may lapse between rounds, and the instance is to be a busy one.
      await atFixedRate(server.origin, requests, rate, 0.5);
      outcomes.push(await atFixedRate(server.origin, requests, rate, seconds));
    }
    const writeMs = await millisecondsOf(() => ask(server.origin, setPrices([hotKeys[0]])));
    await checkAnswers(
      { ...server, databaseUrl },
      hotKeys.slice(0, 50).map((key) => product(key)),
    );
    await server.stop();
    return { p50: medianOf(outcomes, 'p50'), p99: medianOf(outcomes, 'p99'), writeMs };
  } finally {
    await proxy.stop();
  }
}

export default async function* (bench) {
  const { p50, p99, writeMs } = await onStage(bench, 'distance', (stage) => measure(bench, stage));
  const title = `Postgres ${roundTripMs} ms away, with a lease of ${leaseMs} ms`;
  yield {
    title,
    columns: ['Reads/s', 'p50 ms', 'p99 ms', 'One setPrices, ms'],
    rows: [[rate, p50, p99, writeMs].map(figure)],
    summary: situations([
      `${figure(rate)} warm reads a second, ${title}`,
      `p50 ${figure(p50)} ms, p99 ${figure(p99)} ms`,
      `${figure(writeMs)} ms for a \`setPrices\``,
    ]),
    goals: [{ goal: 'A warm p99 under 5 ms', result: `${figure(p99)} ms`, met: p99 < 5 }],
  };
}
