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
    await catalog.sql('delete from shelfgate.changes');
    return {
      ...catalog,
      logged: async () => (await catalog.sql('select keys from shelfgate.changes')).map((row) => row.keys),
    };
  }

  test('counts each kind of row, and invalidates only those that differ', async () => {
    const catalog = await stocked();
    const summary = await catalog.load('key,price\na,1.00\nb,2.5\nd,4\n', { prune: true });
    expect(summary).toEqual(counts({ created: 1, changed: 1, unchanged: 1, removed: 1 }));
    expect((await catalog.logged()).flat().sort()).toEqual(['b', 'c', 'd']);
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
    await catalog.sql('delete from shelfgate.changes');
    const summary = await catalog.load(manyRows(10_500, (n) => (n < 1200 ? 2 : 1)));
    expect(summary).toEqual(counts({ changed: 1200, unchanged: 9300 }));
    expect((await catalog.logged()).flat()).toHaveLength(1200);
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
