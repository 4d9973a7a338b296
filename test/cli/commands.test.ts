import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { jwtVerify } from 'jose';
import { describe, expect, onTestFinished, test } from 'vitest';
import { temporaryFolders } from '../support/folders.ts';
import { client, secret, startGateway, tokenFor } from '../support/gateway.ts';
import { onNode, runCommand } from '../support/processes.ts';
import { connect, createDatabase, freePort, hasServers, until } from '../support/servers.ts';

const newFolder = temporaryFolders();
const failure = (sentence) => ({ code: 1, stdout: '', stderr: expect.stringMatching(sentence) });

test.each([
  ['20.20.2', false],
  ['22.18.0', false],
  ['22.19.0', true],
])('on Node %s the command runs: %s', async (version, runs) => {
  const result = await runCommand(['--version'], { command: onNode(version) });
  expect(result).toEqual(
    runs
      ? { code: 0, stdout: expect.stringMatching(/^\d+\.\d+\.\d+\n$/), stderr: '' }
      : {
          code: 1,
          stdout: '',
          stderr: `Shelfgate needs Node 22.19 or later, and this is Node ${version}.\n`,
        },
  );
});

describe('token', () => {
  const mint = (args, env = { JWT_SECRET: secret }) =>
    runCommand(['token', ...args], { env, cwd: newFolder() });

  test.each([
    [[], 'catalog:read', 30 * 86_400],
    [['--scope', 'catalog:read catalog:write', '--expires', '15m'], 'catalog:read catalog:write', 900],
  ])('with %j prints a token and nothing else', async (args, scope, seconds) => {
    const before = Math.floor(Date.now() / 1000);
    const { code, stdout, stderr } = await mint(['--tenant', 'acme', ...args]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
    const { payload } = await jwtVerify(stdout.replace(/\n$/, ''), Buffer.from(secret));
    expect(payload).toMatchObject({ tenant: 'acme', scope });
    expect(payload.exp - seconds).toBeGreaterThanOrEqual(before);
    expect(payload.exp - seconds).toBeLessThanOrEqual(Date.now() / 1000);
  });

  test.each([
    [['--tenant', 'acme', '--expires', '30'], undefined, /as in 30d\.\n$/],
    [['--tenant', 'acme', '--scope', 'admin'], undefined, /^"admin" is not a scope.*\n$/],
    [['--tenant', 'a:b'], undefined, /^.*"a:b".*\n$/],
    [['--tenant', 'acme'], { JWT_SECRET: 'short' }, /^JWT_SECRET must be 32 bytes or more\.\n$/],
    [['--tenant', 'acme'], { DATABASE_URL: 'postgres://127.0.0.1/shop' }, /^Set JWT_SECRET.*\n$/],
  ])('with %j and %j fails in one line', async (args, env, sentence) => {
    expect(await mint(args, env)).toEqual(failure(sentence));
  });

  test('first runs at once agree on one secret, which only its owner can read', async () => {
    const cwd = newFolder();
    const runs = await Promise.all([1, 2, 3].map(() => runCommand(['token', '--tenant', 'demo'], { cwd })));
    const directory = join(cwd, '.shelfgate');
    const generated = readFileSync(join(directory, 'secret'));
    for (const { stdout } of runs) {
      expect((await jwtVerify(stdout.trim(), generated)).payload.tenant).toBe('demo');
    }
    expect(statSync(directory).mode & 0o777).toBe(0o700);
    expect(statSync(join(directory, 'secret')).mode & 0o777).toBe(0o600);
    expect(readdirSync(directory).sort()).toEqual(['.gitignore', 'secret']);
  });
});

test('a database that cannot be reached, or is misspelt, is reported without its password', async () => {
  const port = await freePort();
  for (const address of [`127.0.0.1:${port}`, '127.0.0.1:port']) {
    const result = await runCommand(['migrate'], {
      env: { DATABASE_URL: `postgres://me:hunter2@${address}/x` },
    });
    expect(result).toEqual(failure(/^Cannot connect to Postgres: .*\.\n$/));
    expect(result.stderr).not.toContain('hunter2');
  }
});

describe.skipIf(!hasServers)('on Postgres', () => {
  async function setUp(options = {}) {
    const database = await createDatabase(options);
    onTestFinished(() => database.drop());
    return { ...database, run: (...args) => runCommand(args, { env: { DATABASE_URL: database.url } }) };
  }

  test('migrate is needed first, can run twice at once, and indexes the locales in use', async () => {
    const { run, sql } = await setUp({ migrated: false });
    expect(await run('tenant', 'list')).toEqual(failure(/run `shelfgate migrate`\.\n$/));
    const both = await Promise.all([run('migrate'), run('migrate')]);
    expect(both.map(({ code }) => code)).toEqual([0, 0]);
    expect(both.filter(({ stdout }) => stdout.includes('Applied 001'))).toHaveLength(1);

    await sql(`insert into shelfgate.products (tenant_id, key, names) values ('acme', 'a', '{"fr": "Thé"}')`);
    expect((await run('migrate')).stdout).toBe('Indexed names in fr.\nThe shelfgate schema is up to date.\n');
    expect((await run('migrate')).stdout).toBe('The shelfgate schema is up to date.\n');
  });

  test('migrate leaves alone an index that another run is still building', async () => {
    const { run, sql, url } = await setUp();
    await sql(`insert into shelfgate.products (tenant_id, key, names) values ('acme', 'a', '{"fr": "Thé"}')`);
    const writer = await connect(url);
    await writer.sql('begin; lock shelfgate.products in row exclusive mode');
    const first = run('migrate');
    await until(
      'the build to wait',
      async () => (await sql('select from pg_index where not indisvalid')).length > 0,
    );
    expect((await run('migrate')).code).toBe(0);
    await writer.end();
    expect((await first).stdout).toContain('Indexed names in fr.');
  });

  test('a tenant is added once, with its ISO digits, and keeps its currency', async () => {
    const { run } = await setUp();
    expect((await run('tenant', 'add', 'baghdad', '--currency', 'IQD')).code).toBe(0);
    expect((await run('tenant', 'add', 'baghdad', '--currency', 'IQD')).code).toBe(0);
    expect(await run('tenant', 'add', 'baghdad', '--currency', 'USD')).toEqual(failure(/currency IQD\.\n$/));
    expect(await run('tenant', 'add', 'other', '--currency', 'ZZZ')).toEqual(failure(/ZZZ/));
    expect((await run('tenant', 'list')).stdout).toBe('baghdad\tIQD\t3\tshelfgate.products\n');
  });

  test('[tenants-apart] purge makes one tenant cold and leaves the other warm', async () => {
    const { run, sql, url } = await setUp();
    await sql(`insert into shelfgate.tenants (id, currency, digits) values ('a', 'USD', 2), ('b', 'USD', 2);
      insert into shelfgate.products (tenant_id, key, name) values ('a', 'k', 'Mug'), ('b', 'k', 'Jug')`);
    const gateway = await startGateway({ databaseUrl: url });
    onTestFinished(() => gateway.close());
    const explain = async (tenant) => {
      const ask = client(gateway.url, await tokenFor(tenant));
      return JSON.stringify((await ask('query @explain { product(key: "k") { name } }')).extensions.explain);
    };
    await Promise.all([explain('a'), explain('b')]);
    expect(await explain('a')).toContain('"memory"');

    expect((await run('purge', '--tenant', 'a')).code).toBe(0);
    expect(await explain('a')).not.toContain('"memory"');
    expect(await explain('b')).toContain('"memory"');
    expect(await run('purge', '--tenant', 'c')).toEqual(failure(/^There is no tenant c/));
  });
});
