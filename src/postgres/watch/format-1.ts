import { type FlatTable, flatRows } from '../catalog/flat.ts';
import type { Column, Mapping } from '../catalog/mapping.ts';
import type { CommandClient } from '../command-client.ts';
import { onlyRow } from '../statement.ts';
import type { DescribedColumn } from './fit.ts';

/** A mapping as release 0.1.0 stored it: one table, by its quoted name. */
interface StoredMapping
  extends Pick<Mapping, 'priceUnit' | 'writable'>,
    Pick<FlatTable, 'columns' | 'names' | 'descriptions'> {
  readonly table: string;
  readonly tenant: { readonly id: string } | { readonly column: Column };
  readonly condition?: { readonly sql: string; readonly columns: readonly Column[] };
}

const compared = ['key', 'slug', 'category'];

function each<Columns extends object>(columns: Columns, isCompared: (field: string) => boolean): Columns {
  const entries = Object.entries(columns).map(([field, { name, type }]: [string, Column]) => [
    field,
    { name, type, ...(isCompared(field) && { isCompared: true }) },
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
    const products = flatRows({
      table,
      ...('column' in old.tenant && each({ tenant: old.tenant.column }, () => true)),
      ...(old.condition && {
        where: { sql: old.condition.sql, type: 'boolean', columns: old.condition.columns.map(inCondition) },
      }),
      columns: each(old.columns, (field) => compared.includes(field)),
      names: each(old.names, () => false),
      descriptions: each(old.descriptions, () => false),
    });
    const { priceUnit, writable } = old;
    const mapping: Mapping = {
      products,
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
