import type { Query } from '../connections.ts';
import type { Bind } from '../statement.ts';
import { productColumns, variantColumns } from './columns.ts';
import { ofTenant, type Patches, probe, productPatches, statementOver, variantPatches } from './patches.ts';

const tables = {
  products: { columns: productColumns(), key: 'p.key', from: '' },
  variants: { columns: variantColumns(), key: 'v.key', from: `cross join ${variantPatches}` },
};

type Table = keyof typeof tables;

/** The FROM and WHERE clauses for the rows `n` that `p` would add or change, each beside its stored row `t`. */
function changedRows(table: Table, products: string): string {
  const { columns, key, from } = tables[table];
  const row = (alias: string) => `(${Object.keys(columns).map((name) => `${alias}.${name}`)})`;
  const values = Object.entries(columns).map(([name, value]) => `${value} as ${name}`);
  return `from ${products} ${from} left join ${probe(table, 'key', key)} t on true
    cross join lateral (select ${key} as key, ${values.join(', ')} offset 0) n
    where t.key is null or ${row('n')} is distinct from ${row('t')}`;
}

/** Being sorted, the rows are all worked out before the table grows under the probes. */
function upsertSql(table: Table, products: string): string {
  const names = Object.keys(tables[table].columns);
  return `insert into shelfgate.${table} (tenant_id, key, ${names})
    select $1, n.* ${changedRows(table, products)} order by n.key
    on conflict (tenant_id, key) do update set ${names.map((name) => `${name} = excluded.${name}`)}`;
}

/** A SELECT of `key`, `patch` and `is_new` for the patches that would change anything. `$1` is the tenant's id. */
export function effectivePatches(patches: Patches): Patches {
  const variantCount = `(select count(*) from shelfgate.variants where ${ofTenant} and product_key = p.key)`;
  return (
    bind,
  ) => `select p.key, p.patch, t.key is null as is_new ${changedRows('products', productPatches(patches, bind))}
    or p.patch ? 'variants' and (jsonb_array_length(p.patch -> 'variants') <> ${variantCount}
      or exists (select ${changedRows('variants', '(select) one')}))`;
}

/** Removes the variants that their products no longer list. One that another product lists is left, to be moved. */
export async function removeUnlistedVariants(query: Query, tenantId: string, all: Patches): Promise<void> {
  const sql = (bind: Bind) => `delete from shelfgate.variants where ${ofTenant} and key = any (array(
    select t.key from ${productPatches(all, bind)}, ${probe('variants', 'product_key', 'p.key')} t
    where p.patch ? 'variants' and not (
      select coalesce(jsonb_object_agg(v.key, true), '{}') from ${productPatches(all, bind)}, ${variantPatches}
    ) ? t.key))`;
  await query(statementOver(tenantId, all, sql));
}

/**
 * Stores patches that are locked and have no key problems, after `removeUnlistedVariants`. They may come in
 * several slices of one transaction. Rows that would stay as they are are not written.
 */
export async function storePatches(query: Query, tenantId: string, slice: Patches): Promise<void> {
  for (const table of ['products', 'variants'] as const) {
    await query(statementOver(tenantId, slice, (bind) => upsertSql(table, productPatches(slice, bind))));
  }
}
