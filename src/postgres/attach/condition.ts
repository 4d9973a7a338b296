import type { QueryConfig } from 'pg';
import type { Expression } from '../catalog/mapping.ts';
import type { CommandClient } from '../command-client.ts';
import { sqlState } from '../connections.ts';
import { onlyRow } from '../statement.ts';
import type { Columns } from './columns.ts';
import { refusal, type Table } from './table.ts';

/** Under these settings Postgres prints an expression so that every session reads it the same way. */
export const portablePrinting = `set local search_path = pg_catalog, pg_temp; set local datestyle = iso;
  set local intervalstyle = postgres; set local extra_float_digits = 1`;

const rule = 'It must depend on nothing but the row itself';

/** In a literal of a date or time type, Postgres replaces these words as it reads them. */
const relativeTimes = /(?<![a-z_])(now|today|tomorrow|yesterday)(?![a-z_])/gi;

const reasons: Record<string, string> = {
  '42P17': `is not immutable. ${rule}: with now() or a setting in it, a product could appear while nothing is written`,
  '0A000': `reads other rows or a system column. ${rule}`,
};

interface Probe {
  predicate: string;
  columns: string[];
  routines: string[];
}

/**
 * Has Postgres judge a visibility condition as the predicate of an index on an empty copy of the table,
 * which is rolled back. `predicate` is the condition as it prints for an index.
 */
export async function readCondition(
  client: CommandClient,
  table: Table,
  columns: Columns,
  written: string,
): Promise<{ condition: Expression; predicate: string }> {
  await client.query(`savepoint probe; create table shelfgate.t (like ${table.name})`);
  // The extended protocol takes one statement only, so nothing can ride along after a semicolon.
  const index = {
    text: `create index probe on shelfgate.t ((1)) where (${written}\n)`,
    queryMode: 'extended',
  };
  await client.query(index as QueryConfig).catch((error: Error) => {
    const state = sqlState(error);
    throw state
      ? refusal(`--where ${reasons[state] ?? `is not a condition on a row: ${error.message}`}.`)
      : error;
  });
  await client.query(portablePrinting);
  // Nothing that Postgres ships is listed as a dependency.
  const probed = await client.query<Probe>(
    `with used as (select * from pg_depend where classid = 'pg_class'::regclass and objid = 'shelfgate.probe'::regclass)
    select pg_get_expr(indpred, indrelid) as predicate,
      array(select attname::text from pg_attribute where attrelid = indrelid
        and attnum in (select refobjsubid from used where refobjid = indrelid) order by attnum) as columns,
      array(select pg_describe_object(refclassid, refobjid, 0) from used
        where refobjid <> indrelid and refclassid not in ('pg_type'::regclass, 'pg_collation'::regclass)) as routines
    from pg_index where indexrelid = 'shelfgate.probe'::regclass`,
  );
  const { predicate, routines, columns: used } = onlyRow(probed.rows);
  if (routines.length > 0) {
    throw refusal(
      `--where uses ${routines.join(', ')}, which could be redefined or read other tables unseen. Use only Postgres's own functions and operators.`,
    );
  }

  const moments = (text: string) => text.replaceAll(/--.*/g, '').match(relativeTimes)?.length ?? 0;
  if (moments(written) > moments(predicate)) {
    throw refusal(
      `--where names a time such as 'now' or 'today', which Postgres would fix at this moment. ${rule}.`,
    );
  }

  // With two relations in a query, Postgres prints each column with its table.
  await client.query(
    `create view shelfgate.qualified as select from shelfgate.t, (select) other where ${predicate}`,
  );
  const view = await client.query<{ text: string }>(
    "select pg_get_viewdef('shelfgate.qualified'::regclass) as text",
  );
  const sql = onlyRow(view.rows).text.replace(/^.*? WHERE (.*);$/s, '$1');
  await client.query('rollback to savepoint probe');
  return {
    condition: { sql, type: 'boolean', columns: used.map((name) => columns.forCondition(name)) },
    predicate,
  };
}
