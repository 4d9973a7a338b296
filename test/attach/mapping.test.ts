import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { hindrances } from '../../src/postgres/doctor/hindrances.ts';
import { runCommand } from '../support/processes.ts';
import { hasServers, postgresBin } from '../support/servers.ts';
import { createSite } from './fixture.ts';
import { medusa } from './medusa.ts';

const manual = readFileSync(new URL('../../docs/attach.md', import.meta.url), 'utf8');
const example = /^```json\n(.*?)^```/ms.exec(manual)[1];
const tables = `
  create table goods (id int primary key, title text, state text, maker text, deleted_at date);
  create table shelvings (goods_id bigint, shelf_id text collate "C");
  create table shelves (id text collate "POSIX", label text);
  create table articles (id uuid primary key, goods_id int, code text);
  create table tariffs (article_id uuid, cost numeric, currency char(3));
  create table bins (article_id uuid, held int);
  insert into goods values (1, 'Lamp', 'live', 'Acme'), (2, 'Desk', 'planned', null);
  insert into shelvings values (1, 'a'); insert into shelves values ('a', 'Light');
  insert into articles values (gen_random_uuid(), 1, 'L1');
  insert into tariffs select id, 9.5, 'USD' from articles union all select id, 1200, 'JPY' from articles;
  insert into bins select id, held from articles, unnest('{-1, 2}'::int[]) held;`;

const edited = (from, to) => ({ mapping: JSON.parse(example.replace(from, to)) });
const whole = edited('', '');

describe.skipIf(!hasServers)('a mapping file', () => {
  test("the manual's example is served, and tenants that share it come and go alone", async () => {
    const site = await createSite(`${tables} insert into shelfgate.tenants values ('shop', 'USD', 2);
      insert into shelfgate.price_lists (tenant_id, id, currency, digits) values ('shop', 'own', 'EUR', 2)`);
    const { counts, indexes } = await site.attach(whole);
    expect(counts).toMatchObject({ served: 1, drafts: 1, variants: 1 });
    expect(indexes.join('\n')).toContain('on public.tariffs (("article_id"))');
    for (const statement of indexes) await site.sql(statement);
    await site.attach({ ...whole, tenant: 'second' });
    const query =
      '{ products { nodes { name category inStock attributes { name values } price { amount } yen: price(list: "jpy") { amount } } } }';
    const lamp = {
      name: 'Lamp',
      category: 'Light',
      inStock: true,
      attributes: [{ name: 'brand', values: ['Acme'] }],
      price: { amount: '9.50' },
      yen: { amount: '1200' },
    };
    expect((await site.read(query)).products.nodes).toEqual([lamp]);
    expect((await site.read(query, undefined, 'second')).products.nodes).toEqual([lamp]);

    await site.detach({ tenant: 'shop' });
    expect(await site.sql("select id from shelfgate.price_lists where tenant_id = 'shop'")).toEqual([
      { id: 'own' },
    ]);
    await site.write("update shelves set label = 'Lamps'");
    expect((await site.read(query, undefined, 'second')).products.nodes).toEqual([
      { ...lamp, category: 'Lamps' },
    ]);
    await expect(site.detach({ tenant: 'shop' })).rejects.toThrow('Attached tenants: second');
  });

  test('a wrong one is refused by its table and column, and changes nothing', async () => {
    const site = await createSite(tables);
    const refusals = [
      ['"major"', '"cents"', 'at priceUnit'],
      ['"where"', '"wher"', 'Unrecognized key: "wher"'],
      ['"bins"', '"bin"', 'There is no table bin'],
      ['"held"', '"hold"', 'public.bins has no column "hold"'],
      ['"quantity"', '"count"', 'In public.bins, the stock has no field "count"'],
      ['"cost"', '"currency"', 'In public.tariffs, "currency" cannot be the price'],
      ['"article_id": "id"', '"article_id": "goods_id"', 'cannot join "goods_id" of public.articles'],
      ['"on": { "goods_id": "id" },', '', 'In public.shelvings, "on" is missing'],
      ['"amount": "cost", ', '', 'The price in public.tariffs needs the field "amount"'],
      ['"key": "id", "sku"', '"key": "code", "sku"', 'No unique index covers just "code" of public.articles'],
      ['"key": "id"', '"key": { "sql": "id + 1" }', 'the key must be a plain column'],
      ['"part": "attribute"', '"part": "option"', 'must be nested in the variant'],
      [
        "state = 'live'",
        'deleted_at > current_date',
        'In public.goods, the SQL "deleted_at > current_date" is not immutable',
      ],
      ["state = 'live'", "deleted_at > 'today'", 'would fix at this moment'],
      ["state = 'live'", 'id + 1', 'cannot be the status: it is integer'],
      ["state = 'live'", '1 / (id - 2) > 0', 'fails on a row: division by zero'],
      ['"nested": [', '"nested": ["shelved",', '"named" does not have'],
      ['"priceUnit"', '"writable": true, "priceUnit"', 'can be writable'],
    ];
    for (const [from, to, reason] of refusals) {
      await expect.soft(site.attach(edited(from, to)), to).rejects.toThrow(reason);
    }
    expect(
      await site.sql(
        "select from shelfgate.tenants union all select from pg_trigger where tgrelid = 'goods'::regclass",
      ),
    ).toEqual([]);
  });

  test('a printed preset attaches by the command, and detaching leaves the schema as it was', async () => {
    const site = await createSite(medusa);
    const run = (...args) => runCommand(args, { env: { DATABASE_URL: site.url } });
    const dump = async () => {
      const { stdout } = await promisify(execFile)(postgresBin('pg_dump'), ['--schema-only', site.url]);
      return stdout.replaceAll(/^\\(un)?restrict .*$/gm, '');
    };
    const original = await dump();
    const file = 'schema/presets/medusa.json';
    expect((await run('attach', '--preset', 'medusa', '--print')).stdout).toBe(readFileSync(file, 'utf8'));
    const { stdout } = await run(
      'attach',
      '--mapping',
      `${process.cwd()}/${file}`,
      '--tenant',
      'shop',
      '--currency',
      'EUR',
      '--apply',
    );
    expect(stdout).toMatch(/\{"key":"tee","name":"Tee".*\n +10\.50 EUR/);
    expect(stdout).toContain('usd has the prices in USD');
    expect(await dump()).not.toBe(original);
    expect((await run('detach', '--tenant', 'shop', '--apply')).code).toBe(0);
    expect(await dump()).toBe(original);
  });
});

describe.skipIf(!hasServers)('a partitioned table with no unique key', () => {
  const ddl = `create table items (sku text, cost int, kind text) partition by list (kind);
    create table anything partition of items default; insert into items values ('a', 1, 'wood')`;

  test('[plain-sql] serves no key while it names two rows', async () => {
    const site = await createSite(ddl);
    await site.attach({ column: ['key=sku', 'price=cost', 'category=kind', 'slug=kind'] });
    const shown = async () => [
      await site.prices(['a']),
      await site.keys('filter: { categories: ["wood"] }'),
      (await site.read('{ products(filter: { categories: ["wood"] }) { totalCount } }')).products.totalCount,
      (await site.read('{ product(slug: "wood") { key } }')).product,
    ];
    const alone = [['1.00'], ['a'], 1, { key: 'a' }];
    expect(await shown()).toEqual(alone);
    await site.write("insert into items values ('a', 2, 'steel')");
    expect(await shown()).toEqual([[undefined], [], 0, null]);
    await site.write("delete from items where kind = 'steel'");
    expect(await shown()).toEqual(alone);
  });

  test("doctor names what would fail its owner's migrations, and its advice cures that", async () => {
    const site = await createSite(ddl);
    const { indexes } = await site.attach();
    await site.sql(indexes.find((statement) => statement.includes('price order')));
    const found = () => withCommandClient({ url: site.url, embedded: false }, hindrances);
    expect(await found()).toEqual([]);
    const owner = await site.addRole();
    await site.sql(`alter table items owner to ${owner.name}; alter table anything owner to ${owner.name};
      grant create on schema public to ${owner.name}`);
    const migrations = [
      "create table glass partition of items for values in ('glass')",
      'alter table items alter cost type bigint',
    ];
    for (const statement of migrations)
      await expect(owner.sql(statement)).rejects.toThrow('permission denied');
    for (const { fix } of await found()) await site.sql(fix.replace('Run: ', ''));
    for (const statement of migrations) await owner.sql(statement);
    await site.sql(`alter database ${new URL(site.url).pathname.slice(1)} set deadlock_timeout = 200`);
    expect(await found()).toMatchObject([{ text: expect.stringContaining('deadlock_timeout is 200ms') }]);
  });
});
