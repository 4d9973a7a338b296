import { identityOf, type Rows, type TableName } from '../catalog/mapping.ts';
import type { CommandClient } from '../command-client.ts';

/** Whether an index keeps the rows' keys unique. `predicate` is their condition as it prints for an index. */
export async function uniquenessOf(
  client: CommandClient,
  table: TableName,
  rows: Rows,
  predicate: string | undefined,
): Promise<{ isUnique: boolean; isPartitioned: boolean }> {
  const names = identityOf(rows).map(({ name }) => name);
  const found = await client.query(
    `select c.relkind = 'p' as "isPartitioned", exists (
      select from pg_catalog.pg_index where indrelid = c.oid and indisunique and indisvalid and indexprs is null
        and (indpred is null or pg_get_expr(indpred, indrelid) in ($4, format('(%I IS NOT NULL)', $5::text)))
        and array(select attname::text from pg_catalog.pg_attribute
          where attrelid = indrelid and attnum = any (indkey[0:indnkeyatts - 1])) <@ $3) as "isUnique"
    from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    where n.nspname = $1 and c.relname = $2`,
    [table.schema, table.name, names, predicate, names.at(-1)],
  );
  return found.rows[0] ?? { isUnique: false, isPartitioned: false };
}
