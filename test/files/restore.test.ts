import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { attach } from '../../src/postgres/attach/attach.ts';
import { addPriceList } from '../../src/postgres/prices/lists.ts';
import { hasServers } from '../support/servers.ts';
import { useCatalogs } from './catalog.ts';

const text = fc.constantFrom(
  'a',
  'Blue, "dark"',
  '=1',
  ' x ',
  'a|b',
  'one\r\ntwo',
  'شاي',
  '007',
  'a;=b',
  '#N/A',
);
const maybe = (values) => fc.option(values, { freq: 3 });
const some = (values) => fc.uniqueArray(values, { maxLength: 3, selector: JSON.stringify });
const amount = fc.integer({ min: 0, max: 99_999 });
const record = (members) => fc.record(members, { noNullPrototype: true });
const offer = {
  regular: fc.oneof(fc.constant({}), record({ price_minor: amount, compare_at_minor: maybe(amount) })),
  in_stock: maybe(fc.boolean()),
  lists: fc.dictionary(
    fc.constantFrom('kw', 'trade'),
    record({ price_minor: amount, compare_at_minor: maybe(amount) }),
  ),
  sales: fc.dictionary(fc.constantFrom('now', 'later', 'abroad'), amount),
};
const anyProduct = record({
  key: fc.integer({ min: 0, max: 45 }).map((n) => `p${n}`),
  ...Object.fromEntries(['name', 'slug', 'description'].map((name) => [name, maybe(text)])),
  status: fc.constantFrom('ACTIVE', 'DRAFT'),
  created_at: fc.integer({ min: 100_000, max: 999_999 }).map((micros) => `2020-05-06T07:08:09.${micros}Z`),
  names: fc.dictionary(fc.constantFrom('ar', 'pt-br'), text),
  categories: some(text),
  images: some(record({ url: text, alt: maybe(text) })),
  attributes: some(record({ name: text, value: text })),
  ...offer,
  variants: fc.array(
    record({
      n: fc.nat(150),
      sku: maybe(text),
      image_url: maybe(text),
      options: some(record({ name: text, value: text })),
      ...offer,
    }),
    { maxLength: 3 },
  ),
});

/** Replaces the catalog by plain SQL. Catalogs of different seeds share keys, also between other products. */
async function fill({ sql, tenant }, seed, locale) {
  const tables = { products: [], variants: [], list_prices: [], sale_prices: [] };
  const keys = new Set();
  const isFree = (key) => !keys.has(key) && keys.add(key);
  const addOffers = (product_key, variant_key, { lists, sales }) => {
    const place = { product_key, variant_key };
    for (const [list_id, price] of Object.entries(lists))
      tables.list_prices.push({ ...place, list_id, ...price });
    for (const [sale_key, price_minor] of Object.entries(sales))
      tables.sale_prices.push({ ...place, sale_key, price_minor });
  };
  for (const product of fc.sample(anyProduct, { seed, numRuns: 50 }).filter(({ key }) => isFree(key))) {
    const { key, categories, images } = product;
    const variants = product.variants
      .map((variant) => ({ ...variant, key: variant.n < 15 ? key : `v${variant.n}` }))
      .filter((variant) => isFree(`variant ${variant.key}`));
    tables.products.push({
      ...product,
      ...(variants.length === 0 ? product.regular : { in_stock: null }),
      descriptions: { [locale]: 'text' },
      ...{ category: categories[0], more_categories: categories.slice(1) },
      ...{ image_url: images[0]?.url, image_alt: images[0]?.alt, more_images: images.slice(1) },
    });
    if (variants.length === 0) addOffers(key, key, product);
    for (const [position, variant] of variants.entries()) {
      tables.variants.push({ ...variant, ...variant.regular, product_key: key, position });
      addOffers(key, variant.key, variant);
    }
  }
  await sql('begin');
  await sql('delete from shelfgate.products where tenant_id = $1', [tenant]);
  await sql('delete from shelfgate.sales where tenant_id = $1', [tenant]);
  await sql(
    `insert into shelfgate.sales (tenant_id, key, list_id, starts_at, ends_at) values ($1, 'now', 'default', '2020-01-01', null),
      ($1, 'later', 'default', '2098-01-01', $2), ($1, 'abroad', 'kw', '2020-01-01', $2)`,
    [tenant, `${2100 + seed}-01-01T00:00:00.5Z`],
  );
  for (const [table, rows] of Object.entries(tables)) {
    const stored = await sql(
      "select attname from pg_attribute where attrelid = $1::regclass and attnum > 0 and not attisdropped and attgenerated = ''",
      [`shelfgate.${table}`],
    );
    const columns = stored.map(({ attname }) => attname);
    await sql(
      `insert into shelfgate.${table} (${columns}) select ${columns} from json_populate_recordset(null::shelfgate.${table}, $1)`,
      [JSON.stringify(rows.map((row) => ({ ...row, tenant_id: tenant })))],
    );
  }
  await sql('commit');
}

describe.skipIf(!hasServers)('export and then import --prune', () => {
  const newCatalog = useCatalogs();
  const lists = ({ sql, tenant }) =>
    sql(
      'select id, currency, over_id, is_private from shelfgate.price_lists where tenant_id = $1 order by id',
      [tenant],
    );

  test.each([1, 2, 3, 4])(
    'restores random catalog %i after any damage, and in an empty tenant',
    async (seed) => {
      const [catalog, copy] = [await newCatalog(), await newCatalog()];
      await addPriceList(catalog.client, catalog.tenant, {
        id: 'kw',
        currency: 'KWD',
        over: null,
        isPrivate: false,
      });
      await addPriceList(catalog.client, catalog.tenant, {
        id: 'trade',
        currency: 'USD',
        over: 'default',
        isPrivate: true,
      });
      await fill(catalog, seed, 'de');
      const [before, csv] = [await catalog.products(), await catalog.exported()];

      await fill(catalog, seed + 100, 'fr');
      expect(await catalog.products()).not.toEqual(before);
      await catalog.load(csv, { prune: true });
      expect(await catalog.products()).toEqual(before);
      expect(await catalog.load(csv, { prune: true })).toMatchObject({ created: 0, changed: 0, removed: 0 });

      await copy.load(csv, { dryRun: true });
      expect(await lists(copy)).toEqual([]);
      await copy.load(csv);
      expect(await copy.products()).toEqual(before);
      expect(await lists(copy)).toEqual(await lists(catalog));
    },
  );

  test("moves an attached shop's variants, lists and dated prices into the built-in tables", async () => {
    const [shop, copy] = [await newCatalog(), await newCatalog()];
    await shop.sql(`create table items (id integer primary key, title text);
      create table sizes (id integer primary key, item integer, sku text);
      create table amounts (id serial primary key, size integer, minor integer, currency text, ends timestamptz, sale boolean);
      insert into items values (1, 'Tee'); insert into sizes values (11, 1, 'S'), (12, 1, 'M');
      insert into amounts (size, minor, currency, ends, sale) values (11, 900, 'usd', null, false),
        (11, 700, 'usd', '2099-01-01 00:00+00', true), (12, 950, 'usd', null, false), (12, 1400, 'jpy', null, false)`);
    const fields = { amount: 'minor', currency: 'currency', endsAt: 'ends', isSale: 'sale' };
    const prices = { part: 'price', table: 'amounts', on: { size: 'id' }, fields };
    const sizes = {
      part: 'variant',
      table: 'sizes',
      on: { item: 'id' },
      fields: { key: 'id', sku: 'sku' },
      nested: [prices],
    };
    const mapping = {
      priceUnit: 'minor',
      products: { table: 'items', fields: { key: 'id', name: 'title' }, nested: [sizes] },
    };
    await attach(
      shop.client,
      { tenant: shop.tenant, currency: 'USD', mapping },
      { apply: true, lockTimeoutMs: 2000 },
    );

    await copy.load(await shop.exported());
    expect(await copy.products()).toMatchObject([
      {
        name: 'Tee',
        variants: [
          {
            key: '11',
            sku: 'S',
            prices: [{ amount: '900' }, { amount: '700', isSale: true, endsAt: Date.UTC(2099, 0) }],
          },
          { key: '12', sku: 'M', prices: [{ amount: '950' }] },
        ],
        listPrices: [
          [
            ['11', []],
            ['12', [{ amount: '1400' }]],
          ],
        ],
      },
    ]);
  });

  test('never loads private prices into a public list of the same id', async () => {
    const catalog = await newCatalog();
    await addPriceList(catalog.client, catalog.tenant, {
      id: 'trade',
      currency: 'USD',
      over: null,
      isPrivate: false,
    });
    await expect(catalog.load('key,price:trade (USD private)\na,1\n')).rejects.toThrow('already exists');
  });
});
