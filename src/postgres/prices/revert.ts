import { keptDays } from '../../domain/price-history.ts';
import type { Query } from '../connections.ts';
import { onlyRow } from '../statement.ts';

/** The most keys that an outcome names. */
const namedKeys = 100;

export interface SomeKeys {
  readonly count: number;
  readonly first: readonly string[];
}

export type Reverted =
  | { readonly outcome: 'unknown' }
  | { readonly outcome: 'changed'; readonly keys: SomeKeys }
  | { readonly outcome: 'done'; readonly variantCount: number; readonly removed: SomeKeys };

/** An undoing's id follows from that of its change, so that the two can be seen to cancel out. */
const undoingOf = (id: string) => `encode(substr(sha256(uuid_send(${id})), 1, 16), 'hex')::uuid`;

/** The records of the same price row as `row`. */
const ofRow = (
  row: string,
) => `shelfgate.price_history h where h.tenant_id = $1 and h.variant_key = ${row}.variant_key
  and h.product_key = ${row}.product_key and (h.holder = 'products') = ${row}.is_own
  and h.sale_key is not distinct from ${row}.sale_key and (h.sale_key is not null or h.list_id = ${row}.list_id)`;

/** A sale that has ended is as good as none. */
const stateOf = (
  record: string,
) => `case when coalesce(${record}.price_minor, ${record}.compare_at_minor) is not null
  and (${record}.ends_at is null or ${record}.ends_at > now()) then jsonb_build_array(
    ${record}.price_minor, ${record}.compare_at_minor, ${record}.list_id, ${record}.starts_at, ${record}.ends_at) end`;

/** `touched` has each row that the change `$2` altered, with what it was before and after. */
const touched = `written as (
    select variant_key, product_key, holder = 'products' as is_own, sale_key,
      case when sale_key is null then list_id end as list_id, min(id) as first_id, max(id) as last_id
    from shelfgate.price_history where tenant_id = $1 and change_id = $2 group by 1, 2, 3, 4, 5
  ), touched as (
    select written.*, ${stateOf('was')} as before, ${stateOf('made')} as after,
      was.price_minor, was.compare_at_minor, was.list_id as sale_list, was.starts_at, was.ends_at,
      made.list_id as made_list, made.starts_at as made_start, made.ends_at as made_end
    from written
    left join lateral (select * from ${ofRow('written')} and h.id < first_id order by id desc limit 1) was on true
    cross join lateral (select * from ${ofRow('written')} and h.id = last_id offset 0) made
    where ${stateOf('was')} is distinct from ${stateOf('made')}
  )`;

const someKeys = (from: string) => `(select json_build_object('count', count(*),
  'first', coalesce((array_agg(variant_key order by variant_key))[1:${namedKeys}], '{}'))
  from (select distinct variant_key from ${from}) keys)`;

/** Other transactions' later records of those rows, unless each has been undone. */
const alteredSince = `select variant_key from touched where (
    with later as (select * from ${ofRow('touched')} and h.id > last_id and h.began_at <> now())
    select (select ${stateOf('later')} is distinct from after from later order by id desc limit 1) or exists (
      select from later one where not exists (select from later other
        where other.change_id = ${undoingOf('one.change_id')} or one.change_id = ${undoingOf('other.change_id')})))`;

/** A sale that is to come back, but whose key has been used again for another time or list. */
const rescheduled = `select variant_key from touched join shelfgate.sales s on s.tenant_id = $1 and s.key = sale_key
  where before is not null and (s.list_id, s.starts_at, s.ends_at) is distinct from (sale_list, touched.starts_at, touched.ends_at)
    and (s.key, s.list_id, s.starts_at, coalesce(s.ends_at, 'infinity')) not in (
      select sale_key, made_list, made_start, coalesce(made_end, 'infinity') from touched
      where sale_key is not null and made_list is not null)`;

// A variant gets its price back wherever it now is: the change may also have moved it.
const restore = `with ${touched}, earlier as (
    select distinct on (variant_key, sale_key, list_id) variant_key, sale_key, list_id, sale_list, starts_at, ends_at,
      case when before is not null then price_minor end as price_minor, compare_at_minor
    from touched order by variant_key, sale_key, list_id, before is null
  ), placed as (
    select earlier.*, coalesce(
      (select product_key from shelfgate.variants where tenant_id = $1 and key = variant_key for key share),
      (select key from shelfgate.products p where tenant_id = $1 and key = variant_key
        and not exists (select from shelfgate.variants where tenant_id = $1 and product_key = p.key) for key share)
    ) as owner from earlier
  ), present as (
    select * from placed where owner is not null
  ), of_variants as (
    update shelfgate.variants v set price_minor = p.price_minor, compare_at_minor = p.compare_at_minor
    from present p where list_id = 'default' and v.tenant_id = $1 and v.key = p.variant_key
  ), of_products as (
    update shelfgate.products t set price_minor = p.price_minor, compare_at_minor = p.compare_at_minor
    from present p where list_id = 'default' and t.tenant_id = $1 and t.key = p.variant_key and t.key = p.owner
      and not exists (select from shelfgate.variants where tenant_id = $1 and product_key = t.key)
  ), unlisted as (
    delete from shelfgate.list_prices l using present p where p.price_minor is null
      and (l.tenant_id, l.product_key, l.variant_key, l.list_id) = ($1, p.owner, p.variant_key, p.list_id)
  ), listed as (
    insert into shelfgate.list_prices (tenant_id, list_id, product_key, variant_key, price_minor, compare_at_minor)
    select $1, list_id, owner, variant_key, price_minor, compare_at_minor from present
    where list_id <> 'default' and price_minor is not null
    on conflict (tenant_id, product_key, variant_key, list_id)
    do update set price_minor = excluded.price_minor, compare_at_minor = excluded.compare_at_minor
  ), scheduled as (
    insert into shelfgate.sales as s (tenant_id, key, list_id, starts_at, ends_at)
    select distinct on (sale_key) $1, sale_key, sale_list, starts_at, ends_at from present
    where sale_key is not null and price_minor is not null
    on conflict (tenant_id, key)
    do update set list_id = excluded.list_id, starts_at = excluded.starts_at, ends_at = excluded.ends_at
  ), off_sale as (
    delete from shelfgate.sale_prices s using present p where p.price_minor is null
      and (s.tenant_id, s.product_key, s.variant_key, s.sale_key) = ($1, p.owner, p.variant_key, p.sale_key)
  ), on_sale as (
    insert into shelfgate.sale_prices (tenant_id, sale_key, product_key, variant_key, price_minor)
    select $1, sale_key, owner, variant_key, price_minor from present where sale_key is not null and price_minor is not null
    on conflict (tenant_id, product_key, variant_key, sale_key) do update set price_minor = excluded.price_minor
  )
  select (select count(distinct variant_key)::int from present) as "variantCount",
    ${someKeys('placed where owner is null')} as removed,
    array(select distinct sale_key from placed where sale_key is not null) as sales`;

const changeIdPattern = /^(?![0-]+$)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/**
 * Gives each price that a change altered its earlier state, sales included. A variant that the change created
 * becomes unpriced, and one that it removed stays removed. The caller must roll back unless it is `done`.
 */
export async function revertChange(
  query: Query,
  tenantId: string,
  changeId: string,
  actor: string | undefined,
): Promise<Reverted> {
  if (!changeIdPattern.test(changeId)) return { outcome: 'unknown' };
  const values = [tenantId, changeId];
  const signed = await query({
    text: `select set_config('shelfgate.change_id', ${undoingOf('$2')}::text, true), set_config('shelfgate.actor', $3, true),
        pg_advisory_xact_lock(hashtext('shelfgate.revert'), hashtext($2::text))
      from (select min(began_at) as began_at from shelfgate.price_history where tenant_id = $1 and change_id = $2::uuid) change
      where began_at > now() - interval '${keptDays * 24} hours'`,
    values: [...values, actor ?? ''],
  });
  if (signed.length === 0) return { outcome: 'unknown' };

  const findChanged = async (keys: string): Promise<Reverted | undefined> => {
    const text = `with ${touched} select ${someKeys(`(${keys}) changed`)} as keys`;
    const found = onlyRow(await query<{ keys: SomeKeys }>({ text, values })).keys;
    return found.count > 0 ? { outcome: 'changed', keys: found } : undefined;
  };
  const changed = await findChanged(`${alteredSince} union all ${rescheduled}`);
  if (changed) return changed;

  const { sales, ...restored } = onlyRow(
    await query<{ variantCount: number; removed: SomeKeys; sales: string[] }>({ text: restore, values }),
  );
  await query({
    text: `delete from shelfgate.sales s where tenant_id = $1 and key = any ($2)
      and not exists (select from shelfgate.sale_prices where tenant_id = $1 and sale_key = s.key)`,
    values: [tenantId, sales],
  });
  // The rows are locked only now, so this sees whoever wrote one between the first look and the lock.
  return (await findChanged(alteredSince)) ?? { outcome: 'done', ...restored };
}
