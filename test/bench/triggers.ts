import { attach } from '../../src/postgres/attach/attach.ts';
import { connect } from '../support/servers.ts';
import { figure, median, millisecondsOf, ratio } from './figures.ts';

const layouts = { Plain: 0, Partitioned: 4 };
const twins = ['bare', 'attached'];

function tableSql(table: string, partitions: number, count: number) {
  const parts = Array.from(
    { length: partitions },
    (_, n) =>
      `create table ${table}_${n} partition of ${table} for values with (modulus ${partitions}, remainder ${n});`,
  );
  return `create table ${table} (id integer primary key, title text, kind text, cost numeric(12, 4))
      ${partitions > 0 ? 'partition by hash (id)' : ''};
    ${parts.join('\n')}
    insert into ${table} select n, 'Product ' || n, 'Kind ' || n % 50, n % 1000 from generate_series(1, ${count}) n;
    analyze ${table}`;
}

/** The same price changes on two like tables, of which one is attached. The two take turns going first. */
export default async function triggersSuite({ url, quick = false }) {
  const count = quick ? 2000 : 100_000;
  const { client, sql, end } = await connect(url);
  const writes = [
    { size: '1', rounds: quick ? 20 : 1000, filter: (round: number) => `where id = ${round + 1}` },
    { size: count.toLocaleString('en'), rounds: quick ? 1 : 3, filter: () => '', leavesDeadRows: true },
  ];

  async function measure(prefix: string, { rounds, filter, leavesDeadRows = false }) {
    const times = { bare: [], attached: [] };
    await sql('truncate shelfgate.changes');
    for (let round = 0; round < rounds; round++) {
      for (const twin of round % 2 ? twins.toReversed() : twins) {
        const table = `${prefix}_${twin}`;
        times[twin].push(
          await millisecondsOf(() => sql(`update ${table} set cost = cost + 1 ${filter(round)}`)),
        );
        if (leavesDeadRows) await sql(`vacuum ${table}`);
      }
    }
    const [{ logged }] = await sql('select count(*)::integer as logged from shelfgate.changes');
    if (logged < rounds) throw new Error(`${rounds} writes to ${prefix}_attached logged ${logged} changes.`);
    const [bare, attached] = twins.map((twin) => median(times[twin]));
    return [figure(bare), figure(attached), ratio(attached / bare), figure(logged / rounds)];
  }

  try {
    const rows = [];
    for (const [layout, partitions] of Object.entries(layouts)) {
      const prefix = layout.toLowerCase();
      for (const twin of twins) await sql(tableSql(`${prefix}_${twin}`, partitions, count));
      await attach(
        client,
        {
          table: `${prefix}_attached`,
          tenant: prefix,
          currency: 'USD',
          priceUnit: 'major',
          column: ['key=id', 'name=title', 'category=kind', 'price=cost'],
        },
        { apply: true, lockTimeoutMs: 10_000 },
      );
      for (const write of writes) rows.push([layout, write.size, ...(await measure(prefix, write))]);
    }
    return {
      columns: ['Table', 'Rows updated', 'Not attached, ms', 'Attached, ms', 'Ratio', 'Log rows'],
      rows,
      goals: [],
      note: 'Medians of one UPDATE of the price, with its round trip and commit. The benchmark runs Postgres with fsync off, so no disk wait hides the triggers.',
    };
  } finally {
    await end();
  }
}
