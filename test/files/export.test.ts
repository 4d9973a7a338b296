import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { useCatalogs } from './catalog.ts';

const columns =
  'key, name, price_minor, slug, description, image_url, category, in_stock, names, descriptions';

function insert({ sql, tenant }, products) {
  return sql(
    `insert into shelfgate.products (tenant_id, ${columns})
      select $1, ${columns} from json_populate_recordset(null::shelfgate.products, $2)`,
    [tenant, JSON.stringify(products.map((product) => ({ names: {}, descriptions: {}, ...product })))],
  );
}

const awkward = [
  '',
  ' ',
  '007',
  '=SUM(A1)',
  "'x",
  "'=1",
  `'"a"`,
  '="7"',
  '-',
  '@a',
  '\tx',
  ' =1',
  'a\r\nb',
  'a\n',
  'a;=1',
  'a; -SUM(1)',
  'a\n=1',
];
const pieces = [
  ...awkward,
  'Total',
  '1E+12',
  'key',
  ',',
  '"',
  '\\',
  '\r',
  '\ufffd',
  '\ufeff',
  '\u0085',
  'e\u0301',
  'شاي',
  '😀',
];
const texts = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 3 });
const optional = (values) => fc.option(values, { freq: 4 });
const translations = fc.dictionary(fc.constantFrom('ar', 'pt-br'), texts);
const anyProduct = fc.record({
  key: texts.filter((key) => key !== ''),
  ...Object.fromEntries(
    ['name', 'slug', 'description', 'image_url', 'category'].map((name) => [name, optional(texts)]),
  ),
  price_minor: optional(fc.bigInt(0n, 2n ** 63n - 1n).map(String)),
  in_stock: optional(fc.boolean()),
  names: translations,
  descriptions: translations,
});

describe.skipIf(!hasServers)('export', () => {
  const newCatalog = useCatalogs();

  test('is UTF-8 with a byte order mark and CRLF, and keeps formulas as text', async () => {
    const catalog = await newCatalog('KWD');
    await insert(catalog, [
      { key: '007', name: '=SUM(A1)', price_minor: 1250, in_stock: true, names: { ar: 'شاي' } },
      { key: 'b', name: "'x", description: 'One, "two"\nthree', category: '' },
    ]);
    const released =
      '\ufeffkey,name,price,slug,description,imageUrl,category,inStock,name:ar\r\n' +
      "007,'=SUM(A1),1.250,,,,,true,شاي\r\n" +
      `b,'x,,,"One, ""two""\nthree",,"'""""",,\r\n`;
    // The columns of version 0.1 come first, and its exports still load.
    expect((await catalog.exported()).replaceAll(/,(status|ACTIVE),.*/g, '')).toBe(released);
    expect(await catalog.load(released, { prune: true })).toMatchObject({ unchanged: 2 });
  });

  test.each(['USD', 'KWD', 'JPY'])(
    'any %s catalog imports back unchanged, and holds no formula',
    async (currency) => {
      const [catalog, copy] = [await newCatalog(currency), await newCatalog(currency)];
      const products = [
        ...pieces.map((text) => ({ key: text || 'empty', name: text })),
        ...fc.sample(anyProduct, { seed: 20270104, numRuns: 300 }),
      ];
      await insert(catalog, [...new Map(products.map((product) => [product.key, product])).values()]);
      const csv = await catalog.exported();

      expect(
        parse(csv, { bom: true })
          .flat()
          .filter((cell) => /^\s*[=+@-]/.test(cell)),
      ).toEqual([]);
      // As Excel reads it where the list separator is a semicolon.
      expect(csv.split(/[;\n]/).filter((cell) => /^ *(=|-SUM)/.test(cell))).toEqual([]);
      expect(await catalog.load(csv, { prune: true })).toMatchObject({ created: 0, changed: 0, removed: 0 });
      await copy.load(csv);
      expect(await copy.rows(columns)).toEqual(await catalog.rows(columns));
    },
  );

  test('prices that all look like thousands, and a 1 MB description, import back', async () => {
    const catalog = await newCatalog('KWD');
    await insert(catalog, [{ key: 'a', price_minor: 1250, description: 'é, "x"\n'.repeat(150_000).trim() }]);
    expect(await catalog.load(await catalog.exported())).toMatchObject({ unchanged: 1 });
  });

  test('of an empty tenant is a header that imports as nothing', async () => {
    const catalog = await newCatalog();
    expect(await catalog.load(await catalog.exported())).toMatchObject({ created: 0, skipped: 0 });
  });
});
