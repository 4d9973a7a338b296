import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseSettings } from '../../src/app/settings.ts';
import { checkPostgres, judgePoll } from '../../src/cli/doctor-postgres.ts';
import { checkRedis, judgeNode } from '../../src/cli/doctor-redis.ts';
import { checkTokens } from '../../src/cli/doctor-tokens.ts';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { migrate } from '../../src/postgres/migrate.ts';
import { diagnoseRedis } from '../../src/redis/diagnose.ts';
import { createSite, items } from '../attach/fixture.ts';
import { temporaryFolders } from '../support/folders.ts';
import { secret } from '../support/gateway.ts';
import { runCommand, spawnGateway } from '../support/processes.ts';
import { connect, freePort, hasServers, startPostgres, startRedis } from '../support/servers.ts';
import { adminUrlOf } from './watched.ts';

const newFolder = temporaryFolders();

/** All but what is fine, and what depends on this machine's speed. */
const remarks = (findings) => findings.filter(({ level, text }) => level !== 'ok' && !/^A poll/.test(text));
const onPostgres = async (databaseUrl, more = {}) =>
  remarks(await checkPostgres(parseSettings({ databaseUrl, ...more })));
const redisSettings = (redisUrl) => parseSettings({ redisUrl, redisTimeoutMs: 10_000 });
const onRedis = async (redisUrl) => remarks(await checkRedis(redisSettings(redisUrl)));
const only = (level, text, fix) => [
  { level, text: expect.stringMatching(text), fix: expect.stringMatching(fix) },
];

async function attachedSite(ddl = items) {
  const site = await createSite(ddl);
  await site.attach();
  return site;
}

async function soundRedis(...args) {
  const redis = await startRedis({
    args: ['--maxmemory', '64mb', '--maxmemory-policy', 'allkeys-lru', ...args],
  });
  onTestFinished(redis.stop);
  return redis;
}

test('the embedded demo has an admin port unasked, and no problem', async () => {
  const cwd = newFolder();
  const demo = await spawnGateway({}, { cwd });
  onTestFinished(() => demo.stop());
  const { code, stdout } = await runCommand(['doctor'], { cwd });
  expect(await (await fetch(await adminUrlOf(demo))).text()).toContain('Where reads are answered');
  expect(stdout).toContain('Connected to the embedded Postgres');
  expect(stdout).toContain('Changes to shelfgate.products are logged.');
  expect(code).toBe(0);
});

test('a poll is judged against the lease', () => {
  expect([12.5, 13, 26].map((ms) => judgePoll(ms, 25, false).level)).toEqual(['ok', 'warning', 'problem']);
  expect(judgePoll(26, 25, true).level).toBe('warning');
});

test('tokens need a secret, or a key set that can be fetched and has keys', async () => {
  const sets = { '/some': { keys: [{ kty: 'EC' }] }, '/none': { keys: [] } };
  const issuer = createServer((req, res) =>
    res.writeHead(sets[req.url] ? 200 : 404).end(JSON.stringify(sets[req.url])),
  );
  await once(issuer.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void issuer.close());
  const at = async (path) =>
    remarks(await checkTokens({ jwksUrl: `http://127.0.0.1:${issuer.address().port}${path}` }));
  expect(await at('/some')).toEqual([]);
  expect(await at('/none')).toEqual(only('problem', 'gives no keys', 'JWKS_URL'));
  expect(await at('/gone')).toEqual(only('problem', 'gave no key set: .*200', 'JWKS_URL'));
  expect(await checkTokens({ databaseUrl: 'postgres://' })).toEqual(only('warning', 'refuse', 'JWT_SECRET'));
});

describe.skipIf(!hasServers)('doctor', () => {
  test('prints each finding with its fix and no password, and fails on a problem', async () => {
    const redis = await soundRedis();
    const DATABASE_URL = `postgres://me:hunter2@127.0.0.1:${await freePort()}/shop`;
    const { code, stdout, stderr } = await runCommand(['doctor'], {
      env: { DATABASE_URL, REDIS_URL: redis.url, REDIS_TIMEOUT_MS: 10_000, JWT_SECRET: secret },
    });
    expect(stdout).toMatch(
      /problem +Cannot connect to Postgres: .*ECONNREFUSED.*\n +Fix: Check that Postgres/,
    );
    expect(stdout).toMatch(/ok +Connected to Redis \d[\s\S]*\n1 problem, 0 warnings\.\n$/);
    expect(stdout).not.toContain('hunter2');
    expect({ code, stderr }).toEqual({ code: 1, stderr: '' });
  });

  test('times a real poll on a sound database, and has nothing else to say', async () => {
    const findings = await checkPostgres(parseSettings({ databaseUrl: (await attachedSite()).url }));
    expect(findings.at(-1).text).toMatch(/^A poll takes [\d.]+ m?s, and the lease is 25 ms/);
    expect(remarks(findings)).toEqual([]);
  });

  test('finds a slow poll', async () => {
    const site = await createSite(`alter function shelfgate.poll_changes rename to quick_poll;
      create function shelfgate.poll_changes(xid8, xid8[], text) returns json language sql
      as 'select shelfgate.quick_poll($1, $2, $3) from pg_sleep(0.03)'`);
    const findings = await checkPostgres(parseSettings({ databaseUrl: site.url }));
    expect(findings.slice(-1)).toEqual(only('problem', 'every cached read waits', 'close to the primary'));
  });

  test('finds a wrong user, a wrong database, too many connections and no schema', async () => {
    const { url } = await createSite('', { migrated: false });
    expect(await onPostgres(url.replace('postgres@', 'nobody@'))).toEqual(
      only('problem', 'nobody', 'user and password'),
    );
    expect(await onPostgres(`${url}_gone`)).toEqual(only('problem', 'does not exist', 'Create the database'));
    expect(await onPostgres(url, { workers: 30 })).toEqual([
      ...only('warning', 'open 420 connections, and Postgres allows 297', 'DATABASE_POOL_SIZE'),
      ...only('problem', 'Not applied: 001-', 'shelfgate migrate'),
    ]);
  });

  test('finds a wrong encoding and a standby', async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    await server.sql("create database latin template template0 encoding 'LATIN1'");
    expect(await onPostgres(new URL('latin', server.url).href)).toEqual(
      only('problem', 'LATIN1', 'DATABASE_URL'),
    );
    const [{ data_directory }] = await server.sql('show data_directory');
    writeFileSync(`${data_directory}/standby.signal`, '');
    await server.restart();
    expect(await onPostgres(server.url)).toEqual(only('problem', 'standby', 'at the primary'));
  });

  test('gives up on a locked table', async () => {
    const site = await createSite('');
    const blocker = await connect(site.url);
    await blocker.sql('begin; lock shelfgate.sources');
    const findings = await checkPostgres(parseSettings({ databaseUrl: site.url }), 300);
    expect(remarks(findings)).toEqual(only('problem', 'did not finish', 'holds a lock'));
    await blocker.end();
  });

  const oldVersion = `create function current_setting(name text) returns text language sql
    return case name when 'server_version_num' then '140012' else pg_catalog.current_setting(name) end;
    alter database DATABASE set search_path = public, pg_catalog`;

  test.each([
    ['Postgres 15 or later', 'problem', 'DATABASE_URL', oldVersion],
    [
      'read-only',
      'problem',
      'read_only off',
      'alter database DATABASE set default_transaction_read_only = on',
    ],
    ['Not applied: 003-', 'problem', 'migrate', "delete from shelfgate.migrations where name like '003-%'"],
    ['999-next.sql', 'problem', 'Install', "insert into shelfgate.migrations values ('999-next.sql')"],
    ['permission denied', 'problem', 'role that ran', 'alter database DATABASE set role = pg_monitor'],
    ['no index in fr', 'warning', 'migrate', "insert into shelfgate.locales values ('shop', 'fr')"],
    [
      'shelfgate.products are not',
      'problem',
      'shelfgate migrate',
      'drop function shelfgate.log_source_1 cascade',
    ],
    [
      'shelfgate.products are not',
      'problem',
      'inheritance',
      'create table heir () inherits (shelfgate.products)',
    ],
    [
      'public.items are not logged',
      'problem',
      'attach … --apply',
      'drop trigger shelfgate_delete_2 on items',
    ],
    [
      'public.items cannot be served',
      'problem',
      'table public.items is gone',
      'alter table items rename to goods',
    ],
    ['public.items cannot be served', 'problem', 'cost.*attach', 'alter table items rename cost to price'],
  ])('finds "%s", a %s whose fix says "%s"', async (text, level, fix, damage) => {
    const site = await attachedSite();
    await site.sql(damage.replace('DATABASE', site.name));
    expect(await onPostgres(site.url)).toEqual(only(level, text, fix));
  });

  const partitioned = `create table items (sku text primary key, cost numeric) partition by hash (sku);
    create table "Every Item" partition of items for values with (modulus 1, remainder 0)`;

  test.each([
    ['alter table shelfgate.products disable trigger user', 'problem', items],
    ['alter table shelfgate.products enable trigger user', 'problem', items],
    ['alter table shelfgate.products disable trigger note_locales', 'warning', items],
    ['alter table items disable trigger shelfgate_replica_2', 'problem', items],
    ['alter table "Every Item" disable trigger shelfgate_row_2', 'problem', partitioned],
  ])('the SQL that it prints undoes: %s', async (damage, level, ddl) => {
    const site = await attachedSite(ddl);
    await site.sql(damage);
    const findings = await onPostgres(site.url);
    expect(findings).toEqual(only(level, /not logged|is off/, /run:\n/i));
    await site.sql(findings[0].fix.replace(/.*\n/, ''));
    expect(await onPostgres(site.url)).toEqual([]);
  });

  test.each([
    'drop trigger shelfgate_update on shelfgate.products',
    'drop trigger shelfgate_row on shelfgate.tenants',
  ])('migrate undoes: %s', async (damage) => {
    const site = await attachedSite();
    await site.sql(damage);
    expect(await onPostgres(site.url)).toEqual(only('problem', 'not logged', 'shelfgate migrate'));
    await withCommandClient({ url: site.url, embedded: false }, migrate);
    expect(await onPostgres(site.url)).toEqual([]);
  });

  test("finds Redis's memory settings and big keys", async () => {
    const { url, command } = await soundRedis();
    await command('set', 'not-ours', 'x'.repeat(900_000));
    expect(await onRedis(url)).toEqual([]);
    await command('set', 'tenant:acme:product:v1:big\n', 'x'.repeat(300_000));
    expect(await onRedis(url)).toEqual(
      only('warning', /"tenant:acme:product:v1:big\\n" takes \d+ KB/, 'Shorten'),
    );
    await command('del', 'tenant:acme:product:v1:big\n');

    await command('config', 'set', 'maxmemory-policy', 'noeviction');
    expect(await onRedis(url)).toEqual(only('warning', 'noeviction', 'allkeys-lru'));
    await command('config', 'set', 'maxmemory', '1mb');
    expect(await onRedis(url)).toEqual(only('problem', 'noeviction', 'allkeys-lru'));
    await command('config', 'set', 'maxmemory', '0');
    expect(await onRedis(url)).toEqual(only('warning', 'no memory limit', 'Set maxmemory'));
  });

  test('finds a Redis that is old, far, restricted, a replica, locked or gone', async () => {
    const { url, command, kill } = await soundRedis();
    const [facts] = await diagnoseRedis(redisSettings(url));
    const ifItHad = (other) => remarks([...judgeNode({ ...facts, ...other }, redisSettings(url))]);
    expect(ifItHad({ version: '6.2.14' })).toEqual(only('problem', 'Redis 7 or later', 'Upgrade'));
    expect(ifItHad({ version: '10.0.0' })).toEqual([]);
    expect(ifItHad({ roundTripMs: 5001 })).toEqual(only('warning', 'over half', 'REDIS_TIMEOUT_MS'));

    await command('acl', 'setuser', 'blind', 'on', '>pw', '~*', '+@all', '-scan');
    expect(await onRedis(url.replace('//', '//blind:pw@'))).toEqual(only('warning', 'NOPERM', 'SCAN'));
    expect(await onRedis(url.replace('//', '//blind:no@'))).toEqual(only('problem', 'WRONGPASS', 'password'));
    expect(await onRedis(`${url}/first`)).toEqual(only('problem', 'database number', 'that setting'));
    await command('replicaof', '127.0.0.1', await freePort());
    expect(await onRedis(url)).toEqual(only('problem', 'replica', 'at the primary'));
    await kill();
    expect(await onRedis(url)).toEqual(only('problem', 'ECONNREFUSED', 'running'));
  });

  test('finds a Redis user who lacks a right, and writes nothing to find out', async () => {
    const { url, command } = await soundRedis();
    for (const [rights, denied] of [
      ['~* +@read +@connection +info', 'MULTI'],
      ['~* +@all -@write', 'SET, UNLINK, ZADD'],
      ['%R~* +@all', 'SET, UNLINK'],
      ['~tenant:* +@all', 'MGET'],
      ['~* +@all -@scripting', 'EVAL, EVALSHA on'],
    ]) {
      await command('acl', 'setuser', 'shop', 'reset', 'on', '>pw', ...rights.split(' '));
      expect(await onRedis(url.replace('//', '//shop:pw@'))).toEqual(only('problem', denied, 'ACL SETUSER'));
    }
    expect(await command('dbsize')).toBe(0);
  });

  test('finds a Cluster node that is used as a single server', async () => {
    const { url } = await soundRedis('--cluster-enabled', 'yes', '--cluster-port', await freePort());
    expect(await onRedis(url)).toEqual(only('problem', 'Cluster', 'REDIS_MODE=cluster'));
  });
});
