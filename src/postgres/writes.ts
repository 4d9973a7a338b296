import type { Product } from '../domain/product.ts';
import { type Query, sqlState } from './connections.ts';
import { builtInSource, productJson, type Source, tenantRows } from './source.ts';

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
export function updatePrices(
  query: Query,
  { id, source }: { id: string; source: Source & { priceWrite: object } },
  changes: readonly PriceChange[],
  dryRun: boolean,
): Promise<PriceOutcome[]> {
  const { table, key, keyType, priceWrite } = source;
  return query({
    text: `with locked as (
        select ${key} as key, ${source.priceMinor} as minor, ${productJson(source)} as product from ${table} t
        where ${tenantRows(source)} and ${key} = any ($2::${keyType}[]) order by ${key} for no key update of t
      ), checked as materialized (
        select wanted.*, locked.product, locked.minor is distinct from wanted.minor as differs, case
          when locked.key is null then 'NOT_FOUND'
          when wanted.expected is not null and wanted.expected is distinct from locked.minor then 'PRICE_CHANGED'
          when not (${priceWrite.fits('wanted.minor')}) then 'PRICE_NOT_STORABLE' end as problem
        from unnest($2::${keyType}[], $3::bigint[], $4::bigint[]) with ordinality as wanted (key, minor, expected, place)
        full join locked on locked.key = wanted.key
      ), updated as (
        update ${table} t set ${priceWrite.column} = ${priceWrite.value('checked.minor')} from checked
        where ${tenantRows(source)} and ${key} = checked.key and checked.differs
          and not $5 and not exists (select from checked where problem is not null)
        returning checked.place, ${productJson(source)} as product
      )
      select problem, coalesce(updated.product, checked.product) as product
      from checked full join updated using (place) order by place`,
    values: [
      id,
      changes.map((change) => change.key),
      changes.map((change) => change.minor),
      changes.map((change) => change.expectedMinor),
      dryRun,
    ],
    prepare: true,
  });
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
    ${translationColumns.map((column) => `${column} = jsonb_strip_nulls(t.${column} || ($2 -> t.key -> '${column}'))`).join(', ')}
  returning ${productJson(builtInSource)} as product`;

export async function upsertRows(
  query: Query,
  tenantId: string,
  patches: ReadonlyMap<string, ProductPatch>,
): Promise<Product[]> {
  const values = [tenantId, JSON.stringify(Object.fromEntries(patches))];
  const rows = await query<{ product: Product }>({ text: upsertSql, values, prepare: true });
  return rows.map((row) => row.product);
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
