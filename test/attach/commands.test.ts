import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { runCommand } from '../support/processes.ts';
import { hasServers, postgresBin } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { createSite, items, withNames } from './fixture.ts';

async function schemaDump({ url }) {
  const { stdout } = await promisify(execFile)(postgresBin('pg_dump'), ['--schema-only', url]);
  return stdout.replaceAll(/^\\(un)?restrict .*$/gm, '');
}

const run = (site, ...args) => runCommand(args, { env: { DATABASE_URL: site.url } });

describe.skipIf(!hasServers)('the attach and detach commands', () => {
  const table = '"My Shop"."Order ""Items"""';
  const [first, second] = [1, 2].map((digit) => `a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a1${digit}`);
  const partitions = `partition by list ("Item ID"); create table "My Shop".part partition of ${table} default`;
  const ddl = (layout) => `create schema "My Shop";
    create table ${table} ("Item ID" uuid primary key, "It's $$ %s" text, "Unit Price" numeric(12,4), secret text)
      ${layout};
    insert into ${table} values ('${first}', 'Lamp', 19.99, 'hush'), ('${second}', 'Desk', 1.2345, 'hush')`;
  const flags = [
    ...['attach', '--table', table, '--tenant', 'shop', '--currency', 'USD', '--price-unit', 'major'],
    ...['--column', 'key=Item ID', "name=It's $$ %s", '--column', 'price="Unit Price"'],
  ];

  test.each([
    ['plain', '', table],
    ['partitioned', partitions, '"My Shop".part'],
  ])(
    '[plain-sql] serve a %s table with quoted names through every write, and leave no trace',
    async (_, layout, leaf) => {
      const site = await createSite(ddl(layout));
      const writer = await site.addRole();
      await site.sql(
        `grant usage on schema "My Shop" to ${writer.name}; grant update on ${table} to ${writer.name}`,
      );
      const original = await schemaDump(site);
      expect(await run(site, ...flags, '--apply')).toMatchObject({ code: 0, stderr: '' });
      expect(await site.prices([first, second])).toEqual(['19.99', null]);

      const writes = [
        [writer, `update ${table} set "Unit Price" = 1`, '1.00'],
        [site, `set session_replication_role = replica; update ${table} set "Unit Price" = 2`, '2.00'],
        [site, `update ${leaf} set "Unit Price" = 3`, '3.00'],
        [site, `truncate ${table}`, undefined],
      ];
      for (const [session, statement, price] of writes) {
        await session.sql(statement);
        await oneLease();
        expect(await site.prices([first, second]), statement).toEqual([price, price]);
      }

      expect((await run(site, 'detach', '--table', table)).stdout).toContain('Nothing was changed');
      expect(await schemaDump(site)).not.toBe(original);
      expect((await run(site, 'detach', '--table', table, '--apply')).code).toBe(0);
      expect(await schemaDump(site)).toBe(original);
      expect(await site.sql('select from shelfgate.tenants')).toEqual([]);
    },
  );

  test('without --apply, change nothing and show the products, the counts and SQL that does the same', async () => {
    const site = await createSite(ddl(partitions));
    const original = await schemaDump(site);
    const { stdout } = await run(site, ...flags, '--where', '"Unit Price" > 0');
    expect(await schemaDump(site)).toBe(original);
    expect(stdout).toMatch(/amount +"Unit Price" \(numeric\)/);
    expect(stdout).toContain(`19.99 USD  {"key":"${first}","name":"Lamp"}`);
    expect(stdout).toMatch(new RegExp(`1 +with an unusable price.*\n +"${second}" has 1.2345`));
    expect(stdout).toContain('create index on');
    expect(stdout).not.toContain('hush');

    await site.sql(/^begin;$.*^commit;$/ms.exec(stdout)[0]);
    const again = await run(site, ...flags, '--where', '"Unit Price" > 0');
    expect(again.stdout).not.toContain('create trigger');
    expect(await site.prices([first])).toEqual(['19.99']);
  });

  test.each(['--currency', '--price-unit'])('never guess %s', async (flag) => {
    const { code, stderr } = await runCommand(flags.toSpliced(flags.indexOf(flag), 2));
    expect([code, stderr]).toEqual([1, expect.stringContaining(flag)]);
  });
});

describe.skipIf(!hasServers)('an attachment over time', () => {
  test('[fresh] another mapping replaces the first', async () => {
    const site = await createSite(items);
    await site.attach();
    const product = async () => (await site.read('{ product(key: "a") { name price { amount } } }')).product;
    expect(await product()).toEqual({ name: null, price: { amount: '10.00' } });
    await site.attach({ ...withNames, priceUnit: 'minor' });
    expect(await product()).toEqual({ name: 'Lamp', price: { amount: '0.10' } });
    await site.write("set session_replication_role = replica; update items set title = 'Lantern'");
    expect((await product()).name).toBe('Lantern');
    await site.detach();
    await site.attach();
    expect(await product()).toEqual({ name: null, price: { amount: '10.00' } });
  });

  test('two at once both succeed', async () => {
    const site = await createSite(items);
    await Promise.all([site.attach(), site.attach(withNames)]);
    expect(await site.logOf('delete from items')).toMatchObject([{ keys: ['a', 'b'] }]);
  });

  test('attaching a renamed table under its new name carries on', async () => {
    const site = await createSite(items);
    await site.attach();
    await site.write('alter table items rename to goods');
    expect((await site.query('{ product(key: "a") { key } }')).errors[0].extensions.code).toBe('UNAVAILABLE');
    await site.attach({ table: 'goods' });
    expect(await site.prices(['a'])).toEqual(['10.00']);
  });

  test.each([
    ['renamed, by its old name', 'alter table items rename to goods', 'ITEMS'],
    ['renamed, by its new name', 'alter table items rename to goods', 'goods'],
    ['swapped', 'alter table items rename to goods; create table items (like goods)', 'items'],
    ['dropped', 'drop table items', 'public.items'],
  ])('a table that was %s is detached', async (_, change, name) => {
    const site = await createSite(`${items} insert into shelfgate.tenants values ('shop', 'USD', 2)`);
    await site.attach({ column: ['key=sku', 'name:ar=title'] });
    await site.sql(change);
    await site.detach(name);
    expect(
      await site.sql(
        "select from pg_proc where proname = 'log_source_2' union all select from shelfgate.locales",
      ),
    ).toEqual([]);
    // The tenant was there before, so it stays, with its own empty catalog.
    expect(await site.keys()).toEqual([]);
    await expect(site.detach(name)).rejects.toThrow('is not attached. Attached tables: none.');
  });
});
