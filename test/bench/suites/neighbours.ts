import { deepStrictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from '../../support/servers.ts';
import { beside } from '../background.ts';
import { catalogs, keyOf, runShelfgate, smallTenants } from '../catalogs.ts';
import { checkAnswers, leaseMs } from '../checks.ts';
import { figure, median, millisecondsOf, ratio } from '../figures.ts';
import { atFixedRate } from '../fixed-rate.ts';
import { situations } from '../report.ts';
import { ask, product, signIn } from '../requests.ts';
import { onStage, prime } from '../stage.ts';
import { inCarts, times } from '../workloads.ts';

const quietRead = product(keyOf(0), signIn(smallTenants[0]));
const writerRate = 2000;

/** The reads are more than a lease apart, so each pays for a poll unless another tenant's has sent one. */
async function medianQuietRead({ bench, server }) {
  const timings = [];
  for (let read = 0; read < (bench.options.quick ? 20 : 60); read++) {
    timings.push(await millisecondsOf(() => ask(server.origin, quietRead)));
    await sleep(2 * leaseMs);
  }
  await checkAnswers(server, [quietRead]);
  return median(timings);
}

async function attachTable({ server, session }, table: string, rows: number, partitions = 0) {
  await session.sql(`create table ${table} (id integer primary key, cost numeric(12, 2))
    ${partitions > 0 ? 'partition by hash (id)' : ''}`);
  for (let n = 0; n < partitions; n++) {
    await session.sql(
      `create table ${table}_${n} partition of ${table} for values with (modulus ${partitions}, remainder ${n})`,
    );
  }
  await session.sql(`insert into ${table} select n, 1 from generate_series(1, ${rows}) n; analyze ${table}`);
  const flags = `--tenant ${table} --currency USD --price-unit major --column key=id --column price=cost --apply`;
  await runShelfgate(server.databaseUrl, ['attach', '--table', table, ...flags.split(' ')]);
  return async (id: number) => {
    const query = 'query ($key: String!) { product(key: $key) { price { amount } } }';
    const data = await ask(server.origin, { ...signIn(table), query, variables: { key: `${id}` } });
    return data.product.price.amount;
  };
}

async function besideOpenTransaction(scene, updates: number) {
  const priceOf = await attachTable(scene, 'ledger', updates);
  await scene.session.sql(`begin; do $$ begin
    for n in 1 .. ${updates} loop update ledger set cost = 2 where id = n; end loop; end $$`);
  deepStrictEqual(await priceOf(1), '1.00');
  const result = await medianQuietRead(scene);
  await scene.session.sql('rollback');
  return result;
}

/** The partitioned table's tenant makes 100 reads and 20 writes a second. */
async function besidePartitions(scene) {
  const priceOf = await attachTable(scene, 'diary', 3650, 365);
  const write = (index: number) =>
    scene.session.sql(`update diary set cost = cost + 1 where id = ${101 + index}`);
  const read = async (index: number) => deepStrictEqual(await priceOf(1 + (index % 100)), '1.00');
  const { result } = await beside(write, 20, () => beside(read, 100, () => medianQuietRead(scene)));
  return result.result;
}

/** Reads 1,000 products in turn, while plain SQL changes the prices of the same tenant's others. */
async function besideWriter({ bench, server, session }) {
  const keys = times(1000, keyOf);
  const reads = keys.map((key) => product(key));
  const [rowsEach, readRate, seconds] = [20, 1000, bench.options.quick ? 2 : 10];
  const write = (index: number) =>
    session.sql(
      "update shelfgate.products set price_minor = price_minor + 1 where tenant_id = 'shop' and key = any ($1)",
      [
        times(rowsEach, (row) =>
          keyOf(keys.length + ((rowsEach * index + row) % (catalogs.small.size - keys.length))),
        ),
      ],
    );
  await prime(server, inCarts(keys));
  const fills = () => server.metric('lookups_total', 'tier="postgres"');
  const filled = await fills();
  const { stepRate } = await beside(write, writerRate / rowsEach, () =>
    atFixedRate(server.origin, reads, readRate, seconds),
  );
  const outcome = {
    rowRate: rowsEach * stepRate,
    reads: readRate * seconds,
    fills: (await fills()) - filled,
  };
  await checkAnswers(server, [...reads.slice(0, 20), product(keyOf(keys.length))]);
  return outcome;
}

async function measure(bench, { start }, updates: number) {
  const server = await start('shelfgate', { writes: true });
  const scene = { bench, server, session: await connect(server.databaseUrl) };
  try {
    const writer = await besideWriter(scene);
    await server.settle(500);
    const alone = await medianQuietRead(scene);
    const disturbed = {
      [`an open transaction of ${figure(updates)} updates`]: await besideOpenTransaction(scene, updates),
      'a busy attached table of 365 partitions': await besidePartitions(scene),
    };
    return { writer, alone, disturbed: Object.entries(disturbed) };
  } finally {
    await scene.session.end();
  }
}

export default async function* (bench) {
  const { writer, alone, disturbed } = await onStage(bench, 'neighbours', (stage) =>
    measure(bench, stage, bench.options.quick ? 15_000 : 150_000),
  );
  const cold = `${figure(writer.fills)} of ${figure(writer.reads)} from Postgres`;
  const rows = [
    ...disturbed.map(([cause, ms]) => [
      `A quiet tenant's read beside ${cause}`,
      `p50 ${figure(ms)} ms`,
      `${figure(alone)} ms alone`,
    ]),
    [
      'Reads of unchanged products beside a steady writer',
      cold,
      `${figure(writer.rowRate)} rows written a second`,
    ],
  ];
  yield {
    title: 'Neighbours',
    columns: ['Situation', 'Measured', 'For comparison'],
    rows,
    summary: situations(...rows),
    goals: [
      ...disturbed.map(([cause, ms]) => ({
        goal: `The median read less than doubles beside ${cause}`,
        result: ratio(ms / alone),
        met: ms < 2 * alone,
      })),
      {
        goal: `A writer of ${figure(writerRate)} rows a second leaves unchanged products warm`,
        result: `${cold}, at ${figure(writer.rowRate)} rows a second`,
        met: writer.fills === 0 && writer.rowRate >= 0.95 * writerRate,
      },
    ],
  };
}
