import type { FlatTable } from '../catalog/flat.ts';
import { type Column, cell, over } from '../catalog/mapping.ts';
import { sortNameSql, wordsSql } from '../catalog/search.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { asKey, valueSql } from '../catalog/values.ts';
import type { CommandClient } from '../command-client.ts';
import type { Table } from './table.ts';
import { identityOf } from './uniqueness.ts';

/** An index on such a column does not serve its values as text. */
const isCast = (column: Column) => ['character', 'citext'].includes(column.type);

/** SQL for the indexes that lookups and listings could use. Nothing runs it but the table's owner. */
export async function suggestIndexes(
  client: CommandClient,
  table: Table,
  { columns, names }: FlatTable,
  { source, digits }: Tenant,
): Promise<string[]> {
  const identity = identityOf(source.mapping);
  const stored = (column: Column | undefined) => column && cell(column);
  const leading = await client.query<{ name: string }>(
    `select attname as name from pg_index join pg_attribute on attrelid = indrelid and attnum = indkey[0]
    where indrelid = $1 and indisvalid and indpred is null`,
    [table.oid],
  );
  // Postgres cannot index an enum's text.
  const lacksIndex = (column: Column | undefined) =>
    column &&
    column.type !== 'enum' &&
    (isCast(column) || !leading.rows.some(({ name }) => name === column.name));
  const nameTypes = [columns.name, ...Object.values(names)].map((column) => column?.type);
  const canIndexNames = columns.name && !nameTypes.includes('enum');

  const btree = (...expressions: string[]) => {
    const keys = identity
      .map(cell)
      .map(asKey)
      .toSpliced(-1, 0, ...expressions);
    return `(${keys.map((key) => `(${key})`).join(', ')})`;
  };
  const wanted: [unknown, string, string][] = [
    [identity.some(isCast), 'lookups by key', btree()],
    [lacksIndex(columns.slug), 'lookups by slug', btree(valueSql('label', stored(columns.slug)))],
    [lacksIndex(columns.category), 'category filters', btree(valueSql('label', stored(columns.category)))],
    [
      columns.price,
      'price order and filters',
      btree(valueSql('money', stored(columns.price), source.shift(digits))),
    ],
    [lacksIndex(columns.createdAt), 'newest first', btree(stored(columns.createdAt)?.sql ?? '')],
    [canIndexNames, 'name order', btree(sortNameSql(source))],
    [canIndexNames, 'search', `using gin (${wordsSql(source)})`],
  ];
  const create = `create index${table.isPartitioned ? '' : ' concurrently'} on ${table.name}`;
  const statements = wanted
    .filter(([isWanted]) => isWanted)
    .map(([, use, keys]) => `${create} ${over('', keys)}; -- ${use}`);
  if (canIndexNames) {
    const reason = "the next two run Shelfgate's text functions as whoever writes the table";
    statements.splice(-2, 0, `grant usage on schema shelfgate to public; -- ${reason}`);
  }
  return statements;
}
