import { once } from 'node:events';
import { request } from 'node:http';
import { createConnection, createServer } from 'node:net';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { client, secret, tokenFor } from '../support/gateway.ts';
import { runCommand, spawnGateway } from '../support/processes.ts';
import { connect, createDatabase, hasServers, until } from '../support/servers.ts';

const readPrice = '{ product(key: "mug") { price { amount } } }';
const setPrice = `mutation ($amount: Decimal!) {
  setPrices(input: { prices: [{ key: "mug", amount: $amount }] }) { products { price { amount } } } }`;

function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

test('with DATABASE_URL and no way to check tokens, serve refuses to start', async () => {
  expect(await runCommand(['serve'], { env: { DATABASE_URL: 'postgres://127.0.0.1/shop' } })).toEqual({
    code: 1,
    stdout: '',
    stderr: 'Set JWT_SECRET, or JWKS_URL with JWT_ISSUER and JWT_AUDIENCE, so that tokens can be checked.\n',
  });
});

describe.skipIf(!hasServers)('serve on Postgres', () => {
  let database;
  let env;
  let token;
  beforeAll(async () => {
    database = await createDatabase();
    await database.sql(`insert into shelfgate.tenants (id, currency, digits) values ('acme', 'USD', 2);
      insert into shelfgate.products (tenant_id, key, price_minor) values ('acme', 'mug', 100)`);
    env = { DATABASE_URL: database.url, JWT_SECRET: secret };
    token = await tokenFor('acme');
  });
  afterAll(() => database.drop());

  async function start(more = {}) {
    const gateway = await spawnGateway({ ...env, ...more });
    onTestFinished(() => gateway.kill());
    const workers = () =>
      [...gateway.output().matchAll(/"workerPid":(\d+),"msg":"A worker is serving"/g)].map(([, pid]) => +pid);
    return { ...gateway, workers, ask: client(gateway.url, token) };
  }

  test('refuses an unmigrated database', async () => {
    const empty = await createDatabase({ migrated: false });
    onTestFinished(() => empty.drop());
    expect(await runCommand(['serve'], { env: { ...env, DATABASE_URL: empty.url } })).toEqual({
      code: 1,
      stdout: '',
      stderr: 'The shelfgate schema is missing or out of date: run `shelfgate migrate`.\n',
    });
  });

  test.each([1, 2])('refuses a port in use, once, with WORKERS=%i', async (WORKERS) => {
    const other = createServer().listen(0, '127.0.0.1');
    await once(other, 'listening');
    onTestFinished(() => void other.close());
    const { port } = other.address();
    expect(await runCommand(['serve'], { env: { ...env, PORT: port, WORKERS } })).toEqual({
      code: 1,
      stdout: '',
      stderr: `Cannot listen on 127.0.0.1:${port}: the port is in use.\n`,
    });
  });

  test.each([
    ['SIGTERM', 1, '2.00'],
    ['SIGINT', 2, '3.00'],
  ])('%s with WORKERS=%i finishes a write, ends subscriptions and exits', async (signal, WORKERS, amount) => {
    const gateway = await start({ WORKERS });
    const { port } = new URL(gateway.url);
    const silent = createConnection(+port, '127.0.0.1').on('error', () => {});
    const stream = await fetch(gateway.url, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        accept: 'text/event-stream',
      },
      body: JSON.stringify({ query: 'subscription { productChanged(keys: ["mug"]) { key } }' }),
    });
    expect(stream.status).toBe(200);
    const blocker = await connect(database.url);
    await blocker.sql('begin; select from shelfgate.products for update');
    const write = gateway.ask(setPrice, { amount });
    await until('the write to wait for the row', async () => {
      const waiting = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
      return (await database.sql(waiting)).length > 0;
    });

    const stopped = gateway.stop(signal);
    expect(await stream.text()).toContain('event: complete');
    await once(silent.resume(), 'close');
    gateway.stop(signal);
    await blocker.end();

    expect((await write).data.setPrices.products).toEqual([{ price: { amount } }]);
    const { code, stdout, stderr } = await stopped;
    expect(code).toBe(0);
    expect(stdout).toBe(`Shelfgate is serving ${gateway.url}\n`);
    expect(stderr).not.toMatch(/"level":"(warn|error)"/);
    expect(gateway.workers().filter(isAlive)).toEqual([]);
  });

  test('[fresh] workers agree, a dead one is replaced, and none outlives the first process', async () => {
    const gateway = await start({ WORKERS: 2 });
    // A new connection each time, so that the workers take turns.
    const readAnew = async () => {
      const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
      const sent = request(gateway.url, { method: 'POST', agent: false, headers });
      const [reply] = await once(sent.end(JSON.stringify({ query: readPrice })), 'response');
      return JSON.parse(Buffer.concat(await reply.toArray()).toString()).data.product.price.amount;
    };
    await until('both workers to be logged', () => gateway.workers().length === 2);
    process.kill(gateway.workers()[0], 'SIGKILL');
    await until('a new worker', () => gateway.workers().length === 3);
    for (const amount of ['4.00', '5.00']) {
      await gateway.ask(setPrice, { amount });
      for (let read = 0; read < 4; read++) expect(await readAnew()).toBe(amount);
    }

    // The output closes only when every process that shares it has ended.
    await gateway.kill();
    await expect(readAnew()).rejects.toThrow('ECONNREFUSED');
  });
});
