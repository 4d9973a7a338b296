import type { Product } from '../domain/product.ts';
import { productJson, type Source, tenantRows } from './source.ts';
import type { Bind } from './stamped.ts';

/** A JSON array of the products that have these canonical keys, in no order. */
export function productsSql(source: Source, keys: readonly string[], bind: Bind): string {
  return `select coalesce(json_agg(${productJson(source)}), '[]') from ${source.table} t
    where ${tenantRows(source)} and ${source.key} = any (${bind(keys, `${source.keyType}[]`)})`;
}

export function inKeyOrder(keys: readonly string[], products: readonly Product[]): (Product | null)[] {
  const byKey = new Map(products.map((product) => [product.key, product]));
  return keys.map((key) => byKey.get(key) ?? null);
}

/** A JSON array with, for each slug, the lowest key that has it, or null. */
export function slugKeysSql(source: Source, slugs: readonly string[], bind: Bind): string {
  return `select json_agg((
      select ${source.key}::text from ${source.table} t
      where ${tenantRows(source)} and ${source.slug} = wanted.slug order by ${source.key} limit 1
    ) order by wanted.place)
    from unnest(${bind(slugs, 'text[]')}) with ordinality as wanted (slug, place)`;
}

/** A JSON array with each key's view count, capped at the largest GraphQL Int. */
export function viewCountsSql(keys: readonly string[], bind: Bind): string {
  return `select json_agg(least(coalesce(v.views, 0), 2147483647) order by wanted.place)
    from unnest(${bind(keys, 'text[]')}) with ordinality as wanted (key, place)
    left join shelfgate.view_counts v on v.tenant_id = $1 and v.key = wanted.key`;
}

/** A JSON array of up to `size` keys that follow `after`, in order. */
export function keysSql(source: Source, after: string | undefined, size: number, bind: Bind): string {
  return `select coalesce(json_agg(page.key::text order by page.key), '[]') from (
    select ${source.key} as key from ${source.table} t
    where ${tenantRows(source)}
      and ${after === undefined ? `${source.key} is not null` : `${source.key} > ${bind(after, source.keyType)}`}
    order by 1 limit ${size}) page`;
}
