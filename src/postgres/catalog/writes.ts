import pg from 'pg';
import type { Product } from '../../domain/product.ts';
import { type Query, sqlState } from '../connections.ts';
import { type Bind, statementFor } from '../statement.ts';
import { productJson, type StoredProduct, toProduct } from './aggregate.ts';
import { columnOf, tableSql } from './mapping.ts';
import { fieldSql } from './path.ts';
import type { Tenant } from './tenant.ts';

// Every write locks its rows in key order, so two writes over the same rows cannot deadlock.

export interface PriceChange {
  readonly key: string;
  readonly minor: string;
  readonly expectedMinor: string | null;
}

export type PriceOutcome =
  | { readonly problem: 'NOT_FOUND'; readonly product: null }
  | { readonly problem: 'PRICE_CHANGED' | 'PRICE_NOT_STORABLE' | null; readonly product: Product };

/** Whether an attached table's own rules rejected a write: a constraint, or a trigger that raised an exception. */
export function breaksTableRule(error: unknown): boolean {
  return /^(23|P0001)/.test(sqlState(error) ?? '');
}

/**
 * Applies every change, or none if any has a problem, in one statement. Gives each change's outcome in
 * order, with the product as it stands afterwards. Keys must be canonical and distinct.
 *
 * Prices are compared with the locked row, which is the latest: the update's own view of the table may
 * be from before the lock was granted. The joins are full joins because those are never planned as
 * nested loops, which would be quadratic here.
 */
export async function updatePrices(
  query: Query,
  tenant: Tenant,
  changes: readonly PriceChange[],
  dryRun: boolean,
): Promise<PriceOutcome[]> {
  const { source } = tenant;
  const { key, keyType, products, mapping } = source;
  const price = source.root.sourcesOf('price').find(({ tablePlace }) => tablePlace === source.root);
  const column = columnOf(price?.rows.fields.amount);
  if (!price || !column) throw new Error('A writable mapping has no price column.');
  const shift = source.shift(tenant.digits);
  const table = tableSql(mapping.products.table);
  const stored = (minor: string) => `(${minor} * 1e-${shift})`;
  const fits = source.isBuiltIn
    ? 'true'
    : `shelfgate.column_holds(${[table, column.name].map(pg.escapeLiteral)}, ${stored('wanted.minor')})`;
  const sql = (bind: Bind) => {
    const keys = bind(
      changes.map((change) => change.key),
      `${keyType}[]`,
    );
    const minors = bind(
      changes.map((change) => change.minor),
      'bigint[]',
    );
    const expected = bind(
      changes.map((change) => change.expectedMinor),
      'bigint[]',
    );
    const product = productJson(tenant, bind);
    return `with locked as (
        select $1::text, ${key} as key, ${fieldSql(price, 'amount', shift)} as minor, ${product} as product
        ${products.from(`${key} = any (${keys})`)} order by ${key} for no key update of t
      ), checked as materialized (
        select wanted.*, locked.product, locked.minor is distinct from wanted.minor as differs, case
          when locked.key is null then 'NOT_FOUND'
          when wanted.expected is not null and wanted.expected is distinct from locked.minor then 'PRICE_CHANGED'
          when not (${fits}) then 'PRICE_NOT_STORABLE' end as problem
        from unnest(${keys}, ${minors}, ${expected}) with ordinality as wanted (key, minor, expected, place)
        full join locked on locked.key = wanted.key
      ), updated as (
        update ${table} t set ${pg.escapeIdentifier(column.name)} = ${stored('checked.minor')} from checked
        where ${products.from(`${key} = checked.key`).replace(/^.*? where /s, '')} and checked.differs
          and not ${bind(dryRun, 'boolean')} and not exists (select from checked where problem is not null)
        returning checked.place, ${product} as product
      )
      select problem, coalesce(updated.product, checked.product) as product
      from checked full join updated using (place) order by place`;
  };
  const rows = await query<{ problem: PriceOutcome['problem']; product: StoredProduct | null }>({
    ...statementFor(tenant.id, sql),
    prepare: true,
  });
  return rows.map(
    ({ problem, product }) => ({ problem, product: product && toProduct(product) }) as PriceOutcome,
  );
}

const patchColumns = {
  name: 'text',
  slug: 'text',
  description: 'text',
  image_url: 'text',
  category: 'text',
  in_stock: 'boolean',
  price_minor: 'bigint',
};
const translationColumns = ['names', 'descriptions'] as const;

/** A column that is undefined stays as it is. In the translations, null removes a locale's text. */
export type ProductPatch = Partial<Record<keyof typeof patchColumns, string | boolean | null>> &
  Record<(typeof translationColumns)[number], Record<string, string | null>>;

const plainColumns = Object.entries(patchColumns);
const upsertSql = `insert into shelfgate.products as t
    (tenant_id, key, ${[...Object.keys(patchColumns), ...translationColumns].join(', ')})
  select $1, key, ${plainColumns.map(([column, type]) => `(value ->> '${column}')::${type}`).join(', ')},
    ${translationColumns.map((column) => `jsonb_strip_nulls(value -> '${column}')`).join(', ')}
  from jsonb_each($2::jsonb) order by key collate "C"
  on conflict (tenant_id, key) do update set
    ${plainColumns.map(([column]) => `${column} = case when $2 -> t.key ? '${column}' then excluded.${column} else t.${column} end`).join(', ')},
    ${translationColumns.map((column) => `${column} = jsonb_strip_nulls(t.${column} || ($2 -> t.key -> '${column}'))`).join(', ')}`;

export async function upsertRows(
  query: Query,
  tenant: Tenant,
  patches: ReadonlyMap<string, ProductPatch>,
): Promise<Product[]> {
  const statement = statementFor(
    tenant.id,
    (bind) =>
      `${upsertSql.replaceAll('$2', bind(JSON.stringify(Object.fromEntries(patches)), 'jsonb').replace('$', '$$'))} returning ${productJson(tenant, bind)} as product`,
  );
  const rows = await query<{ product: StoredProduct }>({ ...statement, prepare: true });
  return rows.map((row) => toProduct(row.product));
}

/** Gives the keys that existed. */
export async function deleteRows(query: Query, tenantId: string, keys: readonly string[]): Promise<string[]> {
  const rows = await query<{ key: string }>({
    text: `delete from shelfgate.products where tenant_id = $1 and key = any (array(
        select key from shelfgate.products where tenant_id = $1 and key = any ($2) order by key for update))
      returning key`,
    values: [tenantId, keys],
  });
  return rows.map((row) => row.key);
}
