import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { CompiledLane } from '../../src/fast-lane/compiled-lane.ts';
import { createWardrobe } from '../api/wardrobe.ts';
import { client, tokenFor } from '../support/gateway.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const one = fc.constantFrom;
const directive = fc.oneof(
  { weight: 12, arbitrary: fc.constant('') },
  one('@include(if: $flag)', '@skip(if: $flag)', '@skip(if: true)', '@include(if: true)'),
);
const alias = fc.oneof(
  { weight: 8, arbitrary: fc.constant('') },
  one('a', 'bytes', 'nodesRendered', 'given', 'constructor', 'toJSON', 'then'),
);

/** A selection set on `type` from these fields, with aliases, directives and inline fragments. */
function selectionOn(type, fields) {
  const field = fc
    .tuple(alias, fc.oneof(...fields), directive)
    .map(([name, [head, below = ''], condition]) => `${name && `${name}:`} ${head} ${condition} ${below}`);
  const fragment = fc
    .tuple(field, directive)
    .map(([inner, condition]) => `... on ${type} ${condition} { ${inner} }`);
  return fc
    .array(fc.oneof({ weight: 5, arbitrary: field }, fragment), { minLength: 1, maxLength: 4 })
    .map((parts) => `{ ${parts.join(' ')} }`);
}
const leaves = (...names) => names.map((name) => fc.constant([name]));
const branch = (heads, below) => fc.tuple(one(...heads), below);

const money = selectionOn('Money', leaves('amount', 'currencyCode', '__typename'));
const prices = branch(['price', 'p: price(list: $list)', 'compareAtPrice(list: "jordan")'], money);
const variant = fc.oneof(
  {
    weight: 4,
    arbitrary: selectionOn('Variant', [
      ...leaves('id', 'key', 'inStock', 'saleEndsAt'),
      prices,
      branch(['selectedOptions'], fc.constant('{ name value }')),
      branch(['product'], one('{ ...Card }', '{ status variants { key } }', '{ views }')),
    ]),
  },
  fc.constant('{ ...Line }'),
);
const product = fc.oneof(
  {
    weight: 4,
    arbitrary: selectionOn('Product', [
      ...leaves(
        'id',
        'key',
        'slug',
        'inStock',
        'views',
        '__typename',
        'n: name(locale: $locale)',
        'name',
        'description(locale: "ar")',
      ),
      prices,
      branch(['variants'], variant),
      branch(['variants'], variant),
      branch(['options', 'attributes'], fc.constant('{ name values }')),
    ]),
  },
  fc.constant('{ ...Card }'),
);
const connection = selectionOn('ProductConnection', [
  ...leaves('totalCount'),
  branch(['nodes'], product),
  branch(['edges'], selectionOn('ProductEdge', [...leaves('cursor'), branch(['node'], product)])),
  branch(['pageInfo'], fc.constant('{ hasNextPage endCursor }')),
  branch(
    ['facets', 'f: facets(multiSelect: $flag)'],
    one(
      '{ categories { category count } }',
      '{ lowest { amount } }',
      '{ attributes { name values { value count } } }',
    ),
  ),
]);
const root = selectionOn('Query', [
  ...leaves('__typename'),
  branch(['product(key: $key)'], product),
  branch(['productsByKey(keys: $keys)', 'd: productsByKey(keys: $keys, includeDrafts: $flag)'], product),
  branch(['variantsByKey(keys: $keys)'], variant),
  branch(
    [
      '_entities(representations: [{ __typename: "Product", key: $key }, { __typename: "Variant", key: "shirt-s" }])',
    ],
    fc
      .tuple(product, variant)
      .map(([first, second]) => `{ ... on Product ${first} ... on Variant ${second} }`),
  ),
  branch(['products(first: $first, sort: $sort, filter: $filter, list: $list)'], connection),
  branch(
    ['node(id: "UHJvZHVjdDphY21lOnAx")'],
    product.map((fields) => `{ id ... on Product ${fields} }`),
  ),
]);

const definitions = {
  key: 'String = "p2"',
  keys: '[String!]!',
  flag: 'Boolean = true',
  locale: 'String',
  list: 'String',
  first: 'Int',
  sort: 'ProductSort',
  filter: 'ProductFilter',
};
const fragments = {
  Line: 'Variant { key product { ...Card } }',
  Card: 'Product { key t: name(locale: $locale) }',
};
const document = root.map((fields) => {
  let text = fields;
  for (const [name, body] of Object.entries(fragments)) {
    if (text.includes(`...${name}`)) text += ` fragment ${name} on ${body}`;
  }
  const used = Object.keys(definitions).filter((name) => new RegExp(`\\$${name}\\b`).test(text));
  return `query ${used.length > 0 ? `(${used.map((name) => `$${name}: ${definitions[name]}`)})` : ''} ${text}`;
});

const mostly = (good, bad) => fc.oneof({ weight: 12, arbitrary: one(...good) }, one(...bad));
const variables = fc.record({
  key: mostly(['p1', 'p3', 'shirt', 'shirt', 'coat', 'nope', '', undefined], [null, 7, 'k'.repeat(201)]),
  keys: mostly(
    [['p1', 'nope', 'p1'], ['p4', 'shirt-m', 'coat', 'shirt'], ['shirt', 'shirt-s', 'coat-m'], [], 'p3'],
    [undefined, [null], [['p1']], { length: 1 }],
  ),
  flag: mostly([true, false, undefined], [null, 'true', 1]),
  locale: mostly(['ar-EG', 'fr', null, undefined], ['?', 5]),
  list: mostly(['jordan', 'trade', 'default', null, undefined], ['mars', 1]),
  first: mostly([0, 2, 250, null, undefined], [-1, 251, 1.5, '2', 2 ** 31]),
  sort: mostly(['PRICE_DESC', 'NAME', null, undefined], ['toString', 'name', 0]),
  filter: mostly(
    [
      undefined,
      null,
      {},
      { minPrice: '2' },
      { categories: 'c1' },
      { status: 'DRAFT' },
      { attributes: { name: 'Size', values: 'M' } },
    ],
    [{ minPrice: 2 }, { nope: 1 }, [], 'x', { constructor: 1 }],
  ),
});

describe.skipIf(!hasServers)('the fast lane', () => {
  test('answers byte for byte as Yoga does', async () => {
    const products = someProducts(4, (n) => ({
      name: n === 3 ? null : `"Tea" \\ ${n} é😀\u2028`,
      names: n % 2 ? { ar: `شاي ${n}` } : {},
      price_minor: n === 4 ? null : n * 105,
      category: `ç${n % 2}`,
    }));
    const fast = await createWardrobe({ products });
    const plain = await fast.addGateway();
    const tokens = [await tokenFor('acme'), await fast.tokenWith(['trade']), await fast.tokenWith([])];
    vi.spyOn(plain.parts.stored, 'find').mockReturnValue(undefined);
    const run = CompiledLane.prototype.run;
    vi.spyOn(CompiledLane.prototype, 'run').mockImplementation(function (session, ...rest) {
      return session.caches === plain.parts.caches ? undefined : run.call(this, session, ...rest);
    });
    const seen = ({ status, text, headers }) => ({
      status,
      text,
      type: headers.get('content-type'),
      etag: headers.get('etag'),
    });

    const transport = fc.record({
      method: one('GET', 'POST'),
      headers: fc.record({ accept: one('*/*', 'application/graphql-response+json, application/json;q=0.9') }),
    });
    await fc.assert(
      fc.asyncProperty(
        document,
        fc.array(variables, { minLength: 2, maxLength: 2 }),
        transport,
        async (query, sets, init) => {
          // Enough runs to have it compiled, each unlike the others so that none is answered from storage.
          for (let warm = 0; warm < 4; warm++) await fast.query(query, { warm }, init);
          // The most rights come first, so that what they leave behind could reach the others.
          for (const [values, token] of sets.flatMap((values) => tokens.map((token) => [values, token]))) {
            const expected = seen(await client(plain.url, token)(query, values, init));
            for (let round = 0; round < 3; round++)
              expect(seen(await client(fast.url, token)(query, values, init))).toEqual(expected);
          }
        },
      ),
      { seed: Number(process.env.SEED ?? 20_270_104), numRuns: Number(process.env.RUNS ?? 60) },
    );

    const requests = ({ parts }, lane) => parts.traffic.byLane[lane].requests;
    expect(requests(plain, 'stored') + requests(plain, 'compiled')).toBe(0);
    expect(requests(fast, 'compiled')).toBeGreaterThan(200);
    expect(requests(fast, 'stored')).toBeGreaterThan(200);
  }, 600_000);

  test('a product shown in another locale, or with its view count, is rendered anew', async () => {
    const shop = await createShop({
      products: [{ key: 'a', name: 'Tea', names: { ar: 'شاي' } }],
      settings: { viewsTtlSeconds: 0.001 },
    });
    const document =
      'query($locale: String) { named: product(key: "a") { name(locale: $locale) } counted: product(key: "a") { views } }';
    for (let round = 1; round <= 8; round++) {
      await shop.sql(
        "insert into shelfgate.view_counts values ('acme', 'a', $1) on conflict (tenant_id, key) do update set views = $1",
        [round],
      );
      const { data } = await shop.query(document, { locale: round % 2 ? 'ar' : 'en' });
      expect(data).toEqual({ named: { name: round % 2 ? 'شاي' : 'Tea' }, counted: { views: round } });
    }
    expect(shop.parts.traffic.byLane.compiled.requests).toBeGreaterThan(2);
  });
});
