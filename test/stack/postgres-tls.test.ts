import { execFileSync } from 'node:child_process';
import { chownSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parseSettings } from '../../src/app/settings.ts';
import { checkPostgres } from '../../src/cli/doctor-postgres.ts';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { Connections } from '../../src/postgres/connections.ts';
import { migrate } from '../../src/postgres/migrate.ts';
import { planTls } from '../../src/postgres/tls.ts';
import { startGateway } from '../support/gateway.ts';
import { runCommand } from '../support/processes.ts';
import { createDatabase, hasServers, postgresBin, startPostgres } from '../support/servers.ts';

const isEncrypted = 'select ssl from pg_stat_ssl where pid = pg_backend_pid()';
const worded = (ssl) => (ssl ? 'TLS' : 'plain');

describe.skipIf(!hasServers)('Postgres with a private authority', () => {
  let server;
  let folder;
  const urlOf = (login, search) =>
    `postgres://${login}:${server.port}/postgres?${search.replaceAll('DIR', folder)}`;

  beforeAll(async () => {
    server = await startPostgres({
      settings: { ssl: 'on', ssl_ca_file: 'ours.crt' },
      prepare(data) {
        folder = join(data, '..');
        const issue = (name, more) => {
          const command = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
            -subj /CN=${name} -keyout ${name}.key -out ${name}.crt ${more}`;
          execFileSync('openssl', command.trim().split(/\s+/), { cwd: data, stdio: 'pipe' });
        };
        issue('ours', '');
        issue('theirs', '');
        issue('server', '-CA ours.crt -CAkey ours.key -addext subjectAltName=DNS:localhost');
        issue('carrier', '-CA ours.crt -CAkey ours.key');
        chownSync(join(data, 'server.key'), statSync(data).uid, statSync(data).gid);
        const rules = ['hostssl all secure', 'hostnossl all plain', 'host all postgres'];
        const lines = [...rules.map((rule) => `${rule} all trust`), 'hostssl all carrier all cert'];
        writeFileSync(join(data, 'pg_hba.conf'), lines.join('\n'));
        mkdirSync(join(folder, 'home'));
        folder = data;
      },
    });
    for (const role of ['secure', 'plain', 'carrier'])
      await server.sql(`create role ${role} superuser login`);
    await withCommandClient({ url: server.url, embedded: false }, migrate);
  });
  afterAll(() => server.stop());

  async function throughEveryClient(url) {
    const target = { url, embedded: false };
    const pool = new Connections(target, 2, 5000);
    onTestFinished(() => pool.close());
    const attempts = [
      ...[1, 2, 3].map(() => pool.use((query) => query({ text: isEncrypted }))),
      withCommandClient(target, async (client) => (await client.query(isEncrypted)).rows),
    ];
    const outcomes = attempts.map((rows) => rows.then(([{ ssl }]) => worded(ssl)).catch(() => 'refused'));
    return [...new Set(await Promise.all(outcomes))].join();
  }

  function throughPsql(url) {
    const options = { env: { HOME: join(folder, '../home') }, stdio: 'pipe', encoding: 'utf8' };
    try {
      return worded(execFileSync(postgresBin('psql'), [url, '-XAtc', isEncrypted], options).trim() === 't');
    } catch {
      return 'refused';
    }
  }

  test.each([
    ['secure@127.0.0.1', '', 'TLS'],
    ['postgres@127.0.0.1', '', 'TLS'],
    ['plain@127.0.0.1', '', 'plain'],
    ['secure@127.0.0.1', 'sslmode=allow', 'TLS'],
    ['secure@127.0.0.1', 'sslmode=disable', 'refused'],
    ['secure@127.0.0.1', 'sslmode=require', 'TLS'],
    ['plain@127.0.0.1', 'sslmode=require', 'refused'],
    ['secure@127.0.0.1', 'sslmode=require&sslrootcert=DIR/ours.crt', 'TLS'],
    ['secure@localhost', 'sslmode=require&sslrootcert=DIR/theirs.crt', 'refused'],
    ['secure@127.0.0.1', 'sslmode=verify-ca&sslrootcert=DIR/ours.crt', 'TLS'],
    ['secure@localhost', 'sslmode=verify-ca', 'refused'],
    ['secure@localhost', 'sslmode=verify-full&sslrootcert=DIR/ours.crt', 'TLS'],
    ['secure@127.0.0.1', 'sslmode=verify-full&sslrootcert=DIR/ours.crt', 'refused'],
    ['secure@localhost', 'sslmode=verify-full', 'refused'],
    ['carrier@localhost', 'sslcert=DIR/carrier.crt&sslkey=DIR/carrier.key', 'TLS'],
  ])('%s with "%s" gives %s, as in psql', async (login, search, outcome) => {
    const url = urlOf(login, search);
    expect([await throughEveryClient(url), throughPsql(url)]).toEqual([outcome, outcome]);
  });

  test.each([
    'ssl=true',
    'sslrootcert=DIR/theirs.crt',
    'sslrootcert=system',
    'sslmode=require&sslrootcert=system',
  ])('with %s an unknown authority is refused, though the server would take no TLS too', async (search) =>
    expect(await throughEveryClient(urlOf('postgres@localhost', search))).toBe('refused'),
  );

  test('a misspelt mode is refused by name', () => {
    expect(() => planTls('postgres://db/shop?sslmode=requir')).toThrow('unknown sslmode "requir"');
  });

  test('a server without TLS is used by default, and refused if TLS is required', async () => {
    const { url, drop } = await createDatabase();
    onTestFinished(drop);
    expect(await throughEveryClient(url)).toBe('plain');
    expect(await throughEveryClient(`${url}?sslmode=require`)).toBe('refused');
  });

  test("sslrootcert=system trusts the system's authorities, and checks the name", async () => {
    const list = (login) =>
      runCommand(['tenant', 'list'], {
        env: { DATABASE_URL: urlOf(login, 'sslrootcert=system'), SSL_CERT_FILE: join(folder, 'ours.crt') },
      });
    const [named, unnamed] = await Promise.all([list('secure@localhost'), list('secure@127.0.0.1')]);
    expect(named).toMatchObject({ code: 0, stderr: '' });
    expect(unnamed).toMatchObject({ code: 1, stderr: expect.stringContaining('altnames') });
  });

  test('TLS that leaves the server unverified is never silent, and doctor names the right fix', async () => {
    const databaseUrl = urlOf('secure@localhost', 'sslmode=require');
    const gateway = await startGateway({ databaseUrl });
    onTestFinished(() => gateway.close());
    expect(gateway.logged).toEqual([{ level: 'warn', message: expect.stringContaining('verify-full') }]);
    expect(planTls('postgres://db/shop', { PGSSLMODE: 'require' }).warning).toContain('verify-full');
    const { stderr } = await runCommand(['tenant', 'list'], { env: { DATABASE_URL: databaseUrl } });
    expect(stderr).toContain('verify-full');

    for (const [search, level, fix] of [
      ['sslmode=require', 'warning', 'sslrootcert'],
      ['sslmode=verify-full', 'problem', 'sslrootcert'],
      ['sslmode=disable', 'problem', 'TLS only'],
    ]) {
      const findings = await checkPostgres(parseSettings({ databaseUrl: urlOf('secure@localhost', search) }));
      expect(findings.find(({ level }) => level !== 'ok')).toMatchObject({
        level,
        fix: expect.stringContaining(fix),
      });
    }
  });
});
