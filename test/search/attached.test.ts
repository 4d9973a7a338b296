import { describe, expect, test, vi } from 'vitest';
import { queryOn, withCommandClient } from '../../src/postgres/command-client.ts';
import { interpret } from '../../src/postgres/search/interpret.ts';
import { loadTenant } from '../../src/postgres/tenants.ts';
import { createSite } from '../attach/fixture.ts';
import { hasServers, until } from '../support/servers.ts';

const ddl = `create table items (id integer primary key, title text, cost numeric);
  create table texts (item integer, lang text, title text);
  create table skus (id integer primary key, item integer, code text, cost numeric);
  create table facts (item integer, name text, value text);
  insert into items values (1, 'Walnut desk', 1), (2, 'T-Shirt 250 ML', 1), (3, 'Lamp', 1), (4, 'Lamps', 1);
  insert into texts values (3, 'ar', 'مصباح القهوة');
  insert into skus values (10, 1, 'WD-K2071', 1), (20, 2, null, 1);
  insert into facts values (1, 'brand', 'Müller')`;

const below = (part, table, fields, nested = []) => ({ part, table, on: { item: 'id' }, fields, nested });
const mapping = {
  priceUnit: 'major',
  products: {
    table: 'items',
    fields: { key: 'id', name: 'title' },
    nested: [
      below('translation', 'texts', { locale: 'lang', name: 'title' }),
      below('attribute', 'facts', { name: 'name', value: 'value' }),
      below('variant', 'skus', { key: 'id', sku: 'code' }, [{ part: 'price', fields: { amount: 'cost' } }]),
    ],
  },
};
const byName = {
  'wal desk': '1',
  walnot: '1',
  tshirt: '2',
  '250ml': '2',
  lamps: '4 3',
  '200 ml': '',
  '%': '',
};
const byOtherTables = { والقهوة: '3', 'مصبح lamp': '3', 2071: '1', 'mueller desk': '1', 'mueller lamp': '' };

describe.skipIf(!hasServers)('search in attached tables', () => {
  test.for([
    ['one table', { column: ['key=id', 'name=title', 'price=cost'] }, byName, 1],
    [
      'several tables',
      { table: undefined, column: undefined, priceUnit: undefined, mapping },
      { ...byName, ...byOtherTables },
      4,
    ],
  ])(
    '%s: it forgives the same, with and without the suggested indexes',
    async ([, request, wanted, tables]) => {
      const site = await createSite(ddl);
      const plan = await site.attach(request);
      const check = async (first) => {
        for (const [text, keys] of Object.entries(wanted)) {
          const { products } = await site.read(
            `{ products(search: "${text}", first: ${first}) { nodes { key } totalCount } }`,
          );
          expect([text, products.nodes.map(({ key }) => key).join(' ')]).toEqual([text, keys]);
          expect(products.totalCount).toBe(products.nodes.length);
        }
      };
      await check(10);

      const indexes = plan.indexes.filter((statement) => statement.endsWith('-- search'));
      expect(indexes).toHaveLength(tables);
      for (const statement of indexes) await site.sql(statement);
      await site.write("update items set title = title || ' '");
      await check(11);
    },
  );

  test('a search is narrowed by its rarest word, whichever table has it, and finds the same', async () => {
    const site = await createSite(`${ddl};
      insert into items select n, 'Cushion ' || n, 1 from generate_series(100, 199) n;
      insert into skus select n, n, 'ARTICLE-' || n + 500, 1 from generate_series(100, 199) n;
      insert into facts values (150, 'fabric', 'Silk'), (3, 'shade', 'Silk')`);
    await site.attach({ table: undefined, column: undefined, priceUnit: undefined, mapping });
    const wanted = [
      ['article-642', '142', '642'],
      ['cushion silk', '150', 'silk'],
      ['slik cushoin', '150', 'slik'],
      ['cushion 142 article', '142', '142'],
    ];
    await withCommandClient({ url: site.url, embedded: false }, async (client) => {
      const tenant = await loadTenant(client, 'shop');
      const database = { run: (_tenant, _priority, work) => work(queryOn(client)) };
      for (const [search, key, rarest] of wanted) {
        const { products } = await site.read(
          `{ products(search: "${search}") { nodes { key } totalCount } }`,
        );
        expect(products, search).toEqual({ nodes: [{ key }], totalCount: 1 });
        const { value } = await interpret(database, tenant, { search, categories: null }, 'scan');
        expect(value.anchor.parts[0], search).toBe(rarest);
      }
    });
  });

  test('a commit just after the rarest word was chosen is no mismatch for the audit', async () => {
    const site = await createSite(
      `${ddl}; insert into items select n, 'Cushion ' || n, 1 from generate_series(100, 199) n;
      insert into facts values (100, 'fabric', 'Silk')`,
      { settings: { auditRate: 1 } },
    );
    await site.attach({ table: undefined, column: undefined, priceUnit: undefined, mapping });
    const { database, audit } = (await site.gateway()).parts;
    const run = database.run.bind(database);
    const runs = vi.spyOn(database, 'run').mockImplementation((id, priority, work) =>
      run(id, priority, (query) =>
        work(async (statement) => {
          const rows = await query(statement);
          if (!statement.text.includes('found_0')) return rows;
          runs.mockRestore();
          await site.write("update items set title = 'Lamp' where id > 100");
          return rows;
        }),
      ),
    );
    for (let round = 0; round < 3; round++)
      expect(await site.keys('search: "cushion silk"')).toEqual(['100']);
    await until('the audit', () => audit.checked > 0);
    expect(audit.mismatches).toBe(0);
  });
});
