import { quoted } from '../../domain/errors.ts';
import { type Column, cell, columnOf, type Mapping } from '../catalog/mapping.ts';
import { asText, isUsableKey } from '../catalog/values.ts';
import type { CommandClient } from '../command-client.ts';
import { refusal, type Table } from './table.ts';

/** The columns that must tell one product from another. */
export function identityOf({ products: { tenant, fields } }: Mapping): Column[] {
  return [tenant, columnOf(fields.key)].filter((column) => column !== undefined);
}

async function hasUniqueIndex(client: CommandClient, table: Table, mapping: Mapping, predicate?: string) {
  const { rows } = await client.query(
    `select from pg_index i where indrelid = $1 and indisunique and indisvalid and indexprs is null
      and (indpred is null or pg_get_expr(indpred, indrelid) in ($3, format('(%I IS NOT NULL)', $4::text)))
      and array(select attname::text from pg_attribute
        where attrelid = indrelid and attnum = any (indkey[0:indnkeyatts - 1])) <@ $2`,
    [table.oid, identityOf(mapping).map(({ name }) => name), predicate, identityOf(mapping).at(-1)?.name],
  );
  return rows.length > 0;
}

/**
 * Refuses a key that could name two products, and gives a caution where only the data can show that it does
 * not: a unique index on a partitioned table has to include the columns that it is partitioned by.
 */
export async function checkUniqueness(
  client: CommandClient,
  table: Table,
  mapping: Mapping,
  predicate: string | undefined,
): Promise<string | undefined> {
  if (await hasUniqueIndex(client, table, mapping, predicate)) return undefined;
  const identity = identityOf(mapping);
  const noIndex = `No unique index covers just ${identity.map(({ name }) => quoted(name)).join(' and ')}`;
  if (!table.isPartitioned) {
    throw refusal(`${noIndex}, so one key could name two products. Create one, or map another key.`);
  }
  const texts = identity.map(cell).map(asText);
  const { where, fields } = mapping.products;
  const { rows } = await client.query<{ key: string }>(
    `select ${texts.at(-1)} as key from ${table.name} t
    where ${fields.key && isUsableKey(fields.key)} and (${where?.sql ?? 'true'}) and num_nulls(${texts}) = 0
    group by ${texts} having count(*) > 1 limit 1`,
  );
  if (rows[0]) throw refusal(`The key is not unique: ${quoted(rows[0].key)} names more than one row.`);
  if (mapping.writable) throw refusal(`${noIndex}, so with --writable one change could reach two products.`);
  return `${noIndex}. The keys are unique now, and the table's writers must keep them so.`;
}
