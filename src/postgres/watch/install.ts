import { hash } from 'node:crypto';
import pg from 'pg';
import { type Mapping, tableLabel } from '../catalog/mapping.ts';
import { sourceOf } from '../catalog/source.ts';
import type { CommandClient } from '../command-client.ts';
import { sqlState } from '../connections.ts';
import { lockAttachedTables, lockGently, lockSql } from './locks.ts';
import {
  directoryLoggers,
  dropTriggersSql,
  type Logger,
  sourceLoggers,
  type TableShape,
  triggerScript,
} from './triggers.ts';

const literal = pg.escapeLiteral;

function loggersOf(id: number, mapping: Mapping | null): Logger[] {
  return id === 0 ? directoryLoggers : sourceLoggers(sourceOf(id, mapping));
}

const plainTable: TableShape = { needsRowTriggers: false };

/** Names the generated text, whatever shape the tables have. */
export function scriptHash(id: number, mapping: Mapping | null): string {
  const scripts = loggersOf(id, mapping).map((logger) => triggerScript(id, '', logger, plainTable));
  return hash('sha256', scripts.join(), 'base64url');
}

async function shapeOf(client: CommandClient, { table }: Logger): Promise<TableShape> {
  const { rows } = await client.query<TableShape>(
    `select c.relkind = 'p' or exists (select from pg_catalog.pg_inherits where inhrelid = c.oid) as "needsRowTriggers",
      case when c.relkind = 'p' then c.relowner::regrole::text end as "partitionsOwner"
    from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    where n.nspname = $1 and c.relname = $2`,
    [table.schema, table.name],
  );
  return rows[0] ?? plainTable;
}

/**
 * The SQL that replaces a source's triggers. Until `triggers` has run too, its tables are known but unwatched,
 * and so served uncached.
 */
export async function installSql(
  client: CommandClient,
  id: number,
  mapping: Mapping | null,
): Promise<{ registration: string; triggers: string }> {
  const registration = [
    dropTriggersSql(id),
    `update shelfgate.sources set script_hash = '${scriptHash(id, mapping)}' where id = ${id};`,
  ];
  const triggers: string[] = [];
  for (const [number, logger] of loggersOf(id, mapping).entries()) {
    const name = `log_source_${id}${number > 0 ? `_${number}` : ''}`;
    const { schema, name: table } = logger.table;
    registration.push(
      `insert into shelfgate.watched_tables values (${id}, ${literal(schema)}, ${literal(table)}, '${name}');`,
    );
    triggers.push(triggerScript(id, name, logger, await shapeOf(client, logger)));
  }
  return { registration: registration.join('\n'), triggers: triggers.join('\n') };
}

const refreshPatienceMs = 10_000;

/**
 * Installs, within the caller's transaction, the triggers whose generated text has changed, and any that the
 * built-in tables have lost. Gives a sentence for each attached source that had to be left without.
 */
export async function refreshTriggers(client: CommandClient): Promise<string[]> {
  const { rows } = await client.query<{
    id: number;
    mapping: Mapping | null;
    hash: string | null;
    isWatched: boolean;
  }>(
    `select id, mapping, script_hash as hash, shelfgate.table_state(id, '') not like '!%' as "isWatched"
    from shelfgate.sources order by id`,
  );
  const failures: string[] = [];
  for (const { id, mapping, hash, isWatched } of rows) {
    if (hash === scriptHash(id, mapping) && (mapping || isWatched)) continue;
    if (mapping && !(await lockGently(client, await lockSql(client, [{ id }]), refreshPatienceMs))) {
      throw new Error(
        `The tables attached with ${tableLabel(mapping.products.table)} stayed locked. Try again.`,
      );
    }
    if (mapping) await lockAttachedTables(client);
    const { registration, triggers } = await installSql(client, id, mapping);
    await client.query(`set local standard_conforming_strings = on; ${registration} savepoint triggers`);
    await client.query(triggers).catch(async (error: Error) => {
      if (!mapping || !sqlState(error)?.startsWith('42')) throw error;
      await client.query('rollback to savepoint triggers');
      const table = tableLabel(mapping.products.table);
      failures.push(`${table} is served uncached until its owner attaches it again: ${error.message}.`);
    });
  }
  return failures;
}
