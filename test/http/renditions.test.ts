import { setImmediate } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Refusal } from '../../src/domain/errors.ts';
import { createWardrobe } from '../api/wardrobe.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';

const line = '{ key price { amount } }';
const cart = `query($keys: [String!]!, $entities: [_Any!]!) {
  productsByKey(keys: $keys) ${line}
  variantsByKey(keys: $keys) ${line}
  _entities(representations: $entities) { ... on Product ${line} ... on Variant ${line} } }`;

let requests = 0;

/** The price of the key as a product and as a variant, in a request that is like no other, and so is not stored. */
async function pricesOf(ask, key) {
  const entities = ['Product', 'Variant'].map((__typename) => ({ __typename, key }));
  const { data } = await ask(cart, { keys: [key], entities, unused: requests++ });
  const amounts = (items) => items.map((item) => item?.price?.amount ?? null);
  expect(amounts(data._entities)).toEqual(amounts([...data.productsByKey, ...data.variantsByKey]));
  return amounts(data._entities);
}

/** Asks until the lines are rendered and kept. */
async function warm(ask, key) {
  for (let round = 0; round < 7; round++) await pricesOf(ask, key);
}

describe.skipIf(!hasServers)('a line of a cart that was kept under its key', () => {
  const settings = { auditRate: 0 };

  test('spares the lookups, and counts as a read from memory', async () => {
    const { query, parts } = await createShop({ products: someProducts(1), settings });
    await warm(query, 'p1');
    const { product } = parts.caches;
    const [peeks, before] = [vi.spyOn(product, 'peek'), product.answered.memory];
    expect(await pricesOf(query, 'p1')).toEqual(['1.00', '1.00']);
    expect([peeks.mock.calls.length, product.answered.memory - before]).toEqual([0, 4]);
  });

  test('[tenants-apart] is not shown to another tenant that has the same key', async () => {
    const { query, as, addTenant, parts } = await createShop({ products: someProducts(1), settings });
    await addTenant('other', 'USD', [{ key: 'p1', price_minor: 900 }]);
    await warm(query, 'p1');
    // Nothing promises that two tenants' versions differ.
    parts.changeLog.tenant('other').version = parts.changeLog.tenant('acme').version;
    expect(await pricesOf(await as('other'), 'p1')).toEqual(['9.00', '9.00']);
  });

  test.for([
    ['a price', "update shelfgate.variants set price_minor = 1900 where key = 'shirt-s'", '19.00'],
    ['a draft', "update shelfgate.products set status = 'DRAFT' where key = 'shirt'", null],
    ['a move to a draft', "update shelfgate.variants set product_key = 'coat' where key = 'shirt-s'", null],
    ['a delete', "delete from shelfgate.products where key = 'shirt'", null],
    ['a truncation', 'truncate shelfgate.variants', null],
  ])('[plain-sql] follows %s', async ([, change, amount]) => {
    const { shopper, sql } = await createWardrobe({ settings });
    for (const key of ['shirt', 'shirt-s']) await warm(shopper, key);
    await sql(change);
    await oneLease();
    expect(await pricesOf(shopper, 'shirt-s')).toEqual([null, amount]);
    const lowest = change.includes('product_key') ? '20.00' : amount;
    expect(await pricesOf(shopper, 'shirt')).toEqual([lowest, null]);
  });

  test('[on-time] ends when a sale starts, and when it ends', async () => {
    const { shopper, addSale, setTime } = await createWardrobe({ settings });
    const { startsAt, endsAt } = await addSale('spring', 'default', 1000);
    for (const [now, amount] of [
      [startsAt - 1, '25.00'],
      [startsAt, '10.00'],
      [endsAt, '25.00'],
    ]) {
      await setTime(now);
      expect(await pricesOf(shopper, 'shirt-s')).toEqual([null, amount]);
      await warm(shopper, 'shirt-s');
    }
  });

  test('[tenants-apart] is of no draft, whoever has asked for one', async () => {
    const { query } = await createWardrobe({ settings });
    const document = 'query($all: Boolean) { productsByKey(keys: ["coat"], includeDrafts: $all) { key } }';
    for (let round = 0; round < 8; round++) {
      expect((await query(document, { all: true, round })).data.productsByKey).toEqual([{ key: 'coat' }]);
    }
    expect((await query(document, { all: false })).data.productsByKey).toEqual([null]);
  });
});

test.skipIf(!hasServers)(
  'an error in both a cold and a warm line of a cart is waited for in both',
  async () => {
    const { query, parts } = await createShop({ products: someProducts(2) });
    const unhandled = vi.fn();
    process.on('unhandledRejection', unhandled);
    onTestFinished(() => void process.off('unhandledRejection', unhandled));
    const document = `query($keys: [String!]!, $locale: String) {
    productsByKey(keys: $keys) { name(locale: $locale) } }`;
    for (let round = 0; round < 6; round++) await query(document, { keys: ['p2'], round });
    expect(parts.traffic.byLane.compiled.requests).toBeGreaterThan(0);
    expect((await query(document, { keys: ['p1', 'p2'], locale: '!' })).errors).toHaveLength(2);
    expect(unhandled).not.toHaveBeenCalled();
  },
);

describe.skipIf(!hasServers)('[neighbours] what is still being read when an error has been answered', () => {
  const shown = '{ product { description variants { selectedOptions { name } } } }';
  const variants = (key) => Array(100).fill({ __typename: 'Variant', key });

  test.for([
    [
      'a line of a compiled cart',
      `query($entities: [_Any!]!) { _entities(representations: $entities) { ... on Variant ${shown} } }`,
      6,
    ],
    [
      'another field in Yoga',
      `query($entities: [_Any!]!) { productsByKey(keys: ["cap"]) { key }
        variantsByKey(keys: [${Array(100).fill('"shirt-m"')}]) ${shown} _entities(representations: $entities) { __typename } }`,
      0,
    ],
  ])('takes no room: %s', async ([, document, warmUps]) => {
    const { query, sql, parts } = await createWardrobe();
    await sql("update shelfgate.products set description = repeat('long ', 1000)");
    await oneLease();
    await query('{ product(key: "shirt") { key } }');
    for (let round = 0; round < warmUps; round++)
      await query(document, { entities: variants('shirt-s'), round });

    const { product, variant } = parts.caches;
    vi.spyOn(product, 'load').mockRejectedValue(new Refusal('OVERLOADED', 'Too much work is waiting.'));
    const loads = vi.spyOn(variant, 'load');
    const entities = [{ __typename: 'Product', key: 'cap' }, ...variants('shirt-m')];
    expect((await query(document, { entities })).errors[0].extensions.code).toBe('OVERLOADED');
    await loads.mock.results[0].value;
    await setImmediate();
    expect(parts.allowances.answers.held).toBe(0);
  });
});
