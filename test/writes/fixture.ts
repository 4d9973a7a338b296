import pg from 'pg';
import { onTestFinished, vi } from 'vitest';
import { createShop, oneLease } from '../support/shop.ts';

export const codes = ({ userErrors }) => userErrors.map(({ code, field }) => `${code} ${field.join('.')}`);

export const sized = (key, size, more = {}) => ({
  key,
  selectedOptions: [{ name: 'Size', value: size }],
  ...more,
});

/** A shop with the mug, which has no variants, the shirt, which has two, and the list `eu`. */
export async function createStore() {
  const shop = await createShop();
  await shop.sql(`insert into shelfgate.products (tenant_id, key, price_minor, in_stock)
      values ('acme', 'mug', 500, true), ('acme', 'shirt', null, null);
    insert into shelfgate.variants (tenant_id, product_key, key, position, sku, price_minor)
      values ('acme', 'shirt', 's', 0, 'S-1', 1000), ('acme', 'shirt', 'm', 1, 'M-1', 1200);
    insert into shelfgate.price_lists (tenant_id, id, currency, digits) values ('acme', 'eu', 'EUR', 2)`);
  await oneLease();
  const column = async (text) => (await shop.sql(text)).map((row) => Object.values(row).join(' '));
  return {
    ...shop,
    column,
    async upsert(...products) {
      const { data, errors } = await shop.query(
        `mutation($products: [ProductInput!]!) { upsertProducts(products: $products) {
          products { key status categories images { url alt } attributes { name values }
            variants { key sku inStock selectedOptions { name value } price { amount } } }
          userErrors { code field message } changeId } }`,
        { products },
      );
      return data?.upsertProducts ?? errors[0];
    },
    /** Gives every variant a price in `eu` and in a sale. */
    priceElsewhere: () =>
      shop.sql(`insert into shelfgate.sales (tenant_id, key, starts_at) values ('acme', 'later', now() + '1 day');
        insert into shelfgate.list_prices values
          ('acme', 'eu', 'mug', 'mug', 4), ('acme', 'eu', 'shirt', 's', 9), ('acme', 'eu', 'shirt', 'm', 11);
        insert into shelfgate.sale_prices select tenant_id, 'later', product_key, variant_key, price_minor
        from shelfgate.list_prices`),
    /** The rows of `priceElsewhere` that both tables still have, and any that only one has. */
    elsewhere: () =>
      column(`select product_key, variant_key, price_minor || case when count(*) = 2 then '' else ' once' end from (
        select product_key, variant_key, price_minor from shelfgate.list_prices union all
        select product_key, variant_key, price_minor from shelfgate.sale_prices) p group by 1, 2, price_minor order by 1, 2`),
    /** A connection of its own, in an open transaction. */
    async begin(isolation = 'read committed') {
      const client = new pg.Client(shop.database.url).on('error', () => {});
      await client.connect();
      onTestFinished(() => client.end());
      await client.query(`begin isolation level ${isolation}; select`);
      return client;
    },
    untilBlocked: () =>
      vi.waitUntil(
        async () =>
          (
            await shop.sql(
              "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
            )
          ).length,
        { timeout: 5000, interval: 10 },
      ),
  };
}
