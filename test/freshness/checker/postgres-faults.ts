import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { withCommandClient } from '../../../src/postgres/command-client.ts';
import { changeLease } from '../../../src/postgres/lease.ts';
import { connect, postgresBin, until } from '../../support/servers.ts';
import { builtInStorage, minor } from './writes.ts';

export function dump(url: string) {
  return execFileSync(postgresBin('pg_dump'), ['--format=custom', url]);
}

export async function restore(url: string, archive: Buffer, ...options: string[]) {
  const child = spawn(postgresBin('pg_restore'), ['--dbname', url, ...options]);
  child.stdin.end(archive);
  const [errors, [code]] = await Promise.all([text(child.stderr), once(child, 'close')]);
  if (code !== 0) throw new Error(errors);
}

/** Each pruning removes what the one before it could see. */
async function pruneEverything(postgres) {
  const [{ now }] = await postgres.sql('select pg_current_snapshot()::text as now');
  await until('the log to be pruned', async () => {
    await postgres.sql(`select shelfgate.prune('0 seconds')`);
    const left = await postgres.sql('select from shelfgate.changes where pg_visible_in_snapshot(xid, $1)', [
      now,
    ]);
    return left.length === 0;
  });
}

const triggers = ['insert', 'update'];
const alterTriggers = (action: string) =>
  ['products', 'variants']
    .map(
      (table) =>
        `alter table shelfgate.${table} ${triggers.map((event) => `${action} trigger shelfgate_${event}`)}`,
    )
    .join('; ');

/** Changes a price with nothing logged, in one transaction or in three. */
const unloggedWrite =
  (isAtomic: boolean) =>
  ({ checker, postgres }) =>
    checker.holding(async () => {
      await checker.sweep();
      const session = await connect(postgres.url);
      if (isAtomic) await session.sql('begin');
      await session.sql(alterTriggers('disable'));
      if (!isAtomic) await checker.sweep();
      await checker.changeBySql(checker.shelves[0], async (...statement) => {
        await session.sql(...statement);
        if (isAtomic)
          await session.sql(`set constraints all immediate; ${alterTriggers('enable always')}; commit`);
      });
      await checker.sweep();
      if (!isAtomic) await session.sql(alterTriggers('enable always'));
      await session.end();
    });

/** No request may fail through these. */
export const quietPostgresFaults = {
  'the lease raised and lowered': async (rig) => {
    const { checker, postgres, instances } = rig;
    const change = (ms) =>
      withCommandClient({ url: postgres.url, embedded: false }, (client) => changeLease(client, ms));
    const someWrites = () => checker.progress({ mutations: 2, sqlWrites: 2 });
    const { leaseMs } = checker;
    checker.leaseMs = 5 * leaseMs;
    await rig.withIdle(instances[0], () => change(checker.leaseMs));
    await someWrites();
    await rig.withIdle(instances[1], () => change(leaseMs));
    checker.leaseMs = leaseMs;
  },

  // It commits with an id below all that has been seen, and pruned, in the meantime.
  'a transaction held open for long': ({ checker, postgres }) => {
    const [shelf] = checker.shelves;
    const commitLate = async (...statement) => {
      const session = await connect(postgres.url);
      await session.sql('begin');
      await session.sql(...statement);
      await checker.progress();
      await pruneEverything(postgres);
      await checker.holding(async () => {
        await checker.sweep();
        await session.sql('commit');
      });
      await session.end();
    };
    return checker.holding(async () => {
      await checker.changeBySql(shelf, commitLate);
      await checker.sweep();
    }, [shelf]);
  },

  'the log pruned under an idle instance': async (rig) => {
    const { checker, postgres, instances } = rig;
    await rig.withIdle(instances[0], async () => {
      await checker.progress();
      await checker.holding(async () => {
        await pruneEverything(postgres);
        checker.targets = instances;
        await checker.sweep();
      });
    });
  },

  // Neither transaction sees the other's row, and fills land between their commits.
  "a variant's price changing while its product changes category": ({ checker, postgres }) =>
    checker.holding(async () => {
      const [shelf] = checker.shelves;
      const [key] = shelf.richKeys;
      const becomes = (row) => shelf.begin(new Map(shelf.state).set(key, row));
      const where = `where tenant_id = '${shelf.tenant}' and key =`;
      let row = { ...shelf.newRow(key, checker.random), status: 'ACTIVE', category: shelf.categories[0] };
      let done = becomes(row);
      await postgres.sql(builtInStorage.sqlFor(shelf.tenant, { rows: [row] }));
      done(checker.leaseMs);

      const variant = { ...row.variants[0], price: '10000000.00' };
      const session = await connect(postgres.url);
      await session.sql(
        `begin; update shelfgate.variants set price_minor = ${minor(variant.price)} ${where} '${variant.key}'`,
      );
      row = { ...row, category: shelf.categories[1] };
      done = becomes(row);
      await postgres.sql(`update shelfgate.products set category = '${row.category}' ${where} '${key}'`);
      done(checker.leaseMs);
      await checker.sweep();

      done = becomes({ ...row, variants: row.variants.with(0, variant) });
      await session.sql('commit');
      done(checker.leaseMs);
      await checker.sweep();
      await session.end();
    }),

  'a trigger disabled and re-enabled around a write': unloggedWrite(false),
  'a trigger disabled and re-enabled within the transaction of a write': unloggedWrite(true),
};

const restoreOldDump =
  (...options: string[]) =>
  async ({ checker, postgres }) => {
    const { shelves } = checker;
    const [archive, states] = await checker.holding(() => [
      dump(postgres.url),
      shelves.map(({ state }) => state),
    ]);
    await checker.progress();
    await checker.holding(async () => {
      await checker.sweep();
      // Outside a transaction, the table is really empty for a moment.
      if (!options.includes('--single-transaction')) for (const shelf of shelves) shelf.begin(new Map());
      const ends = shelves.map((shelf, index) => shelf.begin(states[index]));
      await restore(postgres.url, archive, '--clean', ...options);
      for (const done of ends) done(checker.leaseMs);
      await checker.sweep();
    });
  };

/** Requests may be refused during these. */
export const postgresOutages = {
  'a Postgres crash and restart': async ({ checker, postgres }) => {
    const refusals = () => checker.judge.failures.UNAVAILABLE ?? 0;
    const before = refusals();
    await postgres.crash();
    await until('refusals', () => refusals() > before + 20);
    await postgres.restart();
  },

  // The server recovers by itself, and keeps its start time.
  'the crash of one Postgres backend': async ({ postgres }) => {
    const recoveries = () => postgres.log().split('automatic recovery in progress').length;
    const before = recoveries();
    const session = await connect(postgres.url);
    process.kill(session.client.processID, 'SIGKILL');
    await until('recovery', async () => recoveries() > before && postgres.sql('select'));
    await session.end();
  },

  'pg_restore --clean': restoreOldDump(),
  'pg_restore --clean --single-transaction': restoreOldDump('--single-transaction'),
};
