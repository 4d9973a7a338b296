import { type FlatColumns, flatParts } from '../catalog/flat.ts';
import { type Column, cell, constant, type Mapping, over } from '../catalog/mapping.ts';
import type { CommandClient } from '../command-client.ts';
import { onlyRow } from '../statement.ts';
import type { DescribedColumn } from './fit.ts';
import { uniquenessOf } from './uniqueness.ts';

/** A mapping as release 0.1.0 stored it: one table, by its quoted name. */
interface StoredMapping extends Pick<Mapping, 'priceUnit' | 'writable'>, FlatColumns<Column> {
  readonly table: string;
  readonly tenant: { readonly id: string } | { readonly column: Column };
  readonly condition?: { readonly sql: string; readonly columns: readonly Column[] };
}

const compared = ['key', 'slug', 'category'];

const plain = ({ name, type }: Column): Column => ({ name, type });

function cells(columns: Readonly<Record<string, Column>>, comparedFields: string[] = []) {
  const entries = Object.entries(columns).map(([field, column]) => [
    field,
    cell({ ...plain(column), ...(comparedFields.includes(field) && { isCompared: true }) }),
  ]);
  return Object.fromEntries(entries);
}

/** Rewrites such mappings in today's form. The types that they recorded stand, so a table that has moved shows. */
export async function upgradeStoredMappings(client: CommandClient): Promise<void> {
  const { rows } = await client.query<{ id: number; mapping: StoredMapping }>(
    "select id, mapping from shelfgate.sources where mapping ? 'table'",
  );
  for (const { id, mapping: old } of rows) {
    const found = await client.query<{ schema: string; name: string; columns: DescribedColumn[] }>(
      `select parts[1] as schema, parts[2] as name, shelfgate.describe_columns(c.oid) as columns
      from parse_ident($1) parts left join pg_catalog.pg_namespace n on n.nspname = parts[1]
        left join pg_catalog.pg_class c on c.relnamespace = n.oid and c.relname = parts[2]`,
      [old.table],
    );
    const { columns: described, ...table } = onlyRow(found.rows);
    const inCondition = ({ name, type }: Column): Column => {
      const { declaredType, labels } = described.find((column) => column.name === name) ?? {};
      return { name, type, ...(declaredType && labels && { enumeration: { name: declaredType, labels } }) };
    };
    const flat = {
      columns: cells(old.columns, compared),
      names: cells(old.names),
      descriptions: cells(old.descriptions),
    };
    const products: Mapping['products'] = {
      part: 'product',
      table,
      ...('column' in old.tenant && { tenant: { ...plain(old.tenant.column), isCompared: true } }),
      ...(old.condition && {
        where: { sql: old.condition.sql, type: 'boolean', columns: old.condition.columns.map(inCondition) },
      }),
      ...flatParts(flat, constant),
    };
    const predicate = old.condition && over('', old.condition.sql);
    const { isUnique, isPartitioned } = await uniquenessOf(client, table, products, predicate);
    const { priceUnit, writable } = old;
    const mapping: Mapping = {
      products: isPartitioned && !isUnique ? { ...products, mayRepeatKeys: true } : products,
      ...('id' in old.tenant && { tenantId: old.tenant.id }),
      priceUnit,
      writable,
    };
    await client.query('update shelfgate.sources set mapping = $2 where id = $1', [
      id,
      JSON.stringify(mapping),
    ]);
  }
}
