import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const upsert = `mutation($products: [ProductInput!]!) { upsertProducts(products: $products) {
  products { key name ar: name(locale: "ar") category price { amount } } userErrors { code field } } }`;
const codes = ({ userErrors }) => userErrors.map(({ code, field }) => `${code} ${field.join('.')}`);

describe.skipIf(!hasServers)('setPrices', () => {
  test('applies every row or none, and names each bad one', async () => {
    const { setPrices, priceOf } = await createShop({ products: someProducts(3) });
    const good = { key: 'p1', amount: '9.99' };
    expect(
      codes(await setPrices([good, { key: 'p2', amount: '1.255' }, { key: 'p3', amount: '-1' }, good])),
    ).toEqual([
      'INVALID_AMOUNT input.prices.1.amount',
      'INVALID_AMOUNT input.prices.2.amount',
      'DUPLICATE_KEY input.prices.3.key',
    ]);
    expect(
      codes(
        await setPrices([good, { key: 'gone', amount: '1' }, { key: 'p2', amount: '1', ifAmountIs: '7' }]),
      ),
    ).toEqual(['NOT_FOUND input.prices.1.key', 'PRICE_CHANGED input.prices.2.ifAmountIs']);
    expect(codes(await setPrices([good], { currencyCode: 'EUR' }))).toEqual([
      'CURRENCY_MISMATCH input.currencyCode',
    ]);
    expect(await priceOf('p1')).toBe('1.00');
  });

  test('a dry run shows the outcome and changes nothing', async () => {
    const { setPrices, priceOf } = await createShop({ products: someProducts(1) });
    const outcome = await setPrices([{ key: 'p1', amount: '5' }], { dryRun: true, idempotencyKey: 'k' });
    expect(outcome.products).toEqual([{ key: 'p1', price: { amount: '5.00' } }]);
    expect(await priceOf('p1')).toBe('1.00');
    expect((await setPrices([{ key: 'p1', amount: '5' }], { idempotencyKey: 'k' })).replayed).toBe(false);
  });

  test('of concurrent changes from the same price, exactly one applies', async () => {
    const { setPrices, priceOf } = await createShop({ products: someProducts(1) });
    const outcomes = await Promise.all(
      ['2', '3', '4', '5'].map((amount) => setPrices([{ key: 'p1', amount, ifAmountIs: '1' }])),
    );
    const applied = outcomes.flatMap(({ products }) => products);
    expect(applied).toHaveLength(1);
    expect(await priceOf('p1')).toBe(applied[0].price.amount);
  });

  test('a retry with an idempotency key does not undo a later change', async () => {
    const { setPrices, priceOf } = await createShop({ products: someProducts(1) });
    const send = (amount) => setPrices([{ key: 'p1', amount }], { idempotencyKey: 'sale' });
    const twins = await Promise.all([send('2'), send('2')]);
    expect(twins.map(({ replayed }) => replayed).sort()).toEqual([false, true]);
    await setPrices([{ key: 'p1', amount: '3' }]);
    expect(await send('2')).toMatchObject({ replayed: true, products: [{ price: { amount: '2.00' } }] });
    expect(codes(await send('4'))).toEqual(['IDEMPOTENCY_CONFLICT input.idempotencyKey']);
    expect(await priceOf('p1')).toBe('3.00');
  });

  test('two changes of one price in one request each show their own write', async () => {
    const { query, priceOf } = await createShop({ products: someProducts(1) });
    const set = (amount) =>
      `setPrices(input: { prices: [{ key: "p1", amount: "${amount}" }] }) { products { price { amount } } }`;
    for (let round = 0; round < 6; round++) {
      const { data } = await query(`mutation { a: ${set(2)} b: ${set(3)} }`);
      expect([data.a, data.b].map(({ products }) => products[0].price.amount)).toEqual(['2.00', '3.00']);
      expect(await priceOf('p1')).toBe('3.00');
    }
  });

  test('a mutation that is followed by an error is applied once, in either lane', async () => {
    const { query, priceOf } = await createShop({ products: someProducts(1) });
    const document = `mutation($from: Decimal, $to: Decimal!) {
      setPrices(input: { prices: [{ key: "p1", amount: $to, ifAmountIs: $from }] }) {
        userErrors { code } products { name(locale: "not a locale") } } }`;
    for (let from = 1; from < 9; from++) {
      const { data, errors } = await query(document, { from: `${from}`, to: `${from + 1}` });
      expect(data.setPrices).toEqual({ userErrors: [], products: [{ name: null }] });
      expect(errors).toHaveLength(1);
    }
    expect(await priceOf('p1')).toBe('9.00');
  });

  test('a request that accepts no answer that can be given changes nothing', async () => {
    const { query, priceOf } = await createShop({ products: someProducts(1) });
    const write = 'mutation { setPrices(input: { prices: [{ key: "p1", amount: "9" }] }) { replayed } }';
    const { status, errors } = await query(write, undefined, { headers: { accept: 'text/plain' } });
    expect([status, errors[0].extensions.code, await priceOf('p1')]).toEqual([406, 'BAD_REQUEST', '1.00']);
  });

  test('bulk changes over the same rows in opposite order each apply whole', async () => {
    const shop = await createShop({ products: someProducts(1000) });
    const other = await shop.addGateway();
    const keys = someProducts(1000).map(({ key }) => key);
    for (let round = 0; round < 3; round++) {
      const outcomes = await Promise.all([
        shop.setPrices(keys.map((key) => ({ key, amount: `1${round}` }))),
        other.setPrices(keys.toReversed().map((key) => ({ key, amount: `2${round}` }))),
      ]);
      expect(outcomes.map(({ products }) => products.length)).toEqual([1000, 1000]);
      expect(await shop.sql('select distinct price_minor from shelfgate.products')).toHaveLength(1);
    }
  });

  test.for([
    ['JOD', '20.000', '20000'],
    ['KWD', '1.255', '1255'],
    ['IQD', '0.001', '1'],
    ['JPY', '350', '350'],
    ['HKD', '24000000.00', '2400000000'],
    ['USD', '92233720368547758.07', '9223372036854775807'],
  ])('%s %s is exact: written, stored, cold and cached', async ([currency, amount, minor]) => {
    const shop = await createShop({ products: someProducts(1), currency });
    expect((await shop.setPrices([{ key: 'p1', amount }])).products[0].price.amount).toBe(amount);
    expect(await shop.sql('select price_minor from shelfgate.products')).toEqual([{ price_minor: minor }]);
    const cold = await shop.addGateway();
    expect([await cold.priceOf('p1'), await cold.priceOf('p1')]).toEqual([amount, amount]);
  });

  test('every price from 0.01 to 100.00 is exact from Postgres, Redis and memory', async () => {
    const shop = await createShop({ products: someProducts(10_000), withRedis: true });
    const prices = someProducts(10_000).map(({ key }, index) => ({
      key,
      amount: String(index + 1)
        .padStart(3, '0')
        .replace(/\d\d$/, '.$&'),
    }));
    const writer = await shop.addGateway({ redisUrl: undefined });
    for (let at = 0; at < prices.length; at += 1000) await writer.setPrices(prices.slice(at, at + 1000));
    const second = await shop.addGateway();
    for (const { query } of [shop, second, second]) {
      for (let at = 0; at < prices.length; at += 250) {
        const wanted = prices.slice(at, at + 250);
        const { data } = await query(
          'query($keys: [String!]!) { productsByKey(keys: $keys) { key price { amount } } }',
          {
            keys: wanted.map(({ key }) => key),
          },
        );
        expect(data.productsByKey.map(({ key, price }) => ({ key, ...price }))).toEqual(wanted);
      }
    }
    expect(shop.parts.caches.product.answered.postgres).toBe(10_000);
    expect(second.parts.caches.product.answered).toMatchObject({ redis: 10_000, memory: 10_000 });
  });

  test('an amount that is a number, or not a decimal, is refused', async () => {
    const { query, priceOf } = await createShop({ products: someProducts(1) });
    const document =
      'mutation($amount: Decimal!) { setPrices(input: { prices: [{ key: "p1", amount: $amount }] }) { replayed } }';
    for (const amount of [12.5, '1e3', '1,50', ' 1', '']) {
      const { errors } = await query(document, { amount });
      expect(errors).toMatchObject([
        { message: expect.stringMatching(/A Decimal is a string/), extensions: { code: 'BAD_USER_INPUT' } },
      ]);
    }
    expect(await priceOf('p1')).toBe('1.00');
  });
});

describe.skipIf(!hasServers)('upsertProducts and deleteProducts', () => {
  test('a bad locale is named, and a tenant cannot be given ever more locales', async () => {
    const { query } = await createShop();
    const named = (locales) => ({
      products: [{ key: 'tea', translations: locales.map((locale) => ({ locale, name: 'Tea' })) }],
    });
    const { data } = await query(upsert, named(['ar', 'x y']));
    expect(codes(data.upsertProducts)).toEqual(['INVALID_VALUE products.0.translations.1.locale']);
    const { errors } = await query(upsert, named(Array.from({ length: 101 }, (_, n) => `en-${n}`)));
    expect(errors[0].message).toBe('The limit is 100 locales in a tenant; got 101.');
  });

  test('an omitted field stays, and null clears it', async () => {
    const { query } = await createShop();
    const translations = [{ locale: 'AR', name: 'شاي' }];
    await query(upsert, {
      products: [{ key: '__proto__', name: 'Tea', category: 'Drinks', price: '2', translations }],
    });
    const { data } = await query(upsert, {
      products: [{ key: 'new' }, { key: '__proto__', category: null }],
    });
    expect(data.upsertProducts.products).toEqual([
      { key: 'new', name: null, ar: null, category: null, price: null },
      { key: '__proto__', name: 'Tea', ar: 'شاي', category: null, price: { amount: '2.00' } },
    ]);
  });

  test('one bad row stores none', async () => {
    const { query, sql } = await createShop();
    const { data } = await query(upsert, {
      products: [{ key: 'a' }, { key: '' }, { key: 'b', name: 'x\0' }, { key: 'c', price: '0.001' }],
    });
    expect(codes(data.upsertProducts)).toEqual([
      'INVALID_VALUE products.1.key',
      'INVALID_VALUE products.2.name',
      'INVALID_AMOUNT products.3.price',
    ]);
    expect(await sql('select from shelfgate.products')).toEqual([]);
  });

  test('[fresh] a cached empty list and not-found show a new product, and then its deletion', async () => {
    const shop = await createShop({ withRedis: true });
    const other = await shop.addGateway();
    const look = async () =>
      (await other.query('{ product(key: "a") { key } products { totalCount nodes { key } } }')).data;
    const nothing = { product: null, products: { totalCount: 0, nodes: [] } };
    for (let round = 0; round < 4; round++) expect(await look()).toEqual(nothing);
    await shop.query(upsert, { products: [{ key: 'a' }] });
    for (let round = 0; round < 4; round++) {
      expect(await look()).toEqual({
        product: { key: 'a' },
        products: { totalCount: 1, nodes: [{ key: 'a' }] },
      });
    }
    const { data } = await shop.query(
      'mutation { deleteProducts(keys: ["a", "b"]) { deletedKeys deletedIds } }',
    );
    expect(data.deleteProducts).toEqual({ deletedKeys: ['a'], deletedIds: [expect.any(String)] });
    expect(await look()).toEqual(nothing);
  });
});
