import { quoted, Refusal } from '../../domain/errors.ts';
import type { Query } from '../connections.ts';
import { probe } from '../writes/patches.ts';
import type { ImportScope } from './complete.ts';

// Prices in other lists and in sales. Each plan is a table of the rows that differ, with no price for one that goes.

/** A FROM item `o (product_key, variant_key, patch)` for each staged variant, or product that is its own. */
export const stagedVariants = (table: string) => `(
  select r.key as product_key, (patch ->> 'key') collate "C" as variant_key, patch
  from (select key, patch as whole from pg_temp.${table}) r, jsonb_array_elements(case when whole #> '{variants,0}' is null
    then jsonb_build_array(whole) else whole -> 'variants' end) patch where whole is not null) o`;

const variants = stagedVariants('import_rows');
const storedFor = (table: string) => `lateral (select * from shelfgate.${table}
  where (tenant_id, product_key, variant_key) = ((select $1::text), o.product_key, o.variant_key) offset 0)`;
const hasPrice = `(jsonb_path_exists(patch, '$.listPrices.*.price ? (@ != null)') or patch #> '{sales,0}' is not null)`;

/** The products that are given a price although their key names no variant. */
export async function findStrayOffers(query: Query, scope: ImportScope) {
  if (!scope.hasListPrices && scope.sales === undefined) return [];
  const rows = await query<{ key: string; isVaried: boolean }>({
    text: `select * from (
        select r.key, case when patch ? 'variants' then patch #> '{variants,0}' is not null
            else exists (select from ${probe('variants', 'product_key', 'r.key')} v) end and ${hasPrice} as "isVaried",
          $2 and not exists (select from ${probe('products', 'key', 'r.key')} t) as is_unknown
        from pg_temp.import_rows r where patch is not null and ($2 or ${hasPrice}) offset 0
      ) judged where "isVaried" or is_unknown`,
    values: [scope.tenantId, scope.onlyList !== undefined],
  });
  return rows.map(({ key, isVaried }) => ({
    productKey: key,
    message: isVaried
      ? `The product ${quoted(key)} has variants, and so no price of its own. Set theirs.`
      : `There is no variant ${quoted(key)}.`,
  }));
}

async function planListPrices(
  query: Query,
  { tenantId, hasListPrices, isWhole, onlyList, prune }: ImportScope,
) {
  const laid = (member: string, column: string) =>
    `case when given ? '${member}' then (given ->> '${member}')::bigint else t.${column} end`;
  const named = `select product_key, variant_key, list_id, was, price_minor, compare_at_minor from (
      select o.product_key, o.variant_key, list.id collate "C" as list_id, t.price_minor as was, t.compare_at_minor as compared,
        ${laid('price', 'price_minor')} as price_minor, ${laid('compareAt', 'compare_at_minor')} as compare_at_minor
      from ${variants} cross join jsonb_each(o.patch -> 'listPrices') list (id, given)
        left join ${storedFor('list_prices')} t on t.list_id = list.id
      where ${hasListPrices === true}) laid
    where was is distinct from price_minor or price_minor is not null and compared is distinct from compare_at_minor`;
  // What a bad row is about stays as it is.
  const unnamed = `select product_key, variant_key, list_id, price_minor, null, null from shelfgate.list_prices t
    where tenant_id = $1 and ${prune && (isWhole || onlyList !== undefined)} and list_id = coalesce($2, list_id)
      and not exists (select from ${variants}, jsonb_object_keys(o.patch -> 'listPrices') list (id)
        where (o.variant_key, list.id collate "C") = (t.variant_key, t.list_id))
      and not exists (select from pg_temp.import_spared s where s.key = t.variant_key)
      and not exists (select from pg_temp.import_spared s where s.key = t.product_key)`;
  await query({
    text: `create temporary table import_list_prices on commit drop as ${named} union all ${unnamed}`,
    values: [tenantId, onlyList ?? null],
  });
}

async function planSales(query: Query, { tenantId, sales }: ImportScope) {
  await query({
    text: `create temporary table import_offers on commit drop as
      select o.product_key, o.variant_key, key collate "C" as sale_key, list collate "C" as list_id,
        "startsAt" as starts_at, "endsAt" as ends_at, price as price_minor
      from ${variants}, jsonb_to_recordset(o.patch -> 'sales')
        sale (key text, list text, "startsAt" timestamptz, "endsAt" timestamptz, price bigint)
      where ${sales !== undefined} and coalesce("endsAt" > greatest(now(), "startsAt"), true);
      analyze pg_temp.import_offers`,
  });
  const [split] = await query<{ key: string }>({
    text: `select sale_key as key from pg_temp.import_offers group by 1
      having count(distinct (list_id, starts_at, ends_at)) > 1 limit 1`,
  });
  if (split)
    throw new Refusal(
      'BAD_USER_INPUT',
      `The rows differ on the list or times of the sale ${quoted(split.key)}.`,
    );
  await query({
    text: `create temporary table import_sale_prices on commit drop as
      select o.* from pg_temp.import_offers o
        left join ${storedFor('sale_prices')} t on t.sale_key = o.sale_key
        left join lateral (select * from shelfgate.sales where (tenant_id, key) = ((select $1::text), o.sale_key) offset 0) s on true
      where (t.price_minor, s.list_id, s.starts_at, s.ends_at)
        is distinct from (o.price_minor, o.list_id, coalesce(o.starts_at, least(s.starts_at, now())), o.ends_at)
      union all
      select o.product_key, o.variant_key, t.sale_key, null, null, null, null
      from ${variants}, ${storedFor('sale_prices')} t,
        lateral (select * from shelfgate.sales where (tenant_id, key) = ((select $1::text), t.sale_key) offset 0) s
      where $2::text is not null and o.patch ? 'sales' and starts_with(t.sale_key, $2)
        and (coalesce(s.ends_at > now(), true) or t.sale_key in (select sale_key from pg_temp.import_offers))
        and not exists (select from pg_temp.import_offers w where (w.variant_key, w.sale_key) = (o.variant_key, t.sale_key))`,
    values: [tenantId, sales ?? null],
  });
}

/** Gives a SELECT of the keys of the products whose offers change. */
export async function planOffers(query: Query, scope: ImportScope): Promise<string> {
  await planListPrices(query, scope);
  await planSales(query, scope);
  await query({ text: 'analyze pg_temp.import_list_prices, pg_temp.import_sale_prices' });
  return 'select product_key from pg_temp.import_list_prices union select product_key from pg_temp.import_sale_prices';
}

/** After the variants have been stored. */
export async function applyOffers(query: Query, scope: ImportScope): Promise<void> {
  const { tenantId, sales, isWhole, prune } = scope;
  // A variant that has moved to another product has taken its prices along, and one that has gone has none.
  await query({
    text: 'drop table pg_temp.import_list_prices, pg_temp.import_offers, pg_temp.import_sale_prices',
  });
  await planOffers(query, scope);
  const run = (text: string) => query({ text, values: [tenantId] });
  const apply = async (table: string, place: string, columns: string[]) => {
    const keys = `product_key, variant_key, ${place}`;
    // By its address, so that each planned row is one probe whatever the statistics say.
    await run(`delete from shelfgate.${table} where ctid = any (array(
      select (select ctid from shelfgate.${table} where (tenant_id, ${keys}) = ((select $1::text), p.product_key, p.variant_key, p.${place}))
      from pg_temp.import_${table} p where price_minor is null))`);
    await run(`insert into shelfgate.${table} (tenant_id, ${keys}, ${columns})
      select $1, ${keys}, ${columns} from pg_temp.import_${table} where price_minor is not null order by ${keys}
      on conflict (tenant_id, ${keys}) do update set ${columns.map((name) => `${name} = excluded.${name}`)}`);
  };
  await apply('list_prices', 'list_id', ['price_minor', 'compare_at_minor']);
  if (sales === undefined) return;

  await run(`insert into shelfgate.sales as s (tenant_id, key, list_id, starts_at, ends_at)
    select distinct $1::text, sale_key, p.list_id,
      coalesce(p.starts_at, least(t.starts_at, date_trunc('milliseconds', now()))), p.ends_at
    from pg_temp.import_sale_prices p left join shelfgate.sales t on (t.tenant_id, t.key) = ((select $1::text), sale_key)
    where price_minor is not null
    on conflict (tenant_id, key) do update set list_id = excluded.list_id, starts_at = excluded.starts_at, ends_at = excluded.ends_at
    where (s.list_id, s.starts_at, s.ends_at) is distinct from (excluded.list_id, excluded.starts_at, excluded.ends_at)`);
  await apply('sale_prices', 'sale_key', ['price_minor']);
  await run(`delete from shelfgate.sales s where tenant_id = $1
    and (${isWhole === true && prune} or key in (select sale_key from pg_temp.import_sale_prices))
    and not exists (select from shelfgate.sale_prices where (tenant_id, sale_key) = (s.tenant_id, s.key))`);
}
