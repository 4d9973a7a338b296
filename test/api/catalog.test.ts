import { getNamedType } from 'graphql';
import { describe, expect, test, vi } from 'vitest';
import { fieldsOf } from '../../src/domain/model.ts';
import { publicSchema } from '../../src/graphql/schema.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';
import { createWardrobe, onEveryLane } from './wardrobe.ts';

test.each([
  ['product', 'Product', 'ProductInput'],
  ['variant', 'Variant', 'VariantInput'],
  ['image', 'Image', 'ImageInput'],
  ['option', 'SelectedOption', 'SelectedOptionInput'],
])("the schema can read and write each of the model's fields of a %s", (part, ...typeNames) => {
  const scalars = {
    key: 'String',
    text: 'String',
    label: 'String',
    boolean: 'Boolean',
    status: 'ProductStatus',
  };
  const declared = fieldsOf(part).filter(
    ([, { type, isAuxiliary }]) => !isAuxiliary && type !== 'translations',
  );
  expect(declared.length).toBeGreaterThan(1);
  for (const typeName of typeNames) {
    const fields = publicSchema.getType(typeName).getFields();
    expect(declared.map(([name]) => [name, getNamedType(fields[name]?.type)?.name])).toEqual(
      declared.map(([name, { type }]) => [name, scalars[type]]),
    );
  }
});

test("the schema's other fields of a product or variant come from the model's other parts", () => {
  const beyond = (typeName, part) =>
    Object.keys(publicSchema.getType(typeName).getFields()).filter(
      (name) => !fieldsOf(part).some(([own]) => own === name),
    );
  expect(beyond('ProductInput', 'product').sort().join(' ')).toBe(
    'attributes categories category imageUrl images inStock price translations variants',
  );
  expect(beyond('VariantInput', 'variant').sort().join(' ')).toBe('compareAt price selectedOptions');
});

const amount = (text) => ({ amount: text });
const page = `key status imageUrl images { url alt } category categories attributes { name values } options { name values }
  inStock price { amount } compareAtPrice { amount } priceRange { lowest { amount } highest { amount } }
  variants { key sku inStock selectedOptions { name value } price { amount } }`;

describe.skipIf(!hasServers)('a catalog with variants', () => {
  test('a product page costs one statement when cold', async () => {
    const { query } = await createWardrobe();
    const { data, extensions } = await query(`query @explain { product(key: "shirt") { ${page} } }`);
    expect(extensions.explain.sqlCalls).toBe(1);
    const options = (size, colour) => [
      { name: 'Size', value: size },
      { name: 'Colour', value: colour },
    ];
    expect(data.product).toEqual({
      key: 'shirt',
      status: 'ACTIVE',
      imageUrl: '/front.png',
      images: [
        { url: '/front.png', alt: 'Front' },
        { url: '/back.png', alt: null },
      ],
      category: 'Tops',
      categories: ['Tops', 'Summer'],
      attributes: [{ name: 'Brand', values: ['Petra'] }],
      options: [
        { name: 'Size', values: ['S', 'M', 'L'] },
        { name: 'Colour', values: ['Red', 'Blue'] },
      ],
      inStock: true,
      price: amount('20.00'),
      compareAtPrice: amount('30.00'),
      priceRange: { lowest: amount('20.00'), highest: amount('25.00') },
      variants: [
        {
          key: 'shirt-s',
          sku: 'S-1',
          inStock: false,
          selectedOptions: options('S', 'Red'),
          price: amount('25.00'),
        },
        {
          key: 'shirt-m',
          sku: 'S-1',
          inStock: true,
          selectedOptions: options('M', 'Red'),
          price: amount('20.00'),
        },
        { key: 'shirt-l', sku: null, inStock: null, selectedOptions: options('L', 'Blue'), price: null },
      ],
    });
  });

  test('a product is out of stock if no variant is known to be in it, and unknown if none is known at all', async () => {
    const { query, sql } = await createWardrobe();
    await sql("update shelfgate.variants set in_stock = null where key = 'shirt-m'");
    await oneLease();
    const { data } = await query('{ productsByKey(keys: ["shirt", "cap"]) { inStock } }');
    expect(data.productsByKey).toEqual([{ inStock: false }, { inStock: null }]);
  });

  test('a cart of 25 variants costs two statements when cold, and a page of 24 with variants is allowed', async () => {
    const { query, sql } = await createShop({ products: someProducts(25, () => ({ price_minor: null })) });
    await sql(`insert into shelfgate.variants (tenant_id, key, product_key, price_minor)
      select 'acme', key || '-' || n, key, n from shelfgate.products, generate_series(1, 8) n`);
    await oneLease();
    const keys = Array.from({ length: 25 }, (_, index) => `p${index + 1}-3`);
    const cart = await query(
      'query($keys: [String!]!) @explain { variantsByKey(keys: $keys) { key price { amount } product { key } } }',
      { keys },
    );
    expect(cart.data.variantsByKey).toEqual(
      keys.map((key) => ({ key, price: amount('0.03'), product: { key: key.slice(0, -2) } })),
    );
    expect(cart.extensions.explain.sqlCalls).toBe(2);
    const { data } = await query(`{ products { nodes { ${page} } } }`);
    expect(data.products.nodes.flatMap(({ variants }) => variants)).toHaveLength(24 * 8);
  });

  test('a variant is found by key and by id, and follows a move to another product', async () => {
    const { query, sql, addTenant, as } = await createWardrobe();
    const cart =
      '{ variantsByKey(keys: ["shirt-m", "cap", "shirt", "", "none"]) { id key product { id key } } }';
    const [{ data }] = await onEveryLane(query, cart);
    const [medium, cap, ...none] = data.variantsByKey;
    expect([medium.product.key, cap.key, none]).toEqual(['shirt', 'cap', [null, null, null]]);
    expect(cap.id).not.toBe(cap.product.id);
    expect(cap.product.id).toBe(Buffer.from('Product:acme:cap').toString('base64url'));

    const byId = 'query($id: ID!) { node(id: $id) { __typename id ... on Variant { key } } }';
    expect((await query(byId, medium)).data.node).toEqual({
      __typename: 'Variant',
      id: medium.id,
      key: 'shirt-m',
    });
    await addTenant('acmf', 'USD', [{ key: 'shirt-m' }]);
    expect((await (await as('acmf'))(byId, medium)).data.node).toBeNull();

    await sql(`insert into shelfgate.products (tenant_id, key) values ('acme', 'vest');
      update shelfgate.variants set product_key = 'vest' where key = 'shirt-m'`);
    await oneLease();
    expect((await onEveryLane(query, cart)).map((it) => it.data.variantsByKey[0].product.key)).toEqual([
      'vest',
    ]);
  });

  test('filters by attributes and options, and a multi-select facet ignores its own condition', async () => {
    const { shopper } = await createWardrobe();
    const list = async (filter, multiSelect = false) => {
      const { data, errors } = await shopper(
        `query($filter: ProductFilter, $multiSelect: Boolean) { products(filter: $filter) { nodes { key }
          facets(multiSelect: $multiSelect) { attributes { name values { value count } } } } }`,
        { filter, multiSelect },
      );
      const brands = data?.products?.facets.attributes.find(({ name }) => name === 'Brand');
      return (
        errors?.[0].extensions.code ??
        `${data.products.nodes.map(({ key }) => key)} | ${brands?.values.map(({ value }) => value) ?? ''}`
      );
    };
    const is = (name, ...values) => ({ name, values });
    expect(await list({ attributes: [is('Brand', 'Siwa')] })).toBe('cap | Siwa');
    expect(await list({ attributes: [is('Brand', 'Siwa')] }, true)).toBe('cap | Petra,Siwa');
    expect(await list({ attributes: [is('Brand', 'Siwa'), is('Brand', 'Petra'), is('Size')] })).toBe(
      'cap,shirt | Petra,Siwa',
    );
    expect(await list({ attributes: [is('Size', 'M'), is('Colour', 'Red')], inStock: true })).toBe(
      'shirt | Petra',
    );
    expect(await list({ attributes: [is('Size', 'S')], inStock: true })).toBe(' | ');
    expect(await list({ attributes: [is('Size', '\0'), is('\ud800', 'S')] }, true)).toBe(' | ');
    expect(await list({ attributes: [is('Size', ...Array.from({ length: 251 }, String))] })).toBe(
      'LIMIT_EXCEEDED',
    );
    expect(await list({ attributes: Array.from({ length: 21 }, () => is('Size')) })).toBe('LIMIT_EXCEEDED');
  });

  test('only the facets that are selected are computed', async () => {
    const { query, parts } = await createWardrobe();
    const select = vi.spyOn(parts.caches.facets.kind, 'select');
    await onEveryLane(
      query,
      '{ products { facets { ...Low } } } fragment Low on Facets { lowest { amount } }',
    );
    expect(select.mock.calls.map(([, [request]]) => request)).toMatchObject([
      { withPrices: true, withCategories: false, withAttributes: false },
    ]);
  });

  test('a deep cycle of variants and products is refused before anything is read', async () => {
    const { query, parts } = await createWardrobe();
    const cycle = (turns) =>
      `{ product(key: "shirt") { ${'variants { product { '.repeat(turns)} key ${'} }'.repeat(turns)} } }`;
    expect((await query(cycle(4))).errors).toMatchObject([{ extensions: { code: 'LIMIT_EXCEEDED' } }]);
    expect(parts.memory.entries).toBe(0);
    const variants = Array(3).fill({ product: { variants: Array(3).fill({ product: { key: 'shirt' } }) } });
    expect(await onEveryLane(query, cycle(2))).toEqual([{ status: 200, data: { product: { variants } } }]);
  });

  test('[fresh] a page that is newer than the last poll keeps a product that is still cached as a draft', async () => {
    const { query, sql, parts } = await createWardrobe();
    expect((await query('{ product(key: "coat") { key } }')).data.product).toBeNull();
    const holds = vi.spyOn(parts.lease, 'holds').mockReturnValue(true);
    await parts.lease.catchUp();
    await sql("update shelfgate.products set status = 'ACTIVE' where key = 'coat'");
    const { data } = await query('{ products { nodes { key } } }');
    holds.mockRestore();
    expect(data.products.nodes.map(({ key }) => key)).toEqual(['cap', 'coat', 'shirt']);
  });
});
