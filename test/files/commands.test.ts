import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runCommand, spawnCommand } from '../support/processes.ts';
import { connect, hasServers, startPgBouncer, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';
import { useFolder } from './catalog.ts';

const save = useFolder();

async function importsAndExports(options) {
  const run = (...args) => runCommand([...args, '--tenant', 'acme'], options);
  const file = save('SKU;Name;Name:ar;Price;Note\n007;Tea;شاي;1,50;x\nb;Mug;;cheap\n');

  const refused = await run('import', file);
  expect(refused).toMatchObject({ code: 1, stdout: '' });
  expect(refused.stderr).toContain('line 3, column "Price": "cheap" is not a number\n');
  expect(refused.stderr).toContain('Ignored columns: "Note"');

  const loaded = await run('import', file, '--skip-invalid');
  expect(loaded).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^1 created, 0 changed, 0 unchanged, 0 removed, 1 skipped as invalid\.\n/),
  });
  expect(loaded.stderr).not.toContain('may be slow');
  expect((await run('export')).stdout).toMatch(/,name:ar,.*\r\n007,Tea,1\.50,,,,,,شاي,ACTIVE,.*\r\n$/);

  await run(
    'import',
    save('Handle,Title,Option1 Value,Variant SKU,Variant Price\ntee,Tee,S,T-S,5\ntee,,M,T-M,6\n'),
  );
  const before = (await run('export')).stdout;
  const moved = await run('import', '--no-header', '--column', 'key=1', 'price=2', save('T-S,500\nT-M,7\n'));
  expect(moved.stderr).toContain('  "T-S": 5.00 to 500.00 (+9900%)\n  "T-M": 6.00 to 7.00 (+16%)\n');
  const [, changeId] = /shelfgate revert (\S+) --tenant acme/.exec(moved.stdout);
  expect(await run('revert', changeId)).toMatchObject({ code: 0 });
  expect((await run('import', save(before), '--prune')).stdout).toBe(
    '0 created, 0 changed, 2 unchanged, 0 removed.\n',
  );
}

test('import and export work on the embedded database', async () => {
  const cwd = mkdtempSync(join(tmpdir(), 'shelfgate-import-'));
  onTestFinished(() => rmSync(cwd, { recursive: true, force: true, maxRetries: 5 }));
  await runCommand(['tenant', 'add', 'acme', '--currency', 'USD'], { cwd });
  await importsAndExports({ cwd });
});

describe.skipIf(!hasServers)('on Postgres', () => {
  test('import and export work through PgBouncer, and new locales get their index', async () => {
    const shop = await createShop();
    const bouncer = await startPgBouncer(shop.database.url);
    onTestFinished(bouncer.stop);
    await importsAndExports({ env: { DATABASE_URL: bouncer.url } });
    expect(
      await shop.sql("select from pg_indexes where indexname like 'products\\_by\\_name\\_%'"),
    ).toHaveLength(1);
  });

  test('[fresh] reads go on during an import; killed half-way it leaves nothing, and finished it shows at once', async () => {
    const shop = await createShop({ products: someProducts(3) });
    const catalog = () => shop.sql('select * from shelfgate.products order by key');
    const before = await catalog();
    const rows = Array.from({ length: 2500 }, (_, n) => `a${n},5\n`).join('');
    const args = ['import', save(`key,price\n${rows}p1,7\np3,8\n`), '--tenant', 'acme', '--prune'];
    const options = { env: { DATABASE_URL: shop.database.url } };
    const sessions = (condition) =>
      shop.sql(`select from pg_stat_activity where datname = current_database() and ${condition}`);

    // The import writes in key order, so it reaches this row with thousands of others written.
    const holder = await connect(shop.database.url);
    await holder.sql("begin; select from shelfgate.products where key = 'p3' for update");
    const { child, finished } = spawnCommand(args, options);
    await until('the import waits', async () => (await sessions("wait_event_type = 'Lock'")).length > 0);
    expect([await shop.priceOf('p1'), await shop.priceOf('a1')]).toEqual(['1.00', undefined]);
    child.kill('SIGKILL');
    await finished;
    await holder.end();
    await until('its transaction ends', async () => (await sessions('backend_xid is not null')).length === 0);
    expect(await catalog()).toEqual(before);

    expect((await runCommand(args, options)).stdout).toContain(
      '2500 created, 2 changed, 0 unchanged, 1 removed.\n',
    );
    expect(await Promise.all(['p1', 'p2', 'a1'].map(shop.priceOf))).toEqual(['7.00', undefined, '5.00']);
  });

  test('an attached table is exported, and refused for import', async () => {
    const shop = await createShop();
    await shop.sql(`create table "Items" (id integer primary key, title text, cost numeric(12, 4), secret text);
      insert into "Items" values (10, 'Pot', 2.5, 'x'), (9, 'Tea', null, 'y')`);
    const run = (...args) =>
      runCommand([...args, '--tenant', 'old'], { env: { DATABASE_URL: shop.database.url } });
    const columns = ['key=id', 'name=title', 'price=cost'].flatMap((column) => ['--column', column]);
    await run(
      'attach',
      '--table',
      '"Items"',
      '--currency',
      'EUR',
      '--price-unit',
      'major',
      ...columns,
      '--apply',
    );

    const { stdout } = await run('export');
    expect(stdout).toMatch(/\r\n9,Tea,,,,,,,ACTIVE,+\r\n10,Pot,2\.50,,,,,,ACTIVE,+\r\n$/);
    expect(await run('import', save(stdout))).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('attached table'),
    });
  });
});
