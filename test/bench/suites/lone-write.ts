import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../support/servers.ts';
import { keyOf } from '../catalogs.ts';
import { checkAnswers, leaseMs } from '../checks.ts';
import { figure, median, millisecondsOf, percentile } from '../figures.ts';
import { situations } from '../report.ts';
import { ask, setPrices } from '../requests.ts';
import { onStage } from '../stage.ts';

const warmUpWrites = 20;

async function timeWrites({ start }, count: number) {
  const server = await start('shelfgate', { writes: true });
  await checkAnswers(server, [setPrices([keyOf(0)])]);
  await server.settle(500);
  const session = await connect(server.databaseUrl);
  const update =
    "update shelfgate.products set price_minor = price_minor + 1 where tenant_id = 'shop' and key = $1";
  const [bare, mutations] = [[], []];
  for (let index = 0; index < warmUpWrites + count; index++) {
    bare.push(await millisecondsOf(() => session.sql(update, [keyOf(2 * index)])));
    mutations.push(await millisecondsOf(() => ask(server.origin, setPrices([keyOf(2 * index + 1)]))));
    // The lease lapses, as it would on an idle instance.
    await sleep(2 * leaseMs);
  }
  await session.end();
  return [bare, mutations].map((timings) => timings.slice(warmUpWrites));
}

export default async function* (bench) {
  const [bare, mutations] = await onStage(bench, 'lone-write', (stage) =>
    timeWrites(stage, bench.options.quick ? 10 : 100),
  );
  const added = median(mutations) - median(bare);
  const row = (title, timings) => [title, figure(median(timings)), figure(percentile(timings, 99))];
  yield {
    title: 'A lone write',
    columns: ['Write', 'p50 ms', 'p99 ms'],
    rows: [row('SQL update', bare), row('setPrices', mutations)],
    summary: situations([
      '`setPrices` on an idle instance',
      `p50 ${figure(median(mutations))} ms`,
      `${figure(median(bare))} ms as plain SQL`,
    ]),
    goals: [
      {
        goal: `At most the lease (${leaseMs} ms) plus 10 ms more than the SQL update`,
        result: `${figure(added)} ms more`,
        met: added <= leaseMs + 10,
      },
    ],
  };
}
