import type { Query } from '../connections.ts';
import { type Bind, statementFor } from '../statement.ts';
import { type Held, isApplied, type PriceChange, type Signed } from './prices.ts';

// Prices in a list other than the default one, which only the built-in tables can be given.

/** The list's own rows for these variants, by key. */
export async function lockListPrices(
  query: Query,
  tenantId: string,
  list: string,
  held: ReadonlyMap<string, Held>,
): Promise<Map<string, Pick<Held, 'amount' | 'compareAt'>>> {
  const rows = await query<{ key: string; amount: string; compareAt: string | null }>({
    text: `select key, locked.* from unnest($3::text[], $4::text[]) held (product, key), lateral (
      select price_minor as amount, compare_at_minor as "compareAt" from shelfgate.list_prices
      where (tenant_id, product_key, variant_key, list_id) = ($1, product, key, $2) for no key update) locked`,
    values: [tenantId, list, Array.from(held.values(), ({ productKey }) => productKey), [...held.keys()]],
    prepare: true,
  });
  return new Map(rows.map((row) => [row.key, row]));
}

/** Writes the prices that differ from the list's `own` rows. */
export async function storeListPrices(
  query: Query,
  tenantId: string,
  list: string,
  changes: readonly PriceChange[],
  held: ReadonlyMap<string, Held>,
  own: ReadonlyMap<string, Pick<Held, 'amount' | 'compareAt'>>,
  signed: Signed,
): Promise<void> {
  const prices = changes
    .filter((change) => !isApplied(change, own.get(change.key)))
    .map(({ key, amount, compareAt = own.get(key)?.compareAt }) => ({
      productKey: held.get(key)?.productKey,
      key,
      amount,
      compareAt,
    }));
  const sql = (bind: Bind) => `insert into shelfgate.list_prices
      (tenant_id, list_id, product_key, variant_key, price_minor, compare_at_minor)
    select $1, ${bind(list, 'text')}, * from json_to_recordset(${bind(JSON.stringify(prices), 'json')})
      as ("productKey" text, key text, amount bigint, "compareAt" bigint)
    where ${signed(bind)}
    on conflict (tenant_id, product_key, variant_key, list_id)
    do update set price_minor = excluded.price_minor, compare_at_minor = excluded.compare_at_minor`;
  await query({ ...statementFor(tenantId, sql), prepare: true });
}
