import { setTimeout as sleep } from 'node:timers/promises';
import type { CommandClient } from '../command-client.ts';
import { longestLockWaitMs, sqlState } from '../connections.ts';

/**
 * Runs a LOCK statement for a shop's tables, within the caller's transaction. It never holds some of them for
 * long while it waits for others: it lets go of all and starts again. Gives false when the time is up.
 */
export async function lockGently(
  client: CommandClient,
  statement: string,
  timeoutMs: number,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  for (let leftMs = timeoutMs; leftMs > 0; leftMs = deadline - performance.now()) {
    const attemptMs = Math.ceil(Math.min(leftMs, longestLockWaitMs));
    await client.query(`savepoint locks; set local statement_timeout = ${attemptMs}`);
    try {
      await client.query(`${statement} set local statement_timeout = 0; release savepoint locks`);
      return true;
    } catch (error) {
      if (!['57014', '55P03', '40P01'].includes(sqlState(error) ?? '')) throw error;
      await client.query('rollback to savepoint locks; release savepoint locks');
      // Those who queued behind this attempt get their turn.
      await sleep(20);
    }
  }
  return false;
}

/** The statement that locks the tables that now have the sources' triggers, and `more`, as dropping those does. */
export async function lockSql(
  client: CommandClient,
  droppedSources: readonly { readonly id: number }[],
  more: readonly string[] = [],
): Promise<string> {
  const { rows } = await client.query<{ name: string }>(
    `select distinct (pg_identify_object('pg_class'::regclass, tgrelid, 0)).identity as name from pg_catalog.pg_trigger
    where tgparentid = 0 and has_table_privilege(tgrelid, 'update, delete, truncate') and tgfoid in (
      select to_regproc('shelfgate.' || logger) from shelfgate.watched_tables where source_id = any ($1)) order by 1`,
    [droppedSources.map(({ id }) => id)],
  );
  const names = [...new Set([...more, ...rows.map(({ name }) => name)])];
  if (names.length === 0) return '';
  return `lock table ${names.join(', ')} in ${rows.length > 0 ? 'access exclusive' : 'share row exclusive'} mode;`;
}

/** Locks every attached table before `migrate` replaces triggers, which would take them one by one. */
export async function lockAttachedTables(client: CommandClient): Promise<void> {
  const { rows } = await client.query<{ name: string }>(`select distinct tgrelid::regclass::text as name
    from pg_catalog.pg_trigger join pg_catalog.pg_proc p on p.oid = tgfoid join pg_catalog.pg_class c on c.oid = tgrelid
    where p.pronamespace = to_regnamespace('shelfgate') and c.relnamespace <> p.pronamespace and tgparentid = 0
      and has_schema_privilege(c.relnamespace, 'usage') and has_table_privilege(tgrelid, 'update, delete, truncate')`);
  if (rows.length === 0 || (await lockGently(client, `lock table ${rows.map(({ name }) => name)};`, 60_000)))
    return;
  throw new Error(
    'Another transaction held a lock on an attached table for a minute, and nothing was changed.',
  );
}
