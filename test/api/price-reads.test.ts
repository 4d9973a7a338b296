import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { subscribe } from '../support/events.ts';
import { hasServers } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { createWardrobe, onEveryLane } from './wardrobe.ts';

const line = `query($list: String) { variantsByKey(keys: ["shirt-s"]) {
  price(list: $list) { amount currencyCode } compareAtPrice(list: $list) { amount } saleEndsAt(list: $list) } }`;

/** Each distinct answer, as its price, compare-at price and the sale's end. */
const prices = async (ask, list) =>
  (await onEveryLane(ask, line, { list })).map(
    ({
      data: {
        variantsByKey: [variant],
      },
    }) =>
      [variant.price?.amount, variant.compareAtPrice?.amount, variant.saleEndsAt].filter(Boolean).join(' '),
  );

describe.skipIf(!hasServers)('reading prices', () => {
  test('a list has its own currency and digits in lookups, filters, order, facets and cursors', async () => {
    const { shopper } = await createWardrobe();
    const listing = `query($list: String, $after: String, $filter: ProductFilter) {
      products(list: $list, sort: PRICE_ASC, first: 1, after: $after, filter: $filter) {
        nodes { key price(list: $list) { amount currencyCode } } pageInfo { endCursor }
        facets { lowest { amount currencyCode } highest { amount } } } }`;
    const [{ data }, ...others] = await onEveryLane(shopper, listing, { list: 'jordan' });
    const lowest = { amount: '9.125', currencyCode: 'JOD' };
    expect([data.products, ...others]).toMatchObject([
      { nodes: [{ key: 'shirt', price: lowest }], facets: { lowest, highest: { amount: '12.000' } } },
    ]);
    const keys = async (variables) => {
      const answer = await shopper(listing, variables);
      return answer.errors?.[0].extensions.code ?? answer.data.products.nodes[0].key;
    };
    const after = data.products.pageInfo.endCursor;
    expect(await keys({})).toBe('cap');
    expect(await keys({ list: 'jordan', after })).toBe('cap');
    expect(await keys({ list: 'jordan', filter: { minPrice: '9.125' } })).toBe('shirt');
    expect(await keys({ list: 'jordan', filter: { minPrice: '9.126' } })).toBe('cap');
    expect(await keys({ after })).toBe('BAD_USER_INPUT');
    expect(await keys({ list: 'mars' })).toBe('BAD_USER_INPUT');
  });

  test('[fresh] a kept rendition spares the lookup of its list, and follows a change to it', async () => {
    const { shopper, sql, parts } = await createWardrobe();
    expect(await prices(shopper, 'jordan')).toEqual(['9.125']);
    const peek = vi.spyOn(parts.caches.prices, 'peek');
    await shopper(line, { list: 'jordan', unlike: 'any before' });
    expect(peek).not.toHaveBeenCalled();
    await sql("update shelfgate.list_prices set price_minor = 9000 where list_id = 'jordan'");
    await oneLease();
    expect(await prices(shopper, 'jordan')).toEqual(['9.000']);
  });

  test.for([
    ['default', '25.00', '11.11'],
    ['jordan', '9.125', '1.111'],
  ])(
    '[on-time] a sale in the list %s starts and ends to the millisecond on every lane, with no fill',
    async ([list, regular, reduced]) => {
      const { shopper, addSale, setTime, parts } = await createWardrobe();
      const { startsAt, endsAt } = await addSale('flash', list, 1111);
      await setTime(startsAt - 1);
      expect(await prices(shopper, list)).toEqual([regular]);
      const byGet = (headers) => shopper(line, { list }, { method: 'GET', headers });
      await Promise.all([byGet({}), byGet({})]);
      const unchanged = { 'if-none-match': (await byGet({})).headers.get('etag') };
      expect((await byGet(unchanged)).status).toBe(304);
      const fills = Object.values(parts.caches).map(({ kind }) => vi.spyOn(kind, 'select'));

      await setTime(startsAt);
      expect((await byGet(unchanged)).status).toBe(200);
      for (const time of [startsAt, endsAt - 1]) {
        await setTime(time);
        expect(await prices(shopper, list)).toEqual([
          `${reduced} ${regular} ${new Date(endsAt).toISOString()}`,
        ]);
      }
      await setTime(endsAt);
      expect(await prices(shopper, list)).toEqual([regular]);
      expect(fills.flatMap(({ mock }) => mock.calls)).toEqual([]);
    },
  );

  test('[on-time] a subscriber hears a sale start and end, and nothing of what it does not see', async () => {
    const { url, tokenWith, addSale, setTime, sql, parts } = await createWardrobe();
    const stream = await subscribe(
      url,
      await tokenWith([]),
      `subscription { productChanged(keys: ["shirt", "coat"]) { product {
        name usd: price { amount } jod: price(list: "jordan") { amount } } } }`,
    );
    onTestFinished(stream.close);
    const next = async () => {
      const { product } = (await stream.next()).data.productChanged;
      return product && `${product.name} ${product.usd.amount} ${product.jod.amount}`;
    };
    expect([await next(), await next()]).toEqual(['Shirt 20.00 9.125', null]);

    const considered = vi.spyOn(parts.feed, 'sent');
    const { startsAt, endsAt } = await addSale('flash', 'jordan', 1111);
    await sql(`update shelfgate.list_prices set price_minor = 707 where list_id = 'trade';
      update shelfgate.products set name = 'Still secret' where key = 'coat'`);
    await vi.waitFor(
      () =>
        expect(considered.mock.calls.map(([, key]) => key)).toEqual(
          expect.arrayContaining(['shirt', 'coat']),
        ),
      10_000,
    );
    await setTime(startsAt);
    expect(await next()).toBe('Shirt 20.00 1.111');
    await setTime(endsAt);
    expect(await next()).toBe('Shirt 20.00 9.125');
  });

  test('a subscriber hears of a change to what it does not select, once that is public', async () => {
    const { url, tokenWith, addSale, setTime, sql, parts } = await createWardrobe();
    const stream = await subscribe(
      url,
      await tokenWith([]),
      'subscription { productChanged(keys: ["shirt"]) { product { name } } }',
    );
    onTestFinished(stream.close);
    const next = async () => (await stream.next()).data.productChanged.product.name;
    await next();
    const considered = vi.spyOn(parts.feed, 'sent');
    const { startsAt } = await addSale('flash', 'default', 1111);
    await vi.waitFor(() => expect(considered).toHaveBeenCalled(), 10_000);
    await sql("update shelfgate.products set name = 'Blouse' where key = 'shirt'");
    expect(await next()).toBe('Blouse');
    await setTime(startsAt);
    expect(await next()).toBe('Blouse');
  });

  test('a refused literal names its field and place, and a time needs an offset', async () => {
    const { query } = await createWardrobe();
    const { errors } = await query(
      'mutation {\n setPrices(input: { prices: [{ key: "cap", amount: 12.5 }] }) { replayed } }',
    );
    expect(errors).toMatchObject([
      {
        message: expect.stringMatching(/"amount".*put it in quotes/),
        locations: [{ line: 2, column: 52 }],
        extensions: { code: 'BAD_USER_INPUT' },
      },
    ]);
    for (const startsAt of [
      '2030-01-01T00:00:00',
      '2030-02-30T00:00:00Z',
      '2030-01-01',
      '0000-01-01T00:00:00Z',
      5,
    ]) {
      const refused = await query(
        'mutation($startsAt: DateTime) { scheduleSale(input: { key: "s", startsAt: $startsAt }) { sale { key } } }',
        { startsAt },
      );
      expect(refused.errors).toMatchObject([
        { message: expect.stringContaining('A DateTime is'), extensions: { code: 'BAD_USER_INPUT' } },
      ]);
    }
  });
});
