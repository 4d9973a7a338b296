import { quoted } from '../../domain/errors.ts';
import { cell, identityOf, type Rows, tableLabel, tableSql } from '../catalog/mapping.ts';
import { asText, isUsableKey } from '../catalog/values.ts';
import type { CommandClient } from '../command-client.ts';
import { uniquenessOf } from '../watch/uniqueness.ts';
import { refusal } from './table.ts';

/**
 * Refuses a key that could name two products or variants. True where only the data can show that it does not: a
 * unique index on a partitioned table has to include the columns that it is partitioned by.
 */
export async function mayRepeatKeys(
  client: CommandClient,
  rows: Rows,
  predicate: string | undefined,
  isWritable: boolean,
): Promise<boolean> {
  const { table, part, where, fields } = rows;
  if (!table || !part || !fields.key) return false;
  const { isUnique, isPartitioned } = await uniquenessOf(client, table, rows, predicate);
  if (isUnique) return false;
  const identity = identityOf(rows);
  const names = identity.map(({ name }) => quoted(name)).join(' and ');
  const noIndex = `No unique index covers just ${names} of ${tableLabel(table)}`;
  if (!isPartitioned) {
    throw refusal(`${noIndex}, so one key could name two ${part}s. Create one, or map another key.`);
  }
  const texts = identity.map(cell).map(asText);
  const repeated = await client.query<{ key: string }>(
    `select ${texts.at(-1)} as key from ${tableSql(table)} t
    where ${isUsableKey(fields.key)} and (${where?.sql ?? 'true'}) and num_nulls(${texts}) = 0
    group by ${texts} having count(*) > 1 limit 1`,
  );
  const key = repeated.rows[0]?.key;
  if (key)
    throw refusal(`The key is not unique: ${quoted(key)} names more than one row of ${tableLabel(table)}.`);
  if (isWritable) throw refusal(`${noIndex}, so if it were writable one change could reach two products.`);
  return true;
}
