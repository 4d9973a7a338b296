import { type Bind, unseen } from '../statement.ts';
import { followedSql } from './joins.ts';
import { keyTypeOf, tableSql } from './mapping.ts';
import { fieldSql, ownConditions, Path, requirements } from './path.ts';
import type { Place } from './place.ts';
import type { Source } from './source.ts';
import { and, asKey, valueSql } from './values.ts';

/** A row of the products' table: its key, its value unless a row that it requires is missing, and its scopes. */
export type FoundRow<Value> = readonly [key: string, value: Value | null, followed: string[] | null];

function ownRows({ rows, tablePlace }: Place, conditions: readonly string[], isFoundByKey = true): string {
  const table = rows.table ?? tablePlace.rows.table;
  return `from ${table && tableSql(table)} ${tablePlace.alias}
    where ${and([...ownConditions(tablePlace, isFoundByKey), ...conditions])}`;
}

/** A JSON array of `FoundRow` for those of the canonical keys that have a row, in no order. */
export function byKeySql(source: Source, value: string, keys: readonly string[], bind: Bind): string {
  const { root, key, keyType } = source;
  const wanted = unseen(bind(keys, `${keyType}[]`), `${keyType}[]`);
  const row = `json_build_array(${key}::text, case when ${and(requirements(root))} then ${value} end, ${followedSql(source)})`;
  return `select coalesce(json_agg(${row}), '[]') ${ownRows(root, [`${key} = any (${wanted})`])}`;
}

/**
 * A JSON array with, for each canonical key, that of the product whose variant it may be, or null. Only the
 * product itself can tell whether it is: that depends on rows whose changes are not logged under this key.
 */
export function variantOwnersSql(source: Source, keys: readonly string[], bind: Bind): string {
  const owners = source.variants.map((variant) => {
    const owner = variant.productKey && asKey(variant.cell(variant.productKey));
    return `(select ${owner}::text ${ownRows(variant, [`${fieldSql(variant, 'key')} = wanted.key`])} limit 1)`;
  });
  return `select json_agg(coalesce(${owners.join(', ')}) order by wanted.place)
    from unnest(${bind(keys, `${source.variantKeyType}[]`)}) with ordinality as wanted (key, place)`;
}

/** A JSON array with, for each slug, the lowest key that has it, or null. */
export function slugKeysSql(
  source: Source,
  slugs: readonly { slug: string; includeDrafts: boolean }[],
  bind: Bind,
): string {
  const { root, key, products } = source;
  const holders = root.holdersOf('slug');
  // Each holder's index finds its candidates, of which those count that no earlier holder has another slug for.
  const having = (holder: Place) =>
    `(select ${key} as key ${products.from(
      Path.between(root, holder).exists([`${valueSql('label', holder.own('slug'))} = wanted.slug`]),
      holder === holders[0] ? 'true' : `${fieldSql(root, 'slug')} = wanted.slug`,
      isShown,
    )} order by ${key} limit 1)`;
  const isShown = `(wanted.any_status or ${fieldSql(root, 'status')})`;
  const texts = slugs.map(({ slug }) => slug);
  const statuses = slugs.map(({ includeDrafts }) => includeDrafts);
  const candidates = (holders.length > 0 ? holders : [root]).map(having).join(' union all ');
  return `select json_agg((select found.key::text from (${candidates}) found order by found.key limit 1) order by wanted.place)
    from unnest(${bind(texts, 'text[]')}, ${bind(statuses, 'boolean[]')}) with ordinality as wanted (slug, any_status, place)`;
}

/** A JSON array with each key's view count, capped at the largest GraphQL Int. */
export function viewCountsSql(keys: readonly string[], bind: Bind): string {
  return `select json_agg(least(coalesce(v.views, 0), 2147483647) order by wanted.place)
    from unnest(${bind(keys, 'text[]')}) with ordinality as wanted (key, place)
    left join shelfgate.view_counts v on v.tenant_id = $1 and v.key = wanted.key`;
}

/** The tables whose keys a request can name: the products' and the variants'. */
export function keyedPlaces({ root, variants }: Source): Place[] {
  return [root, ...variants.filter(({ rows }) => rows.table)];
}

/** Postgres is shown the tenant, or it would scan the whole table for a small one as it does for a large one. */
export function keyCountSql(source: Source): string {
  return `select (${keyedPlaces(source)
    .map((place) => `(select count(*) ${ownRows(place, [], false)})`)
    .join(' + ')})::int`;
}

/** A JSON array of up to `size` of a table's keys that follow `after`, in order. Some may be of hidden rows. */
export function keysSql(place: Place, after: string | undefined, size: number, bind: Bind): string {
  const key = fieldSql(place, 'key');
  const type = keyTypeOf(place.own('key') ?? { type: 'text' });
  const bounds = after === undefined ? [] : [`${key} > ${bind(after, type)}`];
  return `select coalesce(json_agg(page.key::text order by page.key), '[]')
    from (select ${key} as key ${ownRows(place, bounds)} order by 1 limit ${size}) page`;
}
