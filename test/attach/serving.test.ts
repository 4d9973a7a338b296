import { describe, expect, test } from 'vitest';
import { hasServers, startRedis } from '../support/servers.ts';
import { createSite, items, withNames } from './fixture.ts';

const uuid = 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11';

describe.skipIf(!hasServers)('keys of an attached table', () => {
  test.each([
    ['smallint', '7', ['7', '007', '+7'], ['70000', 'x', '7.0']],
    ['integer', '7', ['7', '007'], ['99999999999', '', '99999999999999999999']],
    ['bigint', '9007199254740993', ['9007199254740993'], ['9007199254740992']],
    ['uuid', uuid, [uuid, uuid.toUpperCase(), uuid.replaceAll('-', '')], ['7', `${uuid}0`]],
    ['text', '007', ['007'], ['7', '007 ', '\0']],
    ['varchar(8)', 'Ab', ['Ab'], ['ab', 'far too long for it']],
    ['char(8)', 'Ab', ['Ab'], ['Ab      ']],
    ['citext', 'Ab', ['Ab'], ['ab']],
  ])(
    '[plain-sql] %s: each spelling follows a write, and a malformed key is absent',
    async (type, key, same, other) => {
      const site =
        await createSite(`create extension citext; create table items (sku ${type} primary key, cost int);
      insert into items values ('${key}', 5)`);
      await site.attach({ writable: true });
      const expectPrice = async (amount) =>
        expect(await site.prices([...same, ...other])).toEqual([
          ...same.map(() => amount),
          ...other.map(() => undefined),
        ]);
      await expectPrice('5.00');
      await site.write('update items set cost = 6');
      await expectPrice('6.00');
      expect(await site.setPrice(same.at(-1), '8')).toBe('8.00');
      await expectPrice('8.00');
      expect(await site.keys()).toEqual([key]);
    },
  );

  test('a row that no request could name is left out and counted', async () => {
    const site = await createSite(`create table items (sku text unique, cost int);
      insert into items values (null, 1), ('', 1), (repeat('k', 201), 1), (repeat('k', 200), 1)`);
    expect((await site.attach()).counts).toMatchObject({ served: 1, unusableKeys: 3 });
    expect(await site.keys()).toEqual(['k'.repeat(200)]);
  });
});

describe.skipIf(!hasServers)('prices of an attached table', () => {
  test.each([
    [
      'numeric(12,4)',
      'major',
      'USD',
      { '19.9900': '19.99', 0: '0.00', '1.2550': null, '-1': null, NaN: null },
    ],
    ['numeric', 'major', 'KWD', { 1.255: '1.255', '1e131071': null, Infinity: null, '1e-16383': null }],
    [
      'numeric',
      'major',
      'USD',
      { '92233720368547758.07': '92233720368547758.07', '92233720368547758.08': null },
    ],
    ['numeric', 'minor', 'USD', { '1250.0': '12.50', 12.5: null }],
    [
      'real',
      'major',
      'USD',
      { 12345.67: '12345.67', 0.1: '0.10', '-0': '0.00', '3e38': null, '-Infinity': null },
    ],
    ['float8', 'major', 'USD', { 19.99: '19.99', '0.30000000000000004': null, '1e308': null, NaN: null }],
    ['smallint', 'major', 'JPY', { 350: '350', '-1': null }],
    ['integer', 'minor', 'KWD', { 1255: '1.255', 2147483647: '2147483.647' }],
    ['bigint', 'major', 'USD', { 24000000: '24000000.00', '9223372036854775807': null }],
  ])('%s in %s units of %s is served exactly or not at all', async (type, priceUnit, currency, served) => {
    const values = Object.keys(served);
    const site = await createSite(`create table items (sku text primary key, cost ${type});
      do $$ begin execute format('alter database %I set extra_float_digits = -3', current_database()); end $$`);
    await site.attach({ priceUnit, currency });
    expect(await site.prices(values)).toEqual(values.map(() => undefined));
    await site.write(`insert into items select v, v::${type} from unnest('{${values}}'::text[]) v`);
    expect(await site.prices(values)).toEqual(Object.values(served));
    expect(await site.keys('sort: PRICE_ASC')).toHaveLength(values.length);
    const unusable = Object.values(served).filter((amount) => amount === null);
    expect((await site.attach({ priceUnit, currency })).counts.unusablePrices).toBe(unusable.length);
  });

  test('[plain-sql] a change to a float shows even if its writer prints floats with few digits', async () => {
    const site = await createSite(
      `${items} alter table items alter cost type real; update items set cost = 1234.56`,
    );
    await site.attach();
    expect(await site.prices(['a'])).toEqual(['1234.56']);
    await site.write('set extra_float_digits = -3; update items set cost = 1234.57');
    expect(await site.prices(['a'])).toEqual(['1234.57']);
  });

  test.each([
    ['numeric(6,2)', 'major', 'KWD', ['1.250', '9999.990'], ['1.255', '10000.000']],
    ['integer', 'major', 'USD', ['12.00'], ['12.50', '2147483648.00']],
    ['smallint', 'minor', 'USD', ['327.67'], ['327.68']],
    ['real', 'major', 'USD', ['12345.67', '0.10'], ['1234567.89']],
    ['float8', 'major', 'USD', ['1234567.89'], ['92233720368547758.07']],
    ['small_amount', 'major', 'USD', ['99.90'], ['100.00', '1.25']],
    ['numeric check (cost < 100)', 'major', 'USD', ['99.99'], ['100.00']],
  ])('setPrices refuses what %s would round or reject', async (type, priceUnit, currency, held, refused) => {
    const site = await createSite(`create domain small_amount numeric(9,1) check (value < 100);
      create table items (sku text primary key, cost ${type}); insert into items values ('a', 1)`);
    await site.attach({ priceUnit, currency, writable: true });
    for (const amount of held) expect(await site.setPrice('a', amount)).toBe(amount);
    for (const amount of refused) expect(await site.setPrice('a', amount)).toBe('PRICE_NOT_STORABLE');
    expect(await site.prices(['a'])).toEqual([held.at(-1)]);
  });

  test("setPrices reports a refusal by the table's own trigger, without its message", async () => {
    const site = await createSite(`${items}
      create function veto() returns trigger language plpgsql as $$ begin raise 'margin is 0.4'; end $$;
      create trigger veto before update on items for each row execute function veto()`);
    await site.attach({ writable: true });
    const { setPrices } = await site.read(
      'mutation { setPrices(input: { prices: [{ key: "a", amount: "1" }] }) { userErrors { code message } } }',
    );
    expect(setPrices.userErrors).toEqual([
      { code: 'PRICE_NOT_STORABLE', message: expect.not.stringContaining('margin') },
    ]);
  });

  test('prices change only with --writable, and products are never created or deleted', async () => {
    const site = await createSite(items);
    const codeOf = async (field) =>
      (await site.query(`mutation { ${field} { userErrors { code } } }`)).errors?.[0].extensions.code;
    await site.attach();
    expect(await codeOf('setPrices(input: { prices: [{ key: "a", amount: "1" }] })')).toBe('FORBIDDEN');
    await site.attach({ writable: true });
    expect(await codeOf('upsertProducts(products: [{ key: "c" }])')).toBe('FORBIDDEN');
    expect(await codeOf('deleteProducts(keys: ["a"])')).toBe('FORBIDDEN');
    expect(await site.setPrice('b', '12.5')).toBe('12.50');
    expect(await site.sql('select sku, cost from items order by 1')).toEqual([
      { sku: 'a', cost: '10' },
      { sku: 'b', cost: '12.50' },
    ]);
  });
});

describe.skipIf(!hasServers)('listings of an attached table', () => {
  const goods = `create type shelf as enum ('light', 'wood');
    create table items (sku int primary key, title varchar(80), arabic text, cost numeric, kind shelf, path text,
      stock int, added date, about text, picture text, margin text default 'confidential');
    insert into items values
      (9, 'Éclair lamp', 'مصباح', 30, 'light', 'eclair', 2, '2024-01-03', 'Bright', '/9.png'),
      (10, 'desk lamp', 'أباجورة', 10, 'light', 'desk-lamp', 0, '2024-01-01', null, null),
      (11, 'Oak desk', '', 20, 'wood', null, 5, '2024-01-02', null, null),
      (12, null, null, -1, null, null, null, null, null, null);`;
  const column = [
    ...withNames.column,
    ...[
      'name:ar=arabic',
      'slug=path',
      'inStock=stock',
      'createdAt=added',
      'description=about',
      'imageUrl=picture',
    ],
  ];

  test('every sort pages through each row once', async () => {
    const site = await createSite(goods);
    await site.attach({ column });
    const orders = {
      'sort: KEY': '9 10 11 12',
      'sort: NAME': '10 9 11 12',
      'sort: NAME, locale: "ar-EG"': '11 10 9 12',
      'sort: NEWEST': '9 11 10 12',
      'sort: PRICE_ASC': '10 11 9 12',
      'sort: PRICE_DESC': '9 11 10 12',
      'search: "desk"': '10 11',
    };
    for (const [args, expected] of Object.entries(orders)) {
      const keys = [];
      for (let page = { hasNextPage: true }; page.hasNextPage; ) {
        const { products } = await site.read(
          `query($after: String) { products(${args}, first: 1, after: $after) { nodes { key } pageInfo { hasNextPage endCursor } } }`,
          { after: page.endCursor },
        );
        keys.push(products.nodes[0].key);
        page = products.pageInfo;
      }
      expect(keys.join(' '), args).toBe(expected);
    }
  });

  test.each([
    ['filter: { categories: ["wood"] }', "kind = 'wood'", '11', '10 11'],
    ['filter: { inStock: true }', 'stock = 1', '9 11', '9 10 11'],
    ['filter: { minPrice: "15" }', 'cost = 15', '9 11', '9 10 11'],
    ['search: "ecla", sort: KEY', "title = 'ECLAIR'", '9', '9 10'],
    ['search: "اباجوره"', 'arabic = null', '10', ''],
    ['sort: NEWEST, first: 1', "added = '2025-01-01'", '9', '10'],
  ])('[plain-sql] %s follows %s', async (args, change, before, after) => {
    const site = await createSite(goods);
    await site.attach({ column });
    expect((await site.keys(args)).join(' ')).toBe(before);
    await site.write(`update items set ${change} where sku = 10`);
    expect((await site.keys(args)).join(' ')).toBe(after);
  });

  test('mapped fields and facets are served, and other columns reach neither the API nor Redis', async () => {
    const redis = await startRedis();
    const site = await createSite(goods, { settings: { redisUrl: redis.url, redisTimeoutMs: 5000 } });
    try {
      await site.attach({ column });
      const text = `{ product(slug: "eclair") { key name ar: name(locale: "ar") description imageUrl category inStock }
        products { totalCount facets { categories { category count } lowest { amount } highest { amount } } } }`;
      expect(await site.read(text)).toEqual({
        product: {
          key: '9',
          name: 'Éclair lamp',
          ar: 'مصباح',
          description: 'Bright',
          imageUrl: '/9.png',
          category: 'light',
          inStock: true,
        },
        products: {
          totalCount: 4,
          facets: {
            categories: [
              { category: 'light', count: 2 },
              { category: 'wood', count: 1 },
            ],
            lowest: { amount: '10.00' },
            highest: { amount: '30.00' },
          },
        },
      });
      await expect
        .poll(() => redis.command('get', 'tenant:shop:product:v2:9'), { timeout: 10_000 })
        .toContain('Bright');
      expect(await redis.command('get', 'tenant:shop:product:v2:9')).not.toContain('confidential');
      await site.write("update items set path = 'moved' where sku = 9");
      expect((await site.read(text)).product).toBeNull();
      expect(await site.logOf("update items set margin = 'other'")).toEqual([]);
    } finally {
      await redis.stop();
    }
  });

  test('the suggested indexes serve their listings, and hinder no writer', async () => {
    const site = await createSite(`${goods} insert into items (sku, title, cost, path, added)
      select n, 'Item ' || n, n, 'item-' || n, current_date - n from generate_series(100, 3000) n`);
    const { indexes } = await site.attach({ column });
    for (const statement of indexes) await site.sql(statement);
    const writer = await site.addRole();
    await site.sql(`grant insert on items to ${writer.name}; analyze items`);
    await writer.sql("insert into items (sku, title, cost) values (1, 'Öl', 'NaN')");
    for (const args of ['sort: NAME', 'sort: PRICE_ASC', 'sort: NEWEST', 'search: "eclair"'])
      await site.keys(args);
    await site.read('{ product(slug: "eclair") { key } }');
    // A session reports its index scans as it ends.
    await site.sql(
      'select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()',
    );
    const usage = () =>
      site.sql("select idx_scan > 0 as used from pg_stat_user_indexes where relname = 'items'");
    await expect.poll(usage, { timeout: 10_000 }).toEqual(Array(6).fill({ used: true }));
  });
});

describe.skipIf(!hasServers)('which rows are served', () => {
  test.each([
    [
      'a built-in type',
      'key text',
      "key is distinct from 'it''s \\ hidden' -- a comment",
      "key = 'it''s \\ hidden'",
    ],
    ['an enum', "minor state default 'live'", "minor = 'live'", "minor = 'draft'"],
    ['JSON', "place jsonb default '{}'", "not place ? 'hidden'", `place = '{"hidden": 1}'`],
  ])('[plain-sql] a condition on %s hides rows from reads and writes', async (_, definition, where, hide) => {
    const site = await createSite(
      `create type state as enum ('live', 'draft'); ${items} alter table items add ${definition}`,
    );
    await site.attach({ where, writable: true });
    const shown = async () => [await site.keys(), await site.prices(['a'])];
    expect(await shown()).toEqual([['a', 'b'], ['10.00']]);
    await site.write(`update items set ${hide} where sku = 'a'`);
    expect(await shown()).toEqual([['b'], [undefined]]);
    expect([await site.setPrice('a', '1'), await site.setPrice('b', '1')]).toEqual(['NOT_FOUND', '1.00']);
    await site.write(`update items set ${definition.split(' ')[0]} = default`);
    expect(await shown()).toEqual([['a', 'b'], ['10.00']]);
  });

  test('a key need be unique among the visible rows only', async () => {
    const site = await createSite(`create table items (sku text, cost int, deleted date);
      create unique index on items (sku) where deleted is null; insert into items values ('a', 1, null), ('a', 2, now())`);
    await expect(site.attach()).rejects.toThrow('No unique index');
    await site.attach({ where: 'deleted IS NULL' });
    expect(await site.prices(['a'])).toEqual(['1.00']);
    await site.write('update items set deleted = now(); update items set deleted = null where cost = 2');
    expect(await site.prices(['a'])).toEqual(['2.00']);
  });

  test.each([
    ['text', 'north', 'south'],
    ['integer', '1', '2'],
  ])('[tenants-apart] a tenant column of %s divides the table', async (type, first, second) => {
    const site =
      await createSite(`create table items (shop ${type}, sku text, cost numeric, unique (sku, shop));
      insert into items values ('${first}', 'a', 1), ('${second}', 'a', 1.255), ('${second}', 'b', 3), (null, 'c', 4)`);
    const request = { tenantColumn: 'shop', writable: true };
    await site.attach({ ...request, tenant: first });
    const { sql } = await site.attach({ ...request, tenant: second, currency: 'KWD' });
    expect(sql).not.toContain('trigger');
    const both = async () => [
      await site.prices(['a', 'b', 'c'], first),
      await site.prices(['a', 'b', 'c'], second),
    ];
    expect(await both()).toEqual([
      ['1.00', undefined, undefined],
      ['1.255', '3.000', undefined],
    ]);
    expect(await site.setPrice('a', '5', first)).toBe('5.00');
    await site.write(`update items set shop = '${first}' where sku = 'b'`);
    expect(await both()).toEqual([
      ['5.00', '3.00', undefined],
      ['1.255', undefined, undefined],
    ]);
    expect(await site.keys(undefined, second)).toEqual(['a']);
    expect(await site.logOf('insert into items select null, n, 1 from generate_series(1, 1500) n')).toEqual(
      [],
    );
  });
});
