import { deepStrictEqual, ok, rejects, strictEqual } from 'node:assert';
import { presetText } from '../../../src/postgres/attach/presets.ts';
import { vendureRows, vendureTables } from '../../support/vendure.ts';
import { format1 } from '../../upgrade/format-1.ts';
import { insertSql } from '../catalogs.ts';
import { figure } from '../figures.ts';
import { signIn } from '../requests.ts';
import { flatWorkbook, listCsv, variantsOf, vendureCsv, woocommerceCsv } from './goods.ts';
import type { Scene, Step } from './scene.ts';

const pricesIn = (list: string, goods) => variantsOf(goods).flatMap(({ prices }) => prices[list] ?? []);
const migrated: Step = { run: ({ shelfgate }) => shelfgate('migrate', /up to date/) };

async function importInto(scene: Scene, tenant: string, file: string, table: string) {
  await scene.shelfgate(`tenant add ${tenant} --currency USD`, /USD/);
  await scene.shelfgate(`import ${file} --tenant ${tenant}`, /^[1-9]\d* created, 0 changed/);
  await scene.expectPrices(`${table} where tenant_id = '${tenant}'`, pricesIn('default', scene.goods));
}

async function importList({ shelfgate, file, goods, expectPrices }: Scene, list: string) {
  const name = file(`${list}.csv`, listCsv(goods, list));
  const output = await shelfgate(`import ${name} --tenant shop --list ${list}`, /^0 created, [1-9]/);
  await expectPrices(`list_prices where list_id = '${list}'`, pricesIn(list, goods));
  return /revert (\S+)/.exec(output)[1];
}

/** They leave the goods in the tenant `shop` with their lists, and a gateway running. */
export const stocking: Step[] = [
  migrated,
  {
    title: '`import` of a WooCommerce export',
    grows: true,
    run: (it) => importInto(it, 'shop', it.file('woo.csv', woocommerceCsv(it.goods)), 'variants'),
  },
  {
    title: '`price-list add`',
    async run({ shelfgate }) {
      await shelfgate('price-list add eur --tenant shop --currency EUR', /public list eur/);
      await shelfgate('price-list add trade --tenant shop --currency USD --over default', /over default/);
    },
  },
  {
    title: '`import --list` of a price for every variant',
    grows: true,
    async run(scene) {
      await importList(scene, 'trade');
      scene.kept.listChange = await importList(scene, 'eur');
    },
  },
  {
    async run({ sql, serve }) {
      await sql("update shelfgate.products set slug = 'at-' || key");
      await sql('vacuum analyze');
      await serve();
    },
  },
];

export const commands: Step[] = [
  { title: '`price-list list`', run: (it) => it.shelfgate('price-list list', /^default.*\neur.*\ntrade/) },
  {
    title: '`token`',
    async run({ shelfgate, kept }) {
      kept.token = (await shelfgate('token --tenant shop --subject till --list trade', /^ey/)).trim();
    },
  },
  {
    title: '`revoke`',
    async run({ shelfgate, api, kept: { token } }) {
      const read = () => api('{ __typename }', {}, { tenant: 'shop', token });
      await read();
      await shelfgate(`revoke ${token}`, /refuses/);
      await rejects(read, /UNAUTHENTICATED/);
    },
  },
  {
    title: '`lease 25`, from 100 ms',
    async run({ shelfgate }) {
      for (const ms of [100, 25]) await shelfgate(`lease ${ms}`, new RegExp(`is ${ms} ms`));
    },
  },
  { title: '`doctor`', run: (it) => it.shelfgate('doctor', /\n0 problems/) },
  {
    title: '`export` with two lists',
    grows: true,
    async run({ shelfgate, goods }) {
      const lines = (await shelfgate('export --tenant shop', /price:eur/)).trim().split('\n');
      strictEqual(lines.length, 1 + goods.length + variantsOf(goods).length);
    },
  },
  {
    title: '`revert` of the `import --list`',
    grows: true,
    async run({ shelfgate, kept, goods, expectPrices }) {
      await shelfgate(`revert ${kept.listChange} --tenant shop`, RegExp(` ${variantsOf(goods).length} var`));
      await expectPrices("list_prices where list_id = 'eur'", []);
    },
  },
  {
    title: '`price-list remove`, with a price for every variant',
    grows: true,
    async run(scene) {
      await importList(scene, 'eur');
      await scene.shelfgate('price-list remove eur --tenant shop --apply', /^Removed/);
      await scene.expectPrices('list_prices', pricesIn('trade', scene.goods));
    },
  },
  {
    title: '`tenant remove`',
    grows: true,
    async run({ shelfgate, size, expectPrices }) {
      await shelfgate('tenant remove shop --apply', RegExp(`^Removed tenant shop with its ${size} `));
      for (const table of ['variants', 'list_prices', 'price_history']) await expectPrices(table, []);
    },
  },
];

export const files: Step[] = [
  migrated,
  {
    title: '`import` of a Vendure file',
    grows: true,
    run: (it) => importInto(it, 'one', it.file('vendure.csv', vendureCsv(it.goods)), 'variants'),
  },
  {
    title: '`import` of an `.xlsx` with a product for each variant',
    grows: true,
    run: (it) => importInto(it, 'two', it.file('flat.xlsx', flatWorkbook(it.goods)), 'products'),
  },
];

export const upgrade: Step[] = [
  {
    title: '`migrate` from 0.1.0, with a product for each variant',
    grows: true,
    async run({ sql, shelfgate, size }) {
      await sql(`${format1}; insert into shelfgate.tenants values ('shop', 'USD', 2)`);
      await sql(`${insertSql(['shop'], 0, 4 * size)}; analyze`);
      await shelfgate('migrate', /Applied 005.*up to date/s);
      const count = (table: string) =>
        `(select count(*)::int from shelfgate.${table} where tenant_id = 'shop')`;
      const [{ counts }] = await sql(
        `select array[${['search_documents', 'price_history'].map(count)}] as counts`,
      );
      deepStrictEqual(counts, [4 * size, 4 * size]);
    },
  },
];

const attach = (scene: Scene, how: string) =>
  scene.shelfgate(
    `attach ${how} --tenant shop --currency USD --apply`,
    RegExp(` ${figure(scene.size)} +served`),
  );

const search = (title: string, grows: boolean, textOf: (sample: number) => string, key: RegExp): Step => ({
  title: `Search of the attached shop for ${title}`,
  grows,
  samples: 3,
  async run({ api }, sample) {
    const query = 'query ($search: String) { products(search: $search) { nodes { name } } }';
    const { nodes } = await api(query, { search: textOf(sample) }, signIn('shop'));
    ok(key.test(nodes[0]?.name), `${textOf(sample)} found ${nodes[0]?.name}`);
  },
});

export const shop: Step[] = [
  migrated,
  {
    title: '`attach --preset vendure`, which counts the rows',
    grows: true,
    async run(scene) {
      const rows = vendureRows({ products: scene.size, variants: 4, collections: 30 });
      await scene.sql(`${vendureTables}; ${rows};
        update product_translation set name = ('{Kettle,Blanket,Mirror,Lantern,Basket}'::text[])[1 + id % 5] || ' ' || id`);
      await scene.sql('vacuum analyze');
      scene.kept.report = await attach(scene, '--preset vendure');
    },
  },
  { title: '`detach`', run: (it) => it.shelfgate('detach --tenant shop --apply', /^Detached/) },
  {
    title: '`attach --mapping`',
    grows: true,
    run: async (it) => attach(it, `--mapping ${it.file('mapping.json', await presetText('vendure'))}`),
  },
  {
    async run({ sql, kept, serve }) {
      for (const index of kept.report.match(/create index[^;]+;/g)) await sql(index);
      await sql('analyze');
      await serve();
    },
  },
  search('one product', false, (n) => `kettle ${105 + 5 * n}`, /^Kettle 1\d\d$/),
  search('a SKU', false, (n) => `SKU-${397 + n}`, /^Kettle 100$/),
  search('a word in a fifth of the names', true, (n) => ['blanket', 'mirror', 'basket'][n], /^(Bl|Mi|Ba)/),
  search('such a word with a typo', true, (n) => ['lnatern', 'lantren', 'lanturn'][n], /^Lantern/),
  {
    title: 'Count and facets of the attached shop',
    grows: true,
    async run({ api, size }) {
      const { totalCount, facets } = await api(`{ products { totalCount
        facets { categories { count } attributes { values { count } } highest { amount } } } }`);
      const lengths = [facets.categories, ...facets.attributes.map(({ values }) => values)].map(
        (it) => it.length,
      );
      deepStrictEqual([totalCount, lengths, facets.highest.amount], [size, [30, 4, 20], `${4 * size}.00`]);
    },
  },
];
