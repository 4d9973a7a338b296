import { readFileSync } from 'node:fs';
import { buildSchema, isIntrospectionType, isSpecifiedScalarType } from 'graphql';
import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';

test('every type, field, argument and value of the schema has a description', () => {
  const schema = buildSchema(readFileSync(new URL('../../schema/schema.graphql', import.meta.url), 'utf8'));
  const types = Object.values(schema.getTypeMap()).filter(
    (type) => !isIntrospectionType(type) && !isSpecifiedScalarType(type),
  );
  const members = types.flatMap((type) => [
    ...Object.values(type.getFields?.() ?? {}),
    ...(type.getValues?.() ?? []),
  ]);
  const everything = [...types, ...members, ...members.flatMap((member) => member.args ?? [])];
  expect(everything.length).toBeGreaterThan(100);
  expect(everything.filter((it) => !it.description).map((it) => it.name)).toEqual([]);
});

const tea = {
  key: '007',
  slug: 'green-tea',
  name: 'Green tea',
  names: { ar: 'شاي أخضر', 'ar-eg': 'شاي مصري' },
  description: 'Loose leaves',
  descriptions: { ar: 'أوراق' },
  image_url: 'https://example.com/tea.png',
  category: 'Drinks',
  in_stock: true,
  price_minor: 1250,
};

describe.skipIf(!hasServers)('lookups', () => {
  test('a product is found by key, by slug and by id', async () => {
    const { query } = await createShop({ products: [tea] });
    const fields =
      'id key slug name description imageUrl category inStock price { amount currencyCode } views';
    const { data } = await query(
      `{ byKey: product(key: "007") { ${fields} } bySlug: product(slug: "green-tea") { ${fields} } }`,
    );
    expect(data.byKey).toEqual({
      id: expect.any(String),
      key: '007',
      slug: 'green-tea',
      name: 'Green tea',
      description: 'Loose leaves',
      imageUrl: 'https://example.com/tea.png',
      category: 'Drinks',
      inStock: true,
      price: { amount: '12.50', currencyCode: 'USD' },
      views: 0,
    });
    expect(data.bySlug).toEqual(data.byKey);
    const again = await query(
      `query($id: ID!) { node(id: $id) { ... on Product { ${fields} } } }`,
      data.byKey,
    );
    expect(again.data.node).toEqual(data.byKey);
  });

  test('keys come back in input order, with null where there is no product or can be none', async () => {
    const { query } = await createShop({ products: someProducts(3) });
    const keys = ['p3', 'nope', 'p1', 'p3', '', 'a\0b', '\ud800', "p1' or '1'='1"];
    const { data, errors } = await query('query($keys: [String!]!) { productsByKey(keys: $keys) { key } }', {
      keys,
    });
    expect(errors).toBeUndefined();
    expect(data.productsByKey.map((product) => product?.key ?? null)).toEqual([
      'p3',
      null,
      'p1',
      'p3',
      null,
      null,
      null,
      null,
    ]);
  });

  test('an unpriced product has no price, and zero is a price', async () => {
    const { query } = await createShop({
      products: [
        { key: 'a', price_minor: null },
        { key: 'b', price_minor: 0 },
      ],
    });
    const { data } = await query('{ productsByKey(keys: ["a", "b"]) { price { amount } } }');
    expect(data.productsByKey).toEqual([{ price: null }, { price: { amount: '0.00' } }]);
  });

  test('a locale falls back to its language, then to the default text', async () => {
    const { query } = await createShop({ products: [tea] });
    const { data } = await query(`{ product(key: "007") { eg: name(locale: "ar-EG") sa: name(locale: "ar_SA")
      fr: name(locale: "fr") description(locale: "ar-EG") } }`);
    expect(data.product).toEqual({ eg: 'شاي مصري', sa: 'شاي أخضر', fr: 'Green tea', description: 'أوراق' });
  });

  test('bad arguments get a coded error that names the cause', async () => {
    const { query } = await createShop({ products: [tea] });
    for (const [document, message] of [
      ['{ product { key } }', 'Give either `key` or `slug`.'],
      ['{ product(key: "a", slug: "b") { key } }', 'Give either `key` or `slug`.'],
      ['{ product(key: "007") { name(locale: "x y") } }', '"x y" is not a locale such as "ar" or "ar-EG".'],
    ]) {
      expect((await query(document)).errors).toMatchObject([
        { message, extensions: { code: 'BAD_USER_INPUT' } },
      ]);
    }
  });

  test('[plain-sql] a slug follows its product', async () => {
    const { query, sql } = await createShop({ products: [tea] });
    const both = '{ old: product(slug: "green-tea") { key } new: product(slug: "sencha") { key } }';
    expect((await query(both)).data).toEqual({ old: { key: '007' }, new: null });
    await sql("update shelfgate.products set slug = 'sencha'");
    await oneLease();
    expect((await query(both)).data).toEqual({ old: null, new: { key: '007' } });
  });

  test("[tenants-apart] another tenant's id finds nothing", async () => {
    const shop = await createShop({ products: [tea] });
    await shop.addTenant('acmf', 'USD', [tea]);
    const { data } = await shop.query('{ product(key: "007") { id } }');
    const other = await shop.as('acmf');
    const found = await other(
      'query($id: ID!) { node(id: $id) { id } junk: node(id: "?") { id } }',
      data.product,
    );
    expect(found.data).toEqual({ node: null, junk: null });
  });

  test('an unforeseen failure is masked and logged', async () => {
    const { query, sql, logged, parts } = await createShop({ products: [tea] });
    await sql(`create or replace function shelfgate.search_words(original text, parts_numbers boolean default false) returns text[]
      language plpgsql as $$ begin raise 'search_words is broken'; end $$`);
    const { errors, text } = await query('{ products(search: "tea") { nodes { key } } }');
    expect(errors).toMatchObject([
      { message: 'Unexpected error.', extensions: { code: 'INTERNAL_SERVER_ERROR' } },
    ]);
    expect(text).not.toContain('search_words');
    expect(parts.traffic.failures).toEqual({ INTERNAL_SERVER_ERROR: 1, UNAVAILABLE: 0 });
    expect(logged.find(({ level }) => level === 'error').err.message).toContain('search_words');
  });
});
