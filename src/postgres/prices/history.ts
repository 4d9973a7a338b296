import type { Entry } from '../../domain/price-history.ts';
import { listChain } from '../../domain/prices.ts';
import { fieldSql, Path } from '../catalog/path.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { milliseconds } from '../catalog/values.ts';
import type { Bind } from '../statement.ts';

/** A read takes this many of a variant's newest entries, so that its cost is bounded. */
const entriesRead = 10_000;

export const microseconds = (time: string) =>
  `(case when isfinite(${time}) then (extract(epoch from ${time}) * 1000000)::int8 end)`;

/** The history as `h`, each record with `at`, the time of its commit. */
export const timedHistory = `(select *, coalesce(
    (select committed_at from shelfgate.slow_commits where began_at = recorded.began_at), began_at) as at
  from shelfgate.price_history recorded) h`;

/** The members of an `Entry`, for `json_build_object`. */
export const entryMembers = (amount = 'h.price_minor') => `
  'row', concat(h.holder = 'products', json_build_array(h.product_key, h.sale_key, case when h.sale_key is null then h.list_id end)),
  'at', ${microseconds('h.at')}, 'amount', (case when h.starts_at is distinct from 'infinity' then ${amount} end)::text,
  'startsAt', ${microseconds('h.starts_at')}, 'endsAt', ${microseconds('h.ends_at')},
  'actor', h.actor, 'changeId', h.change_id`;

export interface StoredHistory {
  /** When it was selected, in milliseconds. */
  readonly now: number;
  /** Of the entries that are too old to be read, each row's last comes along, marked `isCut`. */
  readonly variants: readonly (readonly [
    key: string,
    entries: readonly (Entry & { readonly isCut: boolean })[] | null,
  ])[];
}

/** The `StoredHistory` of the product `t`, in a list and in those beneath it. Only for the built-in tables. */
export function historyJson({ source, lists }: Tenant, list: string, bind: Bind): string {
  const chain = bind(listChain(lists, list), 'text[]');
  const keys = source.variants.map(
    (variant) =>
      `select ${fieldSql(variant, 'key')} ${Path.between(source.root, variant).from(...source.standing(variant))}`,
  );
  // A sale that is replaced by one in another list ends in this one.
  const members = entryMembers(`case when h.list_id = any (${chain}) then h.price_minor end`);
  return `(select json_build_object('now', ${milliseconds('now()')}, 'variants', json_agg(json_build_array(variant.key, (
      select json_agg(json_build_object(${members}, 'isCut', h.is_cut) order by h.id) from (
        select *, id = max(id) filter (where is_cut) over (
          partition by holder = 'products', product_key, sale_key, case when sale_key is null then list_id end) as is_last_cut
        from (
          select *, row_number() over (order by id desc) > ${entriesRead} as is_cut from ${timedHistory}
          where tenant_id = $1 and variant_key = variant.key and (sale_key is not null or list_id = any (${chain}))
        ) numbered
      ) h where is_last_cut or not is_cut
    )) order by variant.key)) from (${keys.join(' union all ')}) variant (key))`;
}
