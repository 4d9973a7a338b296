import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { limits } from '../../src/domain/limits.ts';
import { hasServers } from '../support/servers.ts';
import { codes, createStore, sized } from './fixture.ts';

const keysOf = (product) => product.variants.map(({ key }) => key);

describe.skipIf(!hasServers)('upsertProducts', () => {
  test('a list replaces the old one, and a variant that stays keeps what is omitted', async () => {
    const { upsert, priceElsewhere, elsewhere } = await createStore();
    await priceElsewhere();
    const variants = [sized('l', 'L', { price: '14', inStock: false }), sized('m', 'M')];
    const [shirt] = (await upsert({ key: 'shirt', inStock: true, variants })).products;
    expect(shirt.variants).toEqual([
      { ...sized('l', 'L'), sku: null, inStock: false, price: { amount: '14.00' } },
      { ...sized('m', 'M'), sku: 'M-1', inStock: true, price: { amount: '12.00' } },
    ]);
    expect(await elsewhere()).toEqual(['mug mug 4', 'shirt m 11']);

    const { products } = await upsert(
      { key: 'mug', variants: [{ key: 'big' }] },
      { key: 'shirt', variants: [], price: '3' },
    );
    expect(products.map(({ variants }) => variants)).toMatchObject([
      [{ key: 'big', price: null, inStock: null }],
      [{ key: 'shirt', price: { amount: '3.00' } }],
    ]);
    expect(await elsewhere()).toEqual([]);
  });

  test('category and imageUrl replace the first of their lists, and what would not change is not written', async () => {
    const { upsert, column } = await createStore();
    const whole = {
      key: 'hat',
      status: 'DRAFT',
      categories: ['A', 'B', 'C'],
      images: [{ url: 'a', alt: 'Front' }, { url: 'b' }],
      attributes: [
        { name: 'Tag', values: ['y', 'x'] },
        { name: 'Brand', values: ['Z'] },
      ],
      variants: [sized('hat', 'S', { price: '1' })],
    };
    expect(await upsert(whole)).toMatchObject({
      products: [{ ...whole, variants: [{ key: 'hat' }] }],
      changeId: expect.any(String),
    });
    const versions = () =>
      column('select xmin::text from shelfgate.products union all select xmin::text from shelfgate.variants');
    const before = await versions();
    expect((await upsert(whole)).changeId).toBeNull();
    await upsert(whole, { key: 'new' });
    expect(await versions()).toEqual(expect.arrayContaining(before));

    expect((await upsert({ key: 'hat', category: 'C', imageUrl: 'c' })).products[0]).toMatchObject({
      status: 'DRAFT',
      categories: ['C', 'B'],
      images: [
        { url: 'c', alt: null },
        { url: 'b', alt: null },
      ],
      attributes: whole.attributes,
    });
    const cleared = await upsert({ key: 'hat', category: null, imageUrl: null, attributes: null });
    expect(cleared.products[0]).toMatchObject({ categories: [], images: [], attributes: [] });
  });

  test('[fresh] a cart finds a variant that has moved since the last poll', async () => {
    const { query, sql, parts } = await createStore();
    await sql('update shelfgate.log_state set lease_ms = 2000, wait_ms = 2000');
    await parts.lease.catchUp();
    await query('{ productsByKey(keys: ["mug", "shirt"]) { key } }');
    await sql(`update shelfgate.products set price_minor = null, in_stock = null;
      update shelfgate.variants set product_key = 'mug' where key = 'm'`);
    const { data } = await query('{ variantsByKey(keys: ["m"]) { price { amount } } }');
    expect(data.variantsByKey).toEqual([{ price: { amount: '12.00' } }]);
  });

  test('what breaks a rule is named by its path, and nothing is stored', async () => {
    const { upsert, column } = await createStore();
    const twice = [
      { name: 'Size', value: 'S' },
      { name: 'Size', value: '' },
    ];
    const refusals = [
      [{ key: 'shirt', price: '1', inStock: true }, 'INVALID_VALUE inStock', 'INVALID_VALUE price'],
      [{ key: 'hat', price: '1', variants: [{ key: 'h' }] }, 'INVALID_VALUE price'],
      [{ key: 'hat', variants: [{ key: 'h' }, { key: 's' }] }, 'DUPLICATE_KEY variants.1.key'],
      [{ key: 'hat', variants: [{ key: 'mug' }] }, 'DUPLICATE_KEY variants.0.key'],
      [{ key: 'hat', variants: [{ key: 'fine' }] }, 'DUPLICATE_KEY variants.0.key'],
      [{ key: 'hat', variants: [{ key: 'h' }, { key: 'h' }] }, 'DUPLICATE_KEY variants.1.key'],
      [{ key: 's' }, 'DUPLICATE_KEY key'],
      [
        { key: 'hat', variants: [{ key: 'h', sku: '\0', selectedOptions: twice, compareAt: '0.001' }] },
        'INVALID_VALUE variants.0.sku',
        'INVALID_VALUE variants.0.selectedOptions.1.name',
        'INVALID_VALUE variants.0.selectedOptions.1.value',
        'INVALID_AMOUNT variants.0.compareAt',
      ],
      [
        { key: 'hat', status: null, category: 'A', categories: ['B'] },
        'INVALID_VALUE status',
        'INVALID_VALUE category',
      ],
    ] as const;
    for (const [product, ...expected] of refusals) {
      expect(codes(await upsert({ key: 'fine' }, product))).toEqual(
        expected.map((it) => it.replace(' ', ' products.1.')),
      );
    }
    expect(await column('select key from shelfgate.products order by 1')).toEqual(['mug', 'shirt']);
  });

  test('one request may move a variant with its prices, or hand its key to a product', async () => {
    const { upsert, priceElsewhere, elsewhere } = await createStore();
    await priceElsewhere();
    const { products } = await upsert(
      { key: 'hat', variants: [{ key: 'm' }, { key: 'shirt' }] },
      { key: 's' },
      { key: 'shirt', variants: [{ key: 'xl' }] },
    );
    expect(products.map(keysOf)).toEqual([['m', 'shirt'], ['s'], ['xl']]);
    expect(products.map(({ variants }) => variants[0].price?.amount)).toEqual([
      '12.00',
      undefined,
      undefined,
    ]);
    expect(await elsewhere()).toEqual(['hat m 11', 'mug mug 4']);
    expect(codes(await upsert({ key: 'shirt', variants: [] }))).toEqual(['DUPLICATE_KEY products.0.key']);
  });

  test('takes 2,048 variants and 250 images, and no more', async () => {
    const { upsert } = await createStore();
    const variants = (count, prefix = 'v') => Array.from({ length: count }, (_, n) => ({ key: prefix + n }));
    const images = (count) => Array.from({ length: count }, (_, n) => ({ url: `u${n}` }));
    const [hat] = (await upsert({ key: 'hat', variants: variants(2048), images: images(250) })).products;
    expect(hat).toMatchObject({ variants: variants(2048), images: images(250) });
    expect((await upsert({ key: 'hat', variants: variants(2049) })).message).toMatch(
      /2048 variants of a product/,
    );
    expect((await upsert({ key: 'hat', images: images(251) })).message).toMatch(/250 images/);
    const many = [...'abcdef'].map((key) => ({ key, variants: variants(2000, key) }));
    expect((await upsert(...many)).message).toMatch(/10000 variants in a mutation/);
  });

  test('the variants that it wrote are read without Postgres', async () => {
    const { upsert, setPrices, query, parts } = await createStore();
    const { product, variant, prices } = parts.caches;
    const fills = [product, variant, prices].map((cache) => vi.spyOn(cache, 'writeThrough'));
    await upsert({ key: 'hat', variants: [{ key: 'h' }] });
    await setPrices([{ key: 'h', amount: '3' }], { list: 'eu' });
    await vi.waitFor(
      () =>
        expect(fills.map(({ mock }) => mock.settledResults.at(-1)?.type)).toEqual(Array(3).fill('fulfilled')),
      5000,
    );
    const { data, extensions } = await query(
      'query @explain { variantsByKey(keys: ["h"]) { price(list: "eu") { amount } } }',
    );
    expect([data.variantsByKey[0].price.amount, extensions.explain.sqlCalls]).toEqual(['3.00', 0]);
  });

  test('a change to products that are too large to give back is refused', async () => {
    const { upsert, sql, column } = await createStore();
    const limit = vi.spyOn(limits, 'writtenVariants', 'get').mockReturnValue(1 as never);
    onTestFinished(() => limit.mockRestore());
    await sql("update shelfgate.products set name = 'Old'");
    expect((await upsert({ key: 'shirt', name: 'New' })).message).toMatch(
      /variants in the products .*; got 2/,
    );
    expect(await column('select distinct name from shelfgate.products')).toEqual(['Old']);
  });

  test('of concurrent claims to one key, exactly one is stored', async () => {
    const { upsert } = await createStore();
    for (const key of 'abcde') {
      const outcomes = await Promise.all([
        upsert({ key }),
        ...[1, 2, 3].map((n) => upsert({ key: key + n, variants: [{ key }] })),
      ]);
      expect(outcomes.flatMap(({ userErrors }) => userErrors.map(({ code }) => code))).toEqual(
        Array(3).fill('DUPLICATE_KEY'),
      );
    }
  });

  test('keeps what another transaction wrote to a variant while it waited', async () => {
    const { upsert, begin, untilBlocked } = await createStore();
    const other = await begin();
    await other.query("update shelfgate.variants set price_minor = 1 where key = 's'");
    const waiting = upsert({ key: 'shirt', variants: [{ key: 's', sku: 'new' }] });
    await untilBlocked();
    await other.query('commit');
    expect((await waiting).products[0].variants).toMatchObject([{ sku: 'new', price: { amount: '0.01' } }]);
  });

  test('no mutation reports a change that a trigger skipped or altered', async () => {
    const { upsert, setPrices, query, sql, column } = await createStore();
    await sql(`create function meddle() returns trigger language plpgsql as $$ begin
        if tg_op = 'DELETE' then return case when old.key <> 'mug' then old end; end if;
        if new.price_minor = 700 then return null; end if;
        if new.price_minor = 800 then new.price_minor := 799; end if;
        return new;
      end $$;
      create trigger meddle before insert or update or delete on shelfgate.products for each row execute function meddle();
      create trigger meddle before insert or update on shelfgate.variants for each row execute function meddle();
      create trigger meddle before insert or update on shelfgate.list_prices for each row execute function meddle()`);
    for (const amount of ['7', '8']) {
      for (const list of ['default', 'eu']) {
        const outcome = await setPrices(
          [
            { key: 's', amount: '1' },
            { key: 'mug', amount },
          ],
          { list },
        );
        expect(codes(outcome)).toEqual(['PRICE_NOT_STORABLE input.prices.1.amount']);
      }
      for (const product of [
        { key: 'mug', price: amount },
        { key: 'hat', variants: [{ key: 'h', price: amount }] },
      ]) {
        expect(codes(await upsert({ key: 'fine' }, product))).toEqual(['INVALID_VALUE products.1']);
      }
    }
    const { data } = await query(
      'mutation { deleteProducts(keys: ["shirt", "mug"]) { deletedKeys userErrors { code field } } }',
    );
    expect([data.deleteProducts.deletedKeys, codes(data.deleteProducts)]).toEqual([
      [],
      ['INVALID_VALUE keys.1'],
    ]);
    expect(
      await column(`select key, price_minor from shelfgate.products union all select key, price_minor from shelfgate.variants
        union all select variant_key, price_minor from shelfgate.list_prices order by 1`),
    ).toEqual(['m 1200', 'mug 500', 's 1000', 'shirt ']);
  });
});
