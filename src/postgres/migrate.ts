import { readdir, readFile } from 'node:fs/promises';
import { type CommandClient, inTransaction } from './command-client.ts';
import { upgradeStoredMappings } from './watch/format-1.ts';
import { refreshTriggers } from './watch/install.ts';
import { lockAttachedTables } from './watch/locks.ts';

const directory = new URL('../../schema/migrations/', import.meta.url);

/** The migrations that this release has and the database lacks. Throws if a later release has migrated it. */
export async function pendingMigrations(client: CommandClient): Promise<string[]> {
  const known = (await readdir(directory)).filter((name) => name.endsWith('.sql')).sort();
  const installed = await client.query(
    "select from pg_catalog.pg_tables where schemaname = 'shelfgate' and tablename = 'migrations'",
  );
  if (installed.rowCount === 0) return known;
  const { rows } = await client.query<{ name: string }>('select name from shelfgate.migrations');
  const unknown = rows.find(({ name }) => !known.includes(name));
  if (unknown) {
    throw new Error(`The database has migration ${unknown.name} from a later release: upgrade Shelfgate.`);
  }
  return known.filter((name) => !rows.some((row) => row.name === name));
}

export async function assertMigrated(client: CommandClient): Promise<void> {
  if ((await pendingMigrations(client)).length > 0) {
    throw new Error('The shelfgate schema is missing or out of date: run `shelfgate migrate`.');
  }
}

export async function assertSupported(client: CommandClient): Promise<void> {
  const { rows } = await client.query<{ version: number; encoding: string }>(
    "select current_setting('server_version_num')::int as version, getdatabaseencoding() as encoding",
  );
  for (const { version, encoding } of rows) {
    if (version < 150_000) throw new Error('Shelfgate needs Postgres 15 or later.');
    if (encoding !== 'UTF8') throw new Error(`Shelfgate needs a UTF8 database, and this one is ${encoding}.`);
  }
}

export interface Migrated {
  readonly applied: readonly string[];
  readonly cautions: readonly string[];
}

async function applyPending(client: CommandClient, pending: readonly string[]): Promise<void> {
  await lockAttachedTables(client);
  // CREATE SCHEMA IF NOT EXISTS needs a right on the database even when the schema is there.
  const schema = await client.query("select from pg_catalog.pg_namespace where nspname = 'shelfgate'");
  if (schema.rowCount === 0) await client.query('create schema shelfgate');
  await client.query(`create table if not exists shelfgate.migrations (
    name text primary key, applied_at timestamptz not null default now())`);
  for (const name of pending) {
    await client.query(await readFile(new URL(name, directory), 'utf8'));
    await client.query('insert into shelfgate.migrations (name) values ($1)', [name]);
  }
  await upgradeStoredMappings(client);
}

/**
 * Applies all pending migrations or none, and installs the triggers whose generated text has changed. The lock
 * belongs to the transaction, so it holds through a pooler too.
 */
export function migrate(client: CommandClient): Promise<Migrated> {
  return inTransaction(client, async () => {
    await assertSupported(client);
    await client.query("select pg_advisory_xact_lock(hashtext('shelfgate.migrations'))");
    const applied = await pendingMigrations(client);
    if (applied.length > 0) await applyPending(client, applied);
    return { applied, cautions: await refreshTriggers(client) };
  });
}
