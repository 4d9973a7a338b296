import { describe, expect, test } from 'vitest';
import { connect, hasServers, until } from '../support/servers.ts';
import { useCatalogs } from './catalog.ts';

const start =
  'key,name,price,category,name:ar,name:fr\na,Tea,1,Drinks,شاي,Thé\nb,Mug,2,Home,,\nc,Pot,3,Home,,\n';
const counts = (some) => ({ created: 0, changed: 0, unchanged: 0, removed: 0, skipped: 0, ...some });
const manyRows = (count, price = (_n) => 1) =>
  `key,price\n${Array.from({ length: count }, (_, n) => `k${n},${price(n)}\n`).join('')}`;

describe.skipIf(!hasServers)('import', () => {
  const newCatalog = useCatalogs();
  async function stocked() {
    const catalog = await newCatalog();
    await catalog.load(start);
    let seen = '0';
    /** The keys that were logged since the last call. */
    async function logged() {
      const rows = await catalog.sql('select unnest(scopes) as scope from shelfgate.changes where xid > $1', [
        seen,
      ]);
      [{ seen }] = await catalog.sql('select pg_current_xact_id()::text as seen');
      return [...new Set(rows.flatMap(({ scope }) => /^key:(.*)/.exec(scope)?.[1] ?? []))];
    }
    await logged();
    return { ...catalog, logged };
  }

  test('counts each kind of row, and invalidates only those that differ', async () => {
    const catalog = await stocked();
    const summary = await catalog.load('key,price\na,1.00\nb,2.5\nd,4\n', { prune: true });
    expect(summary).toEqual(counts({ created: 1, changed: 1, unchanged: 1, removed: 1 }));
    expect((await catalog.logged()).sort()).toEqual(['b', 'c', 'd']);
  });

  test('a file that Excel saved again with a byte order mark creates and changes nothing', async () => {
    const catalog = await stocked();
    const versions = await catalog.rows('xmin, xmax');
    expect(await catalog.load(`\ufeff${start.replaceAll('\n', '\r\n')}`)).toEqual(counts({ unchanged: 3 }));
    expect(await catalog.logged()).toEqual([]);
    expect(await catalog.rows('xmin, xmax')).toEqual(versions);
  });

  test('what the file lacks stays, and a blank cell clears', async () => {
    const catalog = await stocked();
    await catalog.load('key,price,name:ar,description:de\na,,,Tee\n');
    expect(await catalog.rows('name, price_minor, category, names, descriptions')).toEqual([
      ['Tea', null, 'Drinks', { fr: 'Thé' }, { de: 'Tee' }],
      ['Mug', '200', 'Home', {}, {}],
      ['Pot', '300', 'Home', {}, {}],
    ]);
  });

  test('[tenants-apart] another tenant with the same keys is neither changed nor pruned', async () => {
    const [one, other] = [await stocked(), await stocked()];
    const before = await other.rows();
    expect(await one.load('key\na\nz\n', { prune: true })).toEqual(
      counts({ created: 1, unchanged: 1, removed: 2 }),
    );
    expect(await one.rows('key')).toEqual([['a'], ['z']]);
    expect(await other.rows()).toEqual(before);
  });

  const faulty = [
    'Stock list',
    'key,name,price,inStock,currency',
    'ok,"Two\r\nlines",1.50,true,usd',
    ',Keyless,1',
    'ok,Again,2',
    'p,Precise,1.255',
    '',
    'n,Wordy,ask,maybe',
    'e,Foreign,€4,,EUR',
    'x,Split,1,250,true,USD',
    'g,Caf\ufffd,1',
    'z,Nul\0,1',
    `${'k'.repeat(201)},Long,1`,
    '4.00638E+12,Barcode,1',
    'key,name,price,inStock,currency',
    'Total,,99.50',
    'Printed on Monday',
  ].join('\r\n');

  test('bad rows load nothing, and are listed by line, column and value', async () => {
    const catalog = await newCatalog();
    await expect(catalog.load(faulty)).rejects.toThrow(/13 of 14 rows are invalid.*--skip-invalid/);
    expect(await catalog.rows()).toEqual([]);
    expect(
      catalog.rejected.map(({ line, column, value, problem }) => `${line} ${column} [${value}] ${problem}`),
    ).toEqual(
      [
        /^5 key \[\] is no key/,
        /^6 key \[ok\] repeats the key of line 3$/,
        /^7 price \[1.255\] has too many decimals/,
        /^9 price \[ask\] is not a number/,
        /^9 inStock \[maybe\] is not true or false/,
        /^10 price \[€4\] .*not a price in USD/,
        /^10 currency \[EUR\] is not the tenant's currency/,
        /^11 6 \[USD\] is beyond the last header/,
        /^12 name .* is garbled/,
        /^13 name .* NUL/,
        /^14 key .* limit of 200 characters/,
        /^15 key .* a spreadsheet rounded/,
        /^16 key .* repeats the header/,
        /^17 key .* row of totals/,
        /^18 key .* is one cell/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('--skip-invalid loads the rest', async () => {
    const catalog = await newCatalog();
    expect(await catalog.load(faulty, { skipInvalid: true })).toEqual(counts({ created: 1, skipped: 13 }));
    expect(await catalog.rows()).toEqual([['ok', 'Two\r\nlines', '150']]);
  });

  test('a price split by an unquoted comma is refused even where an empty column absorbs it', async () => {
    const catalog = await newCatalog();
    await catalog.load('key,price,category\na,1,250,\nb,2,\n', { skipInvalid: true });
    expect(await catalog.rows('key')).toEqual([['b']]);
  });

  test.each([
    ['a bad price', 'Mug,b,oops'],
    ['a lost key', 'Mug,,2'],
    ['quotes around all of it', '"Cup,b,2"'],
    ['another delimiter', 'Cup;b;2'],
    ['shifted cells', 'Mug, large,b,2'],
  ])('--prune keeps the product of a row with %s', async (_, row) => {
    const catalog = await stocked();
    const summary = await catalog.load(`name,key,price\nTea,a,1\n${row}\n`, {
      prune: true,
      skipInvalid: true,
    });
    expect(summary).toEqual(counts({ unchanged: 1, removed: 1, skipped: 1 }));
    expect(await catalog.rows('key, price_minor')).toEqual([
      ['a', '100'],
      ['b', '200'],
    ]);
  });

  test.each(['4.00638E+12', '4.00638E+12,extra', 'Caf\ufffd', 'b\0'])(
    '--prune refuses a file with the damaged key %j',
    async (key) => {
      const catalog = await stocked();
      await expect(
        catalog.load(`key,price\na,1\n${key},2\n`, { prune: true, skipInvalid: true }),
      ).rejects.toThrow('The key on line 3 is damaged');
      expect(await catalog.rows()).toHaveLength(3);
    },
  );

  test.each(['key,price\n', 'key,price\na,oops\n'])(
    '--prune refuses %j, which has no valid row',
    async (content) => {
      const catalog = await stocked();
      await expect(catalog.load(content, { prune: true, skipInvalid: true })).rejects.toThrow(
        'no valid rows',
      );
      expect(await catalog.rows()).toHaveLength(3);
    },
  );

  test.each([
    ['inside the price', 'key,price,category\na,1.00,Drinks\nb,13'],
    ['after the price', 'key,price,category\na,1.00,Drinks\nb,1399.00'],
    ['inside a last price', `${manyRows(10, () => '1.00')}b,13`],
  ])('a file that is cut off %s is refused by its line, and cannot prune', async (_, content) => {
    const catalog = await stocked();
    await expect(catalog.load(content)).rejects.toThrow('1 of');
    expect(catalog.rejected).toMatchObject([
      { line: content.split('\n').length, column: 'price', problem: expect.stringContaining('cut off') },
    ]);
    await expect(catalog.load(content, { prune: true, skipInvalid: true })).rejects.toThrow('cut off');
    expect((await catalog.rows('price_minor, category'))[1]).toEqual(['200', 'Home']);
  });

  test('pruning most of a catalog needs saying so', async () => {
    const catalog = await newCatalog();
    await catalog.load(manyRows(87));
    await expect(catalog.load(manyRows(3), { prune: true })).rejects.toThrow(/84 of 87.*--prune-most/);
    expect(await catalog.load(manyRows(3), { prune: true, dryRun: true })).toMatchObject({ removed: 84 });
    expect(await catalog.load(manyRows(44), { prune: true })).toMatchObject({ removed: 43 });
    expect(await catalog.load(manyRows(3), { pruneMost: true })).toMatchObject({ removed: 41 });
  });

  test('the report has examples, and the largest moves first', async () => {
    const catalog = await stocked();
    await catalog.load('key,price\na,1.10\nb,200\nc,0.30\nd,4\n', { dryRun: true });
    expect(catalog.report).toMatchObject({
      examples: { created: ['d'], changed: ['a', 'b', 'c'], removed: [] },
      moves: [{ key: 'b', from: '200', to: '20000' }, { key: 'c' }, { key: 'a' }],
      changeId: undefined,
    });
  });

  test('a count is stock, an unpublished row is a draft, and columns can go by number', async () => {
    const catalog = await newCatalog();
    await catalog.load(
      'SKU,Title,Image,Stock,Status,Published\na,Tea,a.png,12,active,yes\nb,Mug,,0,archived,yes\nc,Pot,,-2,active,no\n',
    );
    await catalog.load('d;Jug;7\n', { header: false, column: ['key=1', 'name=2', 'inStock=3'] });
    expect(await catalog.rows('name, image_url, in_stock, status')).toEqual([
      ['Tea', 'a.png', true, 'ACTIVE'],
      ['Mug', null, false, 'DRAFT'],
      ['Pot', null, false, 'DRAFT'],
      ['Jug', null, true, 'ACTIVE'],
    ]);
  });

  test('a garbled character is shown, wherever it is in a long text', async () => {
    const catalog = await newCatalog();
    await catalog.load(`key,description\na,${'x'.repeat(500)} caf\ufffd au lait\n`, { skipInvalid: true });
    expect(catalog.rejected[0].problem).toMatch(/U\+FFFD at character 505, in "x+ caf\ufffd au lait"/);
  });

  test('a named attribute leaves the others, in their order', async () => {
    const catalog = await newCatalog();
    await catalog.load('key,attribute:brand,attribute:tags,attribute:fit\na,Acme,new|sale,slim\n');
    await catalog.load('key,Maker,Fit\na,Bolt,\n', {
      column: ['attribute:brand=Maker', 'attribute:fit=Fit'],
    });
    expect((await catalog.products())[0].attributes).toEqual([
      { name: 'brand', values: ['Bolt'] },
      { name: 'tags', values: ['new', 'sale'] },
    ]);
  });

  test('--dry-run counts and writes nothing', async () => {
    const catalog = await stocked();
    const before = await catalog.rows();
    const summary = await catalog.load('key,price\na,9\nd,4\n', { prune: true, dryRun: true });
    expect(summary).toEqual(counts({ created: 1, changed: 1, removed: 2 }));
    expect(await catalog.rows()).toEqual(before);
  });

  test('a large file loads whole, and a later change to part of it names only that part', async () => {
    const catalog = await stocked();
    expect(await catalog.load(manyRows(10_500), { prune: true })).toEqual(
      counts({ created: 10_500, removed: 3 }),
    );
    await catalog.logged();
    const summary = await catalog.load(manyRows(10_500, (n) => (n < 1200 ? 2 : 1)));
    expect(summary).toEqual(counts({ changed: 1200, unchanged: 9300 }));
    expect(await catalog.logged()).toHaveLength(1200);
  });

  test('the statistics of a large import are committed with its rows', async () => {
    const { load, sql, tenant } = await newCatalog();
    await load(manyRows(1000));
    const [{ writers }] = await sql(
      `select count(distinct xmin::text)::integer as writers from (
        select xmin from pg_statistic where starelid = 'shelfgate.products'::regclass and staattnum = 1
        union all select xmin from shelfgate.products where tenant_id = $1) written`,
      [tenant],
    );
    expect(writers).toBe(1);
    const known =
      "select most_common_vals::text from pg_stats where (tablename, attname) = ('products', 'tenant_id')";
    expect((await sql(known))[0].most_common_vals).toContain(tenant);
  });

  test('two imports at once apply one after the other', async () => {
    const catalog = await stocked();
    const [holder, ...sessions] = await Promise.all([1, 2, 3].map(() => connect(catalog.url)));
    await holder.sql('begin; lock shelfgate.products in share mode');
    const loads = sessions.map(({ client }, n) =>
      catalog.load(`key,name\nonly${n},New\n`, { prune: true }, client),
    );
    const waiting =
      "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    await until('both imports wait', async () => (await catalog.sql(waiting)).length === 2);
    await holder.end();
    expect((await Promise.all(loads)).map(({ removed }) => removed).sort()).toEqual([1, 3]);
    expect(await catalog.rows()).toHaveLength(1);
    await Promise.all(sessions.map((session) => session.end()));
  });
});
