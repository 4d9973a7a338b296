import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { buildNameIndexes, missingNameIndexes } from '../../src/postgres/catalog/name-order.ts';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { temporaryFolders } from '../support/folders.ts';
import { runCommand } from '../support/processes.ts';
import { connect, createDatabase, hasServers, startPgBouncer, until } from '../support/servers.ts';

const newFolder = temporaryFolders();

async function pooledDatabase({ migrated = true, timeoutMs = 0 } = {}) {
  const database = await createDatabase({ migrated });
  await database.sql(`alter database ${database.name} set statement_timeout = ${timeoutMs}`);
  const pooler = await startPgBouncer(database.url);
  onTestFinished(() => pooler.stop().then(database.drop));
  const holder = await connect(database.url);
  onTestFinished(holder.end);
  const waitedFor = (ms) =>
    until('a long wait', async () => {
      const waiting = await database.sql(`select from pg_stat_activity where datname = current_database()
        and wait_event_type = 'Lock' and clock_timestamp() - query_start > '${ms} ms'`);
      return waiting.length > 0;
    });
  const onPooler = (work) => withCommandClient({ url: pooler.url, embedded: false }, work);
  return { ...database, pooler, holder, waitedFor, onPooler };
}

const addLocale = (locale) => `insert into shelfgate.tenants values ('acme', 'USD', 2) on conflict do nothing;
  insert into shelfgate.products (tenant_id, key, names) values ('acme', '${locale}', '{"${locale}": "x"}')`;

describe.skipIf(!hasServers)('commands behind a pooler', () => {
  test('each new locale gets its index, from commands side by side, and no lock is left behind', async () => {
    const { sql, onPooler } = await pooledDatabase();
    // With more sessions than a build has statements, no two of those meet the same one.
    const keepBusy = () => onPooler((client) => client.query('select pg_sleep(0.1)'));
    await Promise.all(Array.from({ length: 11 }, keepBusy));
    await sql(addLocale('de'));
    expect(await onPooler(buildNameIndexes)).toEqual(['de']);
    expect(
      await sql(`select from pg_locks where locktype = 'advisory'
      and database = (select oid from pg_database where datname = current_database())`),
    ).toEqual([]);
    await sql(`${addLocale('fr')}; ${addLocale('sv')}`);
    await Promise.all([onPooler(buildNameIndexes), onPooler(buildNameIndexes)]);
    expect((await onPooler(missingNameIndexes)).size).toBe(0);
  });

  test.for([
    ['once is tried again', 1, ['de']],
    ['every time gives up', 100, 'tuple concurrently updated'],
  ])('an index build that meets an internal error %s', async ([, failures, outcome]) => {
    const { sql, onPooler } = await pooledDatabase();
    await sql(`${addLocale('de')}; create sequence public.attempts;
      create function public.collide() returns event_trigger language plpgsql as $$ begin
        if nextval('public.attempts') <= ${failures} then raise internal_error using message = 'tuple concurrently updated'; end if;
      end $$;
      create event trigger collide on ddl_command_start when tag in ('CREATE INDEX') execute function public.collide()`);
    expect(await onPooler(buildNameIndexes).catch(({ message }) => message)).toEqual(outcome);
  });

  test("migrate, import and index builds outlast the role's statement_timeout, which stays in force", async () => {
    const { sql, pooler, holder, waitedFor, onPooler } = await pooledDatabase({
      migrated: false,
      timeoutMs: 300,
    });
    const env = { DATABASE_URL: pooler.url };
    const heldUp = async (lock, ...args) => {
      await holder.sql(`begin; ${lock}`);
      const command = runCommand(args, { env });
      await Promise.race([waitedFor(400), command]);
      await holder.sql('commit');
      expect(await command).toMatchObject({ code: 0 });
    };
    await heldUp(`select pg_advisory_xact_lock(hashtext('shelfgate.migrations'))`, 'migrate');
    await sql(addLocale('de'));
    await heldUp('lock shelfgate.products in row exclusive mode', 'migrate');
    const file = join(newFolder(), 'products.csv');
    writeFileSync(file, 'key,name:fr\nlamp,Lampe\n');
    await heldUp('lock shelfgate.products in share mode', 'import', file, '--tenant', 'acme');

    expect((await onPooler(missingNameIndexes)).size).toBe(0);
    const client = await connect(pooler.url);
    onTestFinished(client.end);
    for (const _ of [1, 2, 3]) {
      expect(await client.sql('show statement_timeout')).toEqual([{ statement_timeout: '300ms' }]);
    }
  });
});
