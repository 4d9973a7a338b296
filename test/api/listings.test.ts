import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const listing = `query($search: String, $filter: ProductFilter, $sort: ProductSort, $locale: String,
    $first: Int, $after: String, $last: Int, $before: String) {
  products(search: $search, filter: $filter, sort: $sort, locale: $locale,
      first: $first, after: $after, last: $last, before: $before) {
    edges { cursor node { key } } pageInfo { hasNextPage hasPreviousPage startCursor endCursor } } }`;

const keysOf = ({ data }) => data.products.edges.map(({ node }) => node.key);

async function walk(query, variables, backwards) {
  const keys = [];
  for (let cursor = null, more = true; more; ) {
    const answer = await query(listing, {
      ...variables,
      ...(backwards ? { last: 37, before: cursor } : { first: 37, after: cursor }),
    });
    const { pageInfo } = answer.data.products;
    expect(backwards ? pageInfo.hasNextPage : pageInfo.hasPreviousPage).toBe(cursor !== null);
    keys[backwards ? 'unshift' : 'push'](...keysOf(answer));
    [cursor, more] = backwards
      ? [pageInfo.startCursor, pageInfo.hasPreviousPage]
      : [pageInfo.endCursor, pageInfo.hasNextPage];
  }
  return keys;
}

describe.skipIf(!hasServers)('paging', () => {
  const products = someProducts(700, (n) => ({
    name: n % 13 === 0 ? null : `${n % 2 ? 'item' : 'ITEM'} ${n % 5}`,
    price_minor: n % 11 === 0 ? null : [12_000, 12_000, 5, 900][n % 4],
    category: `c${n % 3}`,
    in_stock: n % 7 === 0 ? null : n % 2 === 0,
    created_at: `2026-01-01T00:00:00.00000${n % 6}Z`,
  }));
  const compare = (a, b) => (a < b ? -1 : Number(a > b));
  const orders = {
    KEY: [() => 0, 1],
    NAME: [({ name }) => name?.toLowerCase(), 1],
    NEWEST: [({ created_at }) => created_at, -1],
    PRICE_ASC: [({ price_minor }) => price_minor, 1],
    PRICE_DESC: [({ price_minor }) => price_minor, -1],
  };
  const sorted = (rows, [by, sign]) =>
    rows
      .toSorted(
        (a, b) =>
          Number(by(a) == null) - Number(by(b) == null) ||
          sign * (compare(by(a), by(b)) || compare(a.key, b.key)),
      )
      .map(({ key }) => key);

  let shop: Awaited<ReturnType<typeof createShop>>;
  beforeAll(async () => {
    shop = await createShop({ products, lasting: true });
  });
  afterAll(() => shop.close());

  test.for(Object.keys(orders))(
    '%s gives every row once through hundreds of ties, both ways',
    async (sort) => {
      const expected = sorted(products, orders[sort]);
      expect(await walk(shop.query, { sort }, false)).toEqual(expected);
      expect(await walk(shop.query, { sort }, true)).toEqual(expected);
    },
  );

  test('a search pages through every match once, both ways', async () => {
    const forwards = await walk(shop.query, { search: 'ite' }, false);
    expect(forwards.toSorted()).toEqual(
      sorted(
        products.filter(({ name }) => name),
        orders.KEY,
      ),
    );
    expect(await walk(shop.query, { search: 'ite' }, true)).toEqual(forwards);
  });

  test('filters combine, and counts and facets describe all matches', async () => {
    const filter = { categories: ['c2', 'c0'], minPrice: '0.051', maxPrice: '120', inStock: false };
    const matches = products.filter((p) => p.category !== 'c1' && p.price_minor > 5 && p.in_stock === false);
    expect(await walk(shop.query, { filter, sort: 'PRICE_DESC' }, false)).toEqual(
      sorted(matches, orders.PRICE_DESC),
    );
    const { data } = await shop.query(
      `query($filter: ProductFilter) { products(filter: $filter, first: 0) { totalCount nodes { key }
        facets { categories { category count } ...Range } } } fragment Range on Facets { lowest { amount } highest { amount } }`,
      { filter },
    );
    const count = (category) => ({ category, count: matches.filter((p) => p.category === category).length });
    expect(data.products).toEqual({
      totalCount: matches.length,
      nodes: [],
      facets: {
        categories: expect.arrayContaining([count('c0'), count('c2')]),
        lowest: { amount: '9.00' },
        highest: { amount: '120.00' },
      },
    });
  });

  test('a page has 24 rows unless asked otherwise, and may lie between two cursors', async () => {
    const page = await shop.query(listing, { sort: 'PRICE_ASC' });
    const { edges } = page.data.products;
    expect(edges).toHaveLength(24);
    const between = await shop.query(listing, {
      sort: 'PRICE_ASC',
      after: edges[2].cursor,
      before: edges[7].cursor,
    });
    expect(keysOf(between)).toEqual(keysOf(page).slice(3, 7));
  });

  test('[tenants-apart] a cursor is refused under another tenant, sort or filter', async () => {
    await shop.addTenant('other');
    const after = (await shop.query(listing, { sort: 'PRICE_ASC' })).data.products.pageInfo.endCursor;
    const newest = (await shop.query(listing, { sort: 'NEWEST' })).data.products.pageInfo.endCursor;
    const [identity, , key] = JSON.parse(Buffer.from(newest, 'base64url').toString());
    const dated = (time) => Buffer.from(JSON.stringify([identity, time, key])).toString('base64url');
    const answers = [
      await shop.query(listing, { sort: 'NEWEST', after: dated('0000-01-01') }),
      await shop.query(listing, { sort: 'NEWEST', after: dated('2026-01-01T00:00:00+23:59') }),
      await (await shop.as('other'))(listing, { sort: 'PRICE_ASC', after }),
      await shop.query(listing, { sort: 'PRICE_DESC', after }),
      await shop.query(listing, { sort: 'PRICE_ASC', filter: { inStock: true }, after }),
      await shop.query(listing, { sort: 'PRICE_ASC', after: 'rubbish' }),
    ];
    for (const { errors } of answers)
      expect(errors).toMatchObject([
        { message: expect.stringMatching(/cursor/), extensions: { code: 'BAD_USER_INPUT' } },
      ]);
  });
});

describe.skipIf(!hasServers)('list invalidation', () => {
  const products = someProducts(6, (n) => ({ category: n <= 3 ? 'tea' : 'coffee' }));

  test('[fresh] the dearest product, made the cheapest, leads the cached listing and enters the price filter', async () => {
    const { query, setPrices } = await createShop({ products });
    const look = async () => [
      keysOf(await query(listing, { sort: 'PRICE_ASC', first: 2 })),
      keysOf(await query(listing, { filter: { maxPrice: '1.50' } })),
      (await query('{ products { facets { highest { amount } } } }')).data.products.facets.highest.amount,
    ];
    for (let round = 0; round < 4; round++) expect(await look()).toEqual([['p1', 'p2'], ['p1'], '6.00']);
    await setPrices([{ key: 'p6', amount: '0.50' }]);
    expect(await look()).toEqual([['p6', 'p1'], ['p1', 'p6'], '5.00']);
  });

  test('a price change leaves warm the lists of other categories, and those that ignore price', async () => {
    const { query, setPrices } = await createShop({ products });
    const document = `query @explain {
      other: products(filter: { categories: ["coffee"] }, sort: PRICE_ASC) { nodes { key } }
      byName: products(sort: NAME) { totalCount facets { categories { count } } nodes { price { amount } } }
      search: products(search: "product") { nodes { key } } }`;
    await query(document);
    await setPrices([{ key: 'p1', amount: '77' }]);
    const { data, extensions } = await query(document);
    expect(data.byName.nodes[0].price.amount).toBe('77.00');
    const lists = extensions.explain.lookups.filter(({ kind }) => kind !== 'product');
    expect(lists.map(({ tier }) => tier)).toEqual(Array(6).fill('memory'));
  });

  test('counts and facets are computed only when asked for', async () => {
    const { query } = await createShop({ products });
    const kinds = async (fields) =>
      new Set(
        (await query(`query @explain { products { ${fields} } }`)).extensions.explain.lookups.map(
          ({ kind }) => kind,
        ),
      );
    expect(await kinds('nodes { key }')).toEqual(new Set(['page', 'product']));
    expect(await kinds('totalCount')).toEqual(new Set(['count']));
  });
});

describe.skipIf(!hasServers)('search', () => {
  const products = [
    { key: 'extra', name: 'Panadol Extra', names: { ar: 'بانادول إكسترا' } },
    { key: 'mint', name: 'Toothpaste extra mint', names: { ar: 'معجون أَكْسـترا نعناع' } },
    { key: 'coffee', name: 'Café Crème', names: { ar: 'قهوة مقهى' } },
    { key: 'SKU-991', name: '宇治抹茶ラテ' },
    { key: 'mixed', name: '茶と抹の本' },
    { key: 'brand', name: 'Nurofen™ 🍕Plus' },
    { key: 'long', name: 'Zinc extraordinary 100% (a&b)' },
  ];
  let shop: Awaited<ReturnType<typeof createShop>>;
  beforeAll(async () => {
    shop = await createShop({ products, lasting: true });
  });
  afterAll(() => shop.close());
  const find = async (search, more = {}) => keysOf(await shop.query(listing, { search, ...more }));

  test('any form of alef finds the same rows, under any locale', async () => {
    for (const search of ['اكسترا', 'إكسترا', 'أكسترا', 'آكسترا']) {
      for (const locale of [undefined, 'ar', 'en-US']) {
        expect(await find(search, { locale, sort: 'KEY' })).toEqual(['extra', 'mint']);
      }
    }
  });

  test.for([
    ['CAFE creme', ['coffee']],
    ['قهوه مقهي', ['coffee']],
    ['pana', ['extra']],
    ['pana extra', ['extra']],
    ['sku-991', ['SKU-991']],
    ['抹茶', ['SKU-991']],
    ['ラテ', ['SKU-991']],
    ['extra', ['extra', 'mint', 'long']],
    ['(a&b)', ['long']],
    ["zinc' | !mint:* \\", []],
    ['nurofen plus', ['brand']],
    ['%', []],
    ['zinc\0', ['long']],
  ])('%s finds %j', async ([search, keys]) => {
    expect(await find(search)).toEqual(keys);
  });

  test('name order follows the locale, with its fallbacks', async () => {
    const first = async (locale) => (await find(undefined, { sort: 'NAME', locale })).slice(0, 4);
    expect(await first('fr')).toEqual(['coffee', 'brand', 'extra', 'mint']);
    expect(await first('ar-EG')).toEqual(['brand', 'long', 'extra', 'coffee']);
  });
});
