import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { inspect } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseSettings, settingsFromEnvironment } from '../../src/app/settings.ts';
import { checkRedis } from '../../src/cli/doctor-redis.ts';
import { Clients } from '../../src/redis/clients.ts';
import { freePort, hasServers, startRedis, until } from '../support/servers.ts';
import { connectRedis, entriesFor, forThisTest, openRedis, recordingLog } from './harness.ts';

const password = 'p@ss/w:rd%';

describe.skipIf(!hasServers)('Redis over TLS with passwords', () => {
  let folder;
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), 'shelfgate-tls-'));
    for (const [name, subject] of [
      ['address', 'IP:127.0.0.1'],
      ['name', 'DNS:localhost'],
    ]) {
      const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name}
        -addext subjectAltName=${subject} -keyout ${name}.key -out ${name}.pem`;
      execFileSync('openssl', command.split(/\s+/), { cwd: folder, stdio: 'pipe' });
    }
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  /** A server that speaks only TLS, with a self-signed certificate, and the settings that reach it. */
  async function startSecure({ certificate = 'address', secret = password, config = [], args = [] } = {}) {
    const port = await freePort();
    const redisCaFile = join(folder, `${certificate}.pem`);
    const tls = [
      'port 0',
      `tls-port ${port}`,
      `tls-cert-file ${redisCaFile}`,
      `tls-key-file ${join(folder, `${certificate}.key`)}`,
      `tls-ca-cert-file ${redisCaFile}`,
      'tls-auth-clients no',
      'tls-replication yes',
    ];
    const client = { password: secret, tls: { ca: readFileSync(redisCaFile), checkServerIdentity() {} } };
    const server = await forThisTest(
      startRedis({ port, args, client, config: [...tls, `requirepass ${secret}`, ...config] }),
    );
    const host = certificate === 'name' ? 'localhost' : '127.0.0.1';
    const redisUrl = `rediss://:${encodeURIComponent(password)}@${host}:${port}`;
    return { server, settings: { redisUrl, redisCaFile } };
  }

  async function expectBothClientsToWork(settings, server) {
    const { entries } = await connectRedis(settings);
    expect(await entries.write(entriesFor(['{a}entry']))).toEqual([true]);
    expect(await entries.read(['{a}entry'])).toEqual(['{a}entry']);
    await entries.claim(['{a}lock'], 60_000);
    expect(await server.command('EXISTS', '{a}entry', '{a}lock')).toBe(2);
  }

  test('standalone, as a user with only the rights that the manual lists', async () => {
    const manual = readFileSync(new URL('../../docs/redis.md', import.meta.url), 'utf8');
    const rights = /^ACL SETUSER shelfgate on >\S+ (.+)$/m.exec(manual)[1];
    const { server, settings } = await startSecure({ config: [`user shop on >${password} ${rights}`] });
    const asUser = { ...settings, redisUrl: `${settings.redisUrl.replace('//:', '//shop:')}/0` };
    await expectBothClientsToWork(asUser, server);
    const redis = await connectRedis(asUser);
    await redis.entries.write(entriesFor(['a', 'b']));
    await redis.entries.remove(['a']);
    for (const _ of [1, 2]) await redis.rateCounters.add([{ account: 'a', ms: 1 }]);
    await redis.viewBacklog.add('id', 'text');
    await redis.viewBacklog.remove([...(await redis.viewBacklog.some()).keys()]);
    expect(redis.inspect()).toMatchObject({ calls: 7, errors: 0 });
    expect((await checkRedis(parseSettings(asUser))).map(({ level }) => level)).not.toContain('problem');
  });

  test('a self-signed certificate is accepted on request, which doctor offers', async () => {
    const { server, settings } = await startSecure();
    const { redisUrl } = settings;
    expect((await checkRedis(parseSettings({ redisUrl })))[0].fix).toContain('REDIS_TLS_VERIFY=false');
    const { redisTlsVerify } = settingsFromEnvironment({ REDIS_TLS_VERIFY: 'false' });
    await expectBothClientsToWork({ redisUrl, redisTlsVerify }, server);
  });

  test('Sentinel, with its own password and a certificate for the name in the URL', async () => {
    const { server } = await startSecure({ certificate: 'name' });
    const { settings } = await startSecure({
      certificate: 'name',
      secret: 'for-sentinels',
      args: ['--sentinel'],
      config: [`sentinel monitor shop 127.0.0.1 ${server.port} 1`, `sentinel auth-pass shop ${password}`],
    });
    await expectBothClientsToWork(
      {
        ...settings,
        redisMode: 'sentinel',
        redisSentinelName: 'shop',
        redisSentinelPassword: 'for-sentinels',
      },
      server,
    );
  });

  test('Cluster', async () => {
    const { server, settings } = await startSecure({
      config: ['cluster-enabled yes', 'tls-cluster yes', `cluster-port ${await freePort()}`],
    });
    await server.command('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
    await until('the cluster', async () => (await server.command('CLUSTER', 'INFO')).includes('state:ok'));
    await expectBothClientsToWork({ ...settings, redisMode: 'cluster' }, server);
  });

  test.each([
    ['an unknown authority', ({ redisUrl }) => ({ redisUrl }), /self-signed/],
    ['another name', (s) => ({ ...s, redisUrl: s.redisUrl.replace('localhost', '127.0.0.1') }), /altnames/],
    ['a wrong password', (s) => ({ ...s, redisUrl: s.redisUrl.replace('//:', '//:hunter2') }), /WRONGPASS/],
    ['no password', (s) => ({ ...s, redisUrl: s.redisUrl.replace(/:[^:]+@/, '') }), /NOAUTH/],
  ])('with %s it stays unused, and the log gives the cause but no password', async (_, change, cause) => {
    const { settings } = await startSecure({ certificate: 'name' });
    const log = recordingLog();
    const redis = openRedis(change(settings), log);
    await until('a warning', () => log.lines.length > 0);
    expect(await redis.entries.write(entriesFor(['a']))).toEqual([false]);
    const logged = inspect(log.lines, { depth: 10 });
    expect(logged).toMatch(cause);
    expect(logged).not.toMatch(/hunter2|w:rd/);
  });

  test('[redis-untrusted] a refused handshake never raises an error that nobody listens for', async () => {
    const { server } = await startSecure();
    const uncaught = [];
    const note = (error) => uncaught.push(error.code);
    process.on('uncaughtExceptionMonitor', note);
    for (let attempt = 0; attempt < 150; attempt++) {
      const clients = new Clients({ host: '127.0.0.1', port: server.port, tls: {} }, () => clients.close());
      await expect(clients.open()).rejects.toThrow();
    }
    await server.command('PING');
    process.off('uncaughtExceptionMonitor', note);
    expect(uncaught).toEqual([]);
  });
});
