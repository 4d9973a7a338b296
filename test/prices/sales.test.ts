import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { mintToken } from '../../src/auth/tokens.ts';
import { Connections } from '../../src/postgres/connections.ts';
import { prunePrices } from '../../src/postgres/prices/prune.ts';
import { client, readOnly, secret } from '../support/gateway.ts';
import { hasServers } from '../support/servers.ts';
import { createPricedShop, day, hour, iso } from './shop.ts';

const regular = ['10.05', '20.00', '30.00'];

describe.skipIf(!hasServers)('sales and past prices', () => {
  test('a percentage comes off the regular price of the variants that match, rounded half up', async () => {
    const { schedule, prices, sales, change } = await createPricedShop();
    const dry = await schedule({ key: 'all', percentOff: '10', dryRun: true });
    expect(dry).toMatchObject({ sale: { variantCount: 3 }, changeId: null });
    expect([await prices(), await sales()]).toEqual([regular, []]);

    await schedule({ key: 'all', percentOff: '10' });
    expect(await prices()).toEqual(['9.05', '18.00', '27.00']);
    await schedule({
      key: 'large',
      percentOff: '33.35',
      filter: { attributes: [{ name: 'Size', values: ['L'] }] },
    });
    expect(await prices()).toEqual(['9.05', '18.00', '20.00']);

    // The filter goes by the prices without the sale that is replaced.
    const again = { key: 'all', percentOff: '100', filter: { minPrice: '10', categories: ['Kitchen'] } };
    expect((await schedule({ ...again, dryRun: true })).sale.variantCount).toBe(1);
    await schedule(again);
    expect(await prices()).toEqual(['0.00', '20.00', '20.00']);

    await change(`insert into list_prices values ('acme', 'trade', 'shirt', 'small', 1000),
    ('acme', 'jp', 'mug', 'mug', 1001)`);
    await schedule({ key: 'vip', list: 'vip', percentOff: '50' });
    await schedule({ key: 'yen', list: 'jp', percentOff: '50' });
    expect(await prices('vip')).toEqual(['0.00', '5.00', '15.00']);
    expect(await prices('trade')).toEqual(['0.00', '10.00', '20.00']);
    expect(await prices('jp')).toEqual(['501', undefined, undefined]);
    expect((await sales()).map(({ key, variantCount }) => `${key} ${variantCount}`)).toEqual([
      'large 1',
      'all 1',
      'vip 3',
      'yen 1',
    ]);
  });

  test('bad input gets a coded error and leaves the sale of that key as it was', async () => {
    const { schedule, cancel, prices, as } = await createPricedShop();
    await schedule({ key: 'k', percentOff: '50' });
    const now = Date.now();
    const mug = { key: 'mug', amount: '1' };
    for (const [input, expected] of [
      [{ percentOff: '120' }, 'INVALID_AMOUNT percentOff'],
      [{ percentOff: '100.001' }, 'INVALID_AMOUNT percentOff'],
      [{ percentOff: '0' }, 'INVALID_AMOUNT percentOff'],
      [{ percentOff: '-0.5' }, 'INVALID_AMOUNT percentOff'],
      [{}, 'INVALID_VALUE '],
      [{ percentOff: '5', prices: [mug] }, 'INVALID_VALUE '],
      [{ filter: {}, prices: [mug] }, 'INVALID_VALUE '],
      [{ percentOff: '5', key: '\0' }, 'INVALID_VALUE key'],
      [{ percentOff: '5', list: 'mars' }, 'NOT_FOUND list'],
      [{ percentOff: '5', startsAt: iso(now + day), endsAt: iso(now + day) }, 'INVALID_VALUE endsAt'],
      [{ percentOff: '5', endsAt: iso(now - 1) }, 'INVALID_VALUE endsAt'],
      [{ prices: [{ key: 'mug', amount: '1.001' }] }, 'INVALID_AMOUNT prices.0.amount'],
      [{ prices: [{ key: 'mug', amount: '1.5' }], list: 'jp' }, 'INVALID_AMOUNT prices.0.amount'],
      [{ prices: [mug, mug] }, 'DUPLICATE_KEY prices.1.key'],
      [{ prices: [mug, { key: 'shirt', amount: '1' }] }, 'NOT_FOUND prices.1.key'],
      [{ prices: [{ ...mug, ifAmountIs: '0' }] }, 'PRICE_CHANGED prices.0.ifAmountIs'],
      [{ prices: [{ ...mug, compareAt: '9' }] }, 'INVALID_VALUE prices.0.compareAt'],
    ]) {
      const { sale, userErrors } = await schedule({ key: 'k', ...input });
      expect([sale, ...userErrors.map(({ code, field }) => `${code} ${field.slice(1).join('.')}`)]).toEqual([
        null,
        expected,
      ]);
    }
    const reader = await as('acme', readOnly);
    for (const text of [
      '{ sales { key } }',
      'mutation { cancelSale(key: "k") { changeId } }',
      'mutation { scheduleSale(input: { key: "k", percentOff: "1" }) { changeId } }',
      'mutation { revertPrices(changeId: "1") { variantCount } }',
    ]) {
      expect((await reader(text)).errors[0].extensions.code).toBe('FORBIDDEN');
    }
    expect(await prices()).toEqual(['5.03', '10.00', '15.00']);

    expect((await cancel('k')).sale).toMatchObject({ key: 'k', variantCount: 3 });
    expect(await prices()).toEqual(regular);
    expect((await cancel('k')).userErrors).toMatchObject([{ code: 'NOT_FOUND' }]);
  });

  test('two sales under one key at once leave one of them whole, and may take longer than other writes', async () => {
    const { schedule, prices } = await createPricedShop();
    const transact = vi.spyOn(Connections.prototype, 'transact');
    await Promise.all(
      ['mug', 'small', 'large'].map((key) => schedule({ key: 'k', prices: [{ key, amount: '1' }] })),
    );
    expect((await prices()).filter((amount) => amount === '1.00')).toHaveLength(1);
    expect(transact.mock.calls.map(([, deadlineMs]) => deadlineMs)).toEqual([300_000, 300_000, 300_000]);
    transact.mockRestore();
  });

  test('[on-time] a warm page shows a sale and its prior price with no SQL', async () => {
    const { schedule, query, variants } = await createPricedShop();
    const page = `query @explain { product(key: "mug") { variants { price { amount } priorPrice { amount }
    priceHistory { price { amount } } } } }`;
    await variants(['mug'], 'key');
    const startsAt = Date.now() + 1500;
    await schedule({ key: 'k', percentOff: '50', startsAt: iso(startsAt) });
    const [before] = (await query(page)).data.product.variants;
    expect(before).toMatchObject({ priorPrice: null, priceHistory: [{ price: { amount: '10.05' } }] });

    await sleep(startsAt + 30 - Date.now());
    const { data, extensions } = await query(page);
    expect(data.product.variants[0]).toEqual({
      price: { amount: '5.03' },
      priorPrice: { amount: '10.05' },
      priceHistory: [{ price: { amount: '5.03' } }, { price: { amount: '10.05' } }],
    });
    expect(extensions.explain.sqlCalls).toBe(0);
  });

  test('the history names who caused each price, and only prices that were in force', async () => {
    const { url, variants, change, cancel, letPass, sql } = await createPricedShop();
    const [{ role }] = await sql('select session_user as role');
    const scope = 'catalog:write';
    const ann = client(
      url,
      await mintToken(secret, { tenant: 'acme', scope, subject: 'ann', expiresInSeconds: 60 }),
    );
    await letPass(day);
    const raise = await change(`update products set price_minor = 1 where key = 'mug';
    update products set price_minor = 2000 where key = 'mug'`);
    await change("update products set compare_at_minor = 5000 where key = 'mug'");
    const scheduledAt = Date.now();
    const { data } = await ann(`mutation { scheduleSale(input: {
    key: "k", percentOff: "25", startsAt: "2001-01-01T00:00:00Z" }) { changeId } }`);
    const { changeId } = await cancel('k');

    const [mug] = await variants(
      ['mug'],
      'priorPrice { amount } priceHistory { price { amount } from actor changeId } one: priceHistory(first: 1) { changeId }',
    );
    expect(mug.priceHistory.map(({ price, actor, changeId }) => [price.amount, actor, changeId])).toEqual([
      ['20.00', role, changeId],
      ['15.00', 'ann', data.scheduleSale.changeId],
      ['20.00', role, raise],
      ['10.05', role, expect.any(String)],
    ]);
    expect(Date.parse(mug.priceHistory[1].from)).toBeGreaterThanOrEqual(scheduledAt);
    expect(mug).toMatchObject({ priorPrice: { amount: '10.05' }, one: [{ changeId }] });
  });

  test('pruning removes ended sales and old records, but none that a prior price needs', async () => {
    const { schedule, change, letPass, sql, parts, variants } = await createPricedShop();
    const setBoth = (minor) =>
      change(`update products set price_minor = ${minor}, compare_at_minor = 9000 where key = 'mug';
      update variants set price_minor = ${minor} where key = 'small'; select pg_sleep(0.03)`);
    await schedule({ key: 'k', percentOff: '99', endsAt: iso(Date.now() + hour) });
    for (const minor of [100, 200, 300, 400]) {
      await letPass(40 * day);
      await setBoth(minor);
    }
    await change("delete from products where key = 'shirt'");
    await prunePrices(parts.database);
    expect(await sql('select from shelfgate.sales union all select from shelfgate.sale_prices')).toEqual([]);

    await letPass(900 * day);
    await prunePrices(parts.database);
    await letPass(1);
    const kept = await sql(
      `select variant_key as key, price_minor::int as minor from shelfgate.price_history
    where price_minor is not null or variant_key <> 'mug' order by id`,
    );
    expect(kept).toEqual([200, 300, 400].map((minor) => ({ key: 'mug', minor })));
    expect(
      await sql("select from shelfgate.slow_commits where began_at < now() - interval '1 year'"),
    ).toEqual([]);
    expect(await variants(['mug'], 'priorPrice { amount } priceHistory { price { amount } }')).toEqual([
      { priorPrice: { amount: '3.00' }, priceHistory: [{ price: { amount: '4.00' } }] },
    ]);
  });

  test('a prior price is unknown, not wrong, when more records bear on it than are read', async () => {
    const { change, letPass, variants } = await createPricedShop();
    await change(`insert into price_history (began_at, change_id, tenant_id, holder, product_key, variant_key, list_id, price_minor, actor)
    select now() + n * interval '1 microsecond', change_id(), 'acme', 'products', 'mug', 'mug', 'default', n, 'robot'
    from generate_series(1, 10010) n`);
    const reduce = (minor) =>
      change(`update products set price_minor = ${minor}, compare_at_minor = 90000 where key = 'mug'`);
    await reduce(20000);
    expect(await variants(['mug'], 'priorPrice { amount }')).toEqual([{ priorPrice: null }]);
    await letPass(31 * day);
    await reduce(15000);
    expect(await variants(['mug'], 'priorPrice { amount }')).toEqual([{ priorPrice: { amount: '200.00' } }]);
  });

  test('Postgres plans for a large sale at once, though it last saw the table empty', async () => {
    const { sql, schedule } = await createPricedShop();
    await sql(`insert into shelfgate.products (tenant_id, key, price_minor)
    select 'acme', n, n from generate_series(1, 997) n; analyze shelfgate.sale_prices`);
    await schedule({ key: 'k', percentOff: '10' });
    const seen =
      "select most_common_vals::text from pg_stats where tablename = 'sale_prices' and attname = 'tenant_id'";
    expect(await sql(seen)).toEqual([{ most_common_vals: '{acme}' }]);
  });
});
