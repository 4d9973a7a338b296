import type { QueryConfig } from 'pg';
import { quoted } from '../../domain/errors.ts';
import type { Expression } from '../catalog/mapping.ts';
import type { CommandClient } from '../command-client.ts';
import { sqlState } from '../connections.ts';
import { onlyRow } from '../statement.ts';
import type { DescribedColumn } from '../watch/fit.ts';
import type { Columns, Role } from './columns.ts';

/** Under these settings Postgres prints an expression so that every session reads it the same way. */
export const portablePrinting = `set local search_path = pg_catalog, pg_temp; set local datestyle = iso;
  set local intervalstyle = postgres; set local extra_float_digits = 1`;

const rule = 'It must depend on nothing but the row itself';

/** In a literal of a date or time type, Postgres replaces these words as it reads them. */
const relativeTimes = /(?<![a-z_])(now|today|tomorrow|yesterday)(?![a-z_])/gi;

const reasons: Record<string, string> = {
  '42P17': `is not immutable. ${rule}: with now() or a setting in it, a product could change while nothing is written`,
  '0A000': `reads other rows or a system column. ${rule}`,
};

interface Probe {
  predicate: string;
  columns: string[];
  routines: string[];
  view: string;
  results: DescribedColumn[];
}

/** With two relations in a query, Postgres prints each column with its table. */
const twoRelations = 'from shelfgate.t, (select) other';

/**
 * Has Postgres judge SQL within the predicate of an index on an empty copy of the table, and print it within a
 * view. Both are rolled back.
 */
async function probe(
  client: CommandClient,
  columns: Columns,
  written: string,
  uses: { predicate: string; query: string },
): Promise<Probe> {
  const refusal = (problem: string) => columns.refusal(`the SQL ${quoted(written)} ${problem}`);
  await client.query(`savepoint probe; create table shelfgate.t (like ${columns.table.name})`);
  for (const text of [
    `create index probe on shelfgate.t ((1)) where ${uses.predicate}`,
    `create view shelfgate.qualified as ${uses.query}`,
  ]) {
    // The extended protocol takes one statement only, so nothing can ride along after a semicolon.
    await client.query({ text, queryMode: 'extended' } as QueryConfig).catch((error: Error) => {
      const state = sqlState(error);
      throw state ? refusal(reasons[state] ?? `does not work on a row: ${error.message}`) : error;
    });
  }
  await client.query(portablePrinting);
  // Nothing that Postgres ships is listed as a dependency.
  const { rows } = await client.query<Probe>(
    `with used as (select * from pg_depend where classid = 'pg_class'::regclass and objid = 'shelfgate.probe'::regclass)
    select pg_get_expr(indpred, indrelid) as predicate, pg_get_viewdef(view) as view, shelfgate.describe_columns(view) as results,
      array(select attname::text from pg_attribute where attrelid = indrelid
        and attnum in (select refobjsubid from used where refobjid = indrelid) order by attnum) as columns,
      array(select pg_describe_object(refclassid, refobjid, 0) from used
        where refobjid <> indrelid and refclassid not in ('pg_type'::regclass, 'pg_collation'::regclass)) as routines
    from pg_index, cast('shelfgate.qualified' as regclass) view where indexrelid = 'shelfgate.probe'::regclass`,
  );
  await client.query('rollback to savepoint probe; release savepoint probe');
  const found = onlyRow(rows);
  if (found.routines.length > 0) {
    throw refusal(
      `uses ${found.routines.join(', ')}, which could be redefined or read other tables unseen. Use only Postgres's own functions and operators`,
    );
  }
  const moments = (text: string) => text.replaceAll(/--.*/g, '').match(relativeTimes)?.length ?? 0;
  if (moments(written) > moments(found.predicate)) {
    throw refusal(`names a time such as 'now' or 'today', which Postgres would fix at this moment. ${rule}`);
  }
  return found;
}

/** `predicate` is the condition as it prints for an index. */
export async function readCondition(
  client: CommandClient,
  columns: Columns,
  written: string,
): Promise<{ condition: Expression; predicate: string }> {
  const enclosed = `(${written}\n)`;
  const found = await probe(client, columns, written, {
    predicate: enclosed,
    query: `select ${twoRelations} where ${enclosed}`,
  });
  const sql = found.view.replace(/^.*? WHERE (.*);$/s, '$1');
  return {
    condition: { sql, type: 'boolean', columns: found.columns.map((name) => columns.forExpression(name)) },
    predicate: found.predicate,
  };
}

export async function readExpression(
  client: CommandClient,
  columns: Columns,
  role: Role,
  written: string,
): Promise<Expression> {
  const enclosed = `(${written}\n)`;
  const found = await probe(client, columns, written, {
    predicate: `num_nulls(${enclosed}) = 0`,
    query: `select ${enclosed} as sg_value ${twoRelations}`,
  });
  const [result, ...others] = found.results;
  const sql = /^\s*SELECT\s+(.*) AS sg_value\s+FROM shelfgate\.t,[^']*$/s.exec(found.view)?.[1];
  if (!result || !sql || others.length > 0)
    throw columns.refusal(`the SQL ${quoted(written)} is not one value`);
  columns.assertType(role, { ...result, name: written });
  return {
    sql: `(${sql})`,
    type: result.type,
    columns: found.columns.map((name) => columns.forExpression(name)),
  };
}
