import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { keyScope } from '../../src/domain/scopes.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease } from '../support/shop.ts';

const size = 100_000;
const keys = Array.from({ length: 200 }, (_, index) => String(1 + index * 500));

describe.skipIf(!hasServers)('[plain-sql] changing 100,000 rows', () => {
  let shop: Awaited<ReturnType<typeof createShop>>;
  beforeAll(async () => {
    shop = await createShop({ withRedis: true, lasting: true });
    // These indexes only make the writes slow.
    await shop.sql(`drop index shelfgate.products_by_name, shelfgate.products_by_age,
        shelfgate.products_by_category, shelfgate.products_by_category_price;
      insert into shelfgate.products (tenant_id, key, price_minor)
        select 'acme', n, 100 from generate_series(1, ${size}) n;
      analyze shelfgate.products`);
  });
  afterAll(() => shop?.close());

  /** The distinct prices of a sample, and how many products the listing finds at or above a price. */
  async function survey(gateway, minPrice) {
    await oneLease();
    const { data } = await gateway.query(
      `query ($keys: [String!]!, $minPrice: Decimal) {
        productsByKey(keys: $keys) { price { amount } } products(filter: { minPrice: $minPrice }) { totalCount } }`,
      { keys, minPrice },
    );
    return [...new Set(data.productsByKey.map(({ price }) => price.amount)), data.products.totalCount];
  }

  test('in one statement is one row in the log and one in memory, and leaves nothing stale', async () => {
    const logSize = async () => (await shop.sql('select from shelfgate.changes')).length;
    for (let times = 0; times < 3; times++) expect(await survey(shop, '2')).toEqual(['1.00', 0]);
    const before = await logSize();

    await shop.sql('update shelfgate.products set price_minor = 200');
    expect(await survey(await shop.addGateway(), '2')).toEqual(['2.00', size]);
    expect(await survey(shop, '2')).toEqual(['2.00', size]);
    expect([await logSize(), shop.parts.known.size]).toEqual([before + 1, 1]);
  });

  test('in one statement that leaves all but one as they were logs that one alone', async () => {
    await shop.sql(`update shelfgate.products set price_minor = price_minor + (key = '20000')::int
      where key between '1' and '4'`);
    const [{ scopes }] = await shop.sql('select scopes from shelfgate.changes order by xid desc limit 1');
    expect(scopes.filter((scope) => /\d/.test(scope))).toEqual([keyScope('20000')]);
  });

  test('in more small statements than one poll returns leaves nothing stale', async () => {
    await survey(shop, '3');
    await shop.sql(`do $$ begin for batch in 0..${size / 500 - 1} loop
        update shelfgate.products set price_minor = 300 where tenant_id = 'acme'
          and key = any (array(select n::text from generate_series(500 * batch + 1, 500 * batch + 500) n));
        commit;
      end loop; end $$`);
    expect(await survey(shop, '3')).toEqual(['3.00', size]);
  });
});
