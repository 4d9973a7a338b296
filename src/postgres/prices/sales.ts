import type { Selection } from '../../domain/listing.ts';
import { defaultList, listChain } from '../../domain/prices.ts';
import { Filter } from '../catalog/filter.ts';
import { fieldSql, Path } from '../catalog/path.ts';
import type { Place } from '../catalog/place.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { milliseconds } from '../catalog/values.ts';
import type { Query } from '../connections.ts';
import { type Bind, onlyRow, statementFor } from '../statement.ts';

export interface Sale {
  readonly key: string;
  readonly list: string;
  readonly startsAt: number;
  readonly endsAt: number | null;
  readonly variantCount: number;
}

/** A query for `product_key`, `variant_key` and `price_minor`. */
export type SalePrices = (bind: Bind) => string;

const saleJson = (count: string) => `json_build_object('key', key, 'list', list_id,
  'startsAt', coalesce(${milliseconds('starts_at')}, 0), 'endsAt', ${milliseconds('ends_at')}, 'variantCount', ${count})`;
const storedSale = saleJson(
  '(select count(*) from shelfgate.sale_prices where tenant_id = $1 and sale_key = s.key)',
);
const isUnended = '(ends_at is null or ends_at > now())';

export async function listSales(query: Query, tenantId: string): Promise<Sale[]> {
  const rows = await query<{ sale: Sale }>({
    text: `select ${storedSale} as sale from shelfgate.sales s where tenant_id = $1 and ${isUnended}
      order by starts_at, key`,
    values: [tenantId],
  });
  return rows.map(({ sale }) => sale);
}

/**
 * Waits for any other writer of that sale, removes it, and gives it unless it had ended. The history keeps the
 * part that has run.
 */
export async function removeSale(query: Query, tenantId: string, key: string): Promise<Sale | undefined> {
  const values = [tenantId, key];
  await query({
    text: "select pg_advisory_xact_lock(hashtext('shelfgate.sale ' || $1), hashtext($2))",
    values,
  });
  const [removed] = await query<{ sale: Sale | null }>({
    text: `delete from shelfgate.sales s where tenant_id = $1 and key = $2
      returning case when ${isUnended} then ${storedSale} end as sale`,
    values,
  });
  return removed?.sale ?? undefined;
}

/** The transaction's start, rounded down, so that a sale from "now" has begun for whoever hears of it. */
export async function transactionTime(query: Query): Promise<number> {
  const text = 'select floor(extract(epoch from now()) * 1000)::float8 as now';
  return onlyRow(await query<{ now: number }>({ text })).now;
}

/** For each place that holds variants: their keys and regular prices. They stay until the transaction ends. */
function variantsSql(tenant: Tenant, list: string, bind: Bind, conditions: (variant: Place) => string[]) {
  const { source } = tenant;
  const chain = listChain(tenant.lists, list);
  const selects = source.variants.map((variant) => {
    const key = fieldSql(variant, 'key');
    const prices = chain.map((id) =>
      id === defaultList
        ? `${variant.alias}.price_minor`
        : `(select price_minor from shelfgate.list_prices
          where (tenant_id, product_key, variant_key, list_id) = ($1, ${source.key}, ${key}, ${bind(id, 'text')}))`,
    );
    return `select * from (select ${source.key} as product_key, ${key} as variant_key, least(${prices.join(', ')}) as regular
      ${Path.between(undefined, variant).from(...conditions(variant))} for key share) locked`;
  });
  return `(${selects.join(' union all ')}) variants`;
}

export interface FoundVariant {
  readonly product_key: string;
  readonly variant_key: string;
  readonly regular: string | null;
}

export function findVariants(query: Query, tenant: Tenant, list: string, keys: readonly string[]) {
  return query<FoundVariant>(
    statementFor(tenant.id, (bind) => {
      const wanted = bind(keys, 'text[]');
      return `select * from ${variantsSql(tenant, list, bind, (variant) => [
        `${fieldSql(variant, 'key')} = any (${wanted})`,
        ...tenant.source.standing(variant),
      ])}`;
    }),
  );
}

export function givenPrices(rows: readonly (FoundVariant & { readonly minor: string })[]): SalePrices {
  const column = (name: 'product_key' | 'variant_key' | 'minor') => rows.map((row) => row[name]);
  return (bind) => `select * from unnest(${bind(column('product_key'), 'text[]')},
    ${bind(column('variant_key'), 'text[]')}, ${bind(column('minor'), 'int8[]')}) given (product_key, variant_key, price_minor)`;
}

/** Off the regular price of each priced variant that meets the selection, rounded half up. */
export function reducedPrices(tenant: Tenant, selection: Selection, percentOff: string): SalePrices {
  return (bind) => {
    const filter = new Filter(tenant, selection, bind, 'all');
    const variants = variantsSql(tenant, selection.list ?? defaultList, bind, (variant) => [
      ...filter.ofProduct(),
      ...filter.ofVariant(variant),
    ]);
    return `select product_key, variant_key, div(regular * (100 - ${bind(percentOff, 'numeric')}) + 50, 100)::int8
      as price_minor from ${variants} where regular is not null`;
  };
}

export async function countPrices(query: Query, tenantId: string, prices: SalePrices): Promise<number> {
  const counting = (bind: Bind) => `select count(*)::int, $1::text from (${prices(bind)}) prices`;
  return onlyRow(await query<{ count: number }>(statementFor(tenantId, counting))).count;
}

/** Gives the number of its prices. */
export async function insertSale(
  query: Query,
  tenantId: string,
  { key, list, startsAt, endsAt }: Omit<Sale, 'variantCount'>,
  prices: SalePrices,
): Promise<number> {
  const [start, end] = [startsAt, endsAt].map((time) =>
    time === null ? null : new Date(time).toISOString(),
  );
  await query({
    text: 'insert into shelfgate.sales (tenant_id, key, list_id, starts_at, ends_at) values ($1, $2, $3, $4, $5)',
    values: [tenantId, key, list, start, end],
  });
  const inserting = (bind: Bind) => `with inserted as (
    insert into shelfgate.sale_prices (tenant_id, sale_key, product_key, variant_key, price_minor)
    select $1, ${bind(key, 'text')}, * from (${prices(bind)}) prices returning 1
  ) select count(*)::int from inserted`;
  return onlyRow(await query<{ count: number }>(statementFor(tenantId, inserting))).count;
}
