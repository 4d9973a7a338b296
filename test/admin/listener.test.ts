import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { describe, expect, test } from 'vitest';
import { client, secret } from '../support/gateway.ts';
import { runCommand } from '../support/processes.ts';
import { hasServers, startProxy, until } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';
import { priceQuery, serveWatched, totalOf } from './watched.ts';

/** On a connection of its own, so that workers take turns. Unlike fetch, it lets a test set Host. */
async function send(url, options = {}, body = undefined) {
  const [reply] = await once(request(url, { agent: false, ...options }).end(body), 'response');
  await reply.toArray();
  return reply;
}

describe.skipIf(!hasServers)('the admin listener', () => {
  test('counts requests and lookups where they were answered, under labels that no caller chooses', async () => {
    const shop = await createShop({ products: someProducts(3), withRedis: true });
    await shop.priceOf('p2');
    const gateway = await serveWatched(shop);
    expect(await gateway.metrics()).toMatchObject({ polls_total: 0, poll_failing: 0, pool_size: 10 });

    for (const key of ['p1', 'p1', 'p1', 'p1', 'p2']) await gateway.priceOf(key);
    await shop.sql("update shelfgate.products set price_minor = 5 where key = 'p2'");
    await oneLease();
    await gateway.priceOf('p2');
    const keys = Array.from({ length: 40 }, (_, index) => `nothing-${index}`);
    await gateway.query('query($keys: [String!]!) { productsByKey(keys: $keys) { key } }', { keys });
    await client(gateway.url, 'not-a-token')(priceQuery);

    const metrics = await gateway.metrics();
    const lookups = (tier) => metrics[`lookups_total{kind="product",tier="${tier}"}`];
    expect(metrics).toMatchObject({
      'requests_total{lane="stored"}': 2,
      'requests_total{lane="refused"}': 1,
      'request_duration_seconds_count{lane="stored"}': 2,
      'request_duration_seconds_bucket{lane="stored",le="10"}': 2,
      'request_duration_seconds_bucket{lane="stored",le="+Inf"}': 2,
      'responses_total{status="200"}': 7,
      'responses_total{status="401"}': 1,
      'superseded_total{kind="product"}': 1,
      'breaker_state{server="postgres",state="closed"}': 1,
      [`breaker_state{server="127.0.0.1:${shop.redis.port}",state="closed"}`]: 1,
      redis_disconnected: 0,
    });
    expect([lookups('memory'), lookups('redis'), lookups('postgres') + lookups('filter')]).toEqual([
      1, 1, 42,
    ]);
    expect(lookups('filter')).toBeGreaterThan(0);
    expect(metrics['poll_age_seconds{worker="0"}']).toBeGreaterThan(0);
    expect(Object.keys(metrics).join()).not.toMatch(/acme|p1|nothing/);
    expect((await gateway.metrics()).polls_total).toBe(metrics.polls_total);

    const text = await (await fetch(`${gateway.admin}metrics`)).text();
    const manual = readFileSync(new URL('../../docs/operations.md', import.meta.url), 'utf8');
    const names = [...text.matchAll(/^# TYPE shelfgate_(\w+)/gm)].map(([, name]) => name);
    expect(names).toContain('requests_total');
    expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  });

  test('adds up the workers, and no total falls when one freezes or dies', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const gateway = await serveWatched(shop, { WORKERS: 2 });
    const headers = { authorization: `Bearer ${gateway.token}`, 'content-type': 'application/json' };
    const body = JSON.stringify({ query: priceQuery, variables: { key: 'p1' } });
    const readSixTimes = async () => {
      for (let read = 0; read < 6; read++) await send(gateway.url, { method: 'POST', headers }, body);
    };
    const whenAnswering = (workers) =>
      until(`${workers} workers to answer`, async () => {
        const metrics = await gateway.metrics();
        return metrics.workers_answering === workers && metrics;
      });
    const workerPids = () => gateway.logged().flatMap(({ workerPid }) => workerPid ?? []);

    await readSixTimes();
    const before = await whenAnswering(2);
    expect(totalOf(before, 'requests_total')).toBe(6);
    // Each worker has a memory of its own to fill.
    expect(before).toMatchObject({ pool_size: 20, 'lookups_total{kind="product",tier="postgres"}': 2 });

    const [pid] = workerPids();
    process.kill(pid, 'SIGSTOP');
    const frozen = await whenAnswering(1).finally(() => process.kill(pid, 'SIGKILL'));
    expect([totalOf(frozen, 'requests_total'), frozen.workers]).toEqual([6, 2]);

    await until('a new worker', () => workerPids().length === 3);
    await readSixTimes();
    expect(totalOf(await whenAnswering(2), 'requests_total')).toBe(12);
    expect((await gateway.stop()).code).toBe(0);
  });

  test('shows an outage of Postgres, and its end without any traffic', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const proxy = await startProxy(Number(new URL(shop.database.url).port));
    const gateway = await serveWatched(shop, { DATABASE_URL: proxy.through(shop.database.url) });
    await gateway.priceOf('p1');
    proxy.refuse();
    await oneLease();
    await gateway.priceOf('p1');
    expect(await gateway.metrics()).toMatchObject({ poll_failing: 1, 'responses_total{status="503"}': 1 });
    expect(await (await fetch(gateway.admin)).text()).toContain('The change log in Postgres cannot be read');

    proxy.resume();
    await until('the poll to recover', async () => (await gateway.metrics()).poll_failing === 0);
    await proxy.stop();
  });

  test('answers only loopback names, only reads, and without CORS; a taken port stops the start', async () => {
    const shop = await createShop();
    const { admin, url } = await serveWatched(shop);
    const { port } = new URL(admin);
    const statusOf = async (path, options) => (await send(admin + path, options)).statusCode;
    for (const path of ['', 'metrics', 'live.js']) {
      for (const host of ['shop.example', `localhost.shop.example:${port}`, '127.0.0.1.shop.example']) {
        expect(await statusOf(path, { headers: { host } })).toBe(403);
      }
      const reply = await send(admin + path, {
        headers: { host: `localhost:${port}`, origin: 'https://shop.example' },
      });
      expect(reply.statusCode).toBe(200);
      expect(Object.keys(reply.headers).join()).not.toContain('access-control');
    }
    expect(await statusOf('metrics', { method: 'OPTIONS' })).toBe(405);
    expect(await statusOf('admin.ts')).toBe(404);
    expect((await send(url.replace('graphql', 'metrics'))).statusCode).toBe(404);

    const env = { DATABASE_URL: shop.database.url, JWT_SECRET: secret, PORT: 0, ADMIN_PORT: port };
    expect(await runCommand(['serve'], { env })).toEqual({
      code: 1,
      stdout: '',
      stderr: `Cannot listen on 127.0.0.1:${port}: the port is in use.\n`,
    });
  });

  test('no log line, metric or page holds a token or a password, even when connections fail', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    const proxy = await startProxy(Number(new URL(shop.database.url).port));
    const gateway = await serveWatched(shop, {
      DATABASE_URL: proxy.through(shop.database.url).replace('@', ':postgres-hunter2@'),
      REDIS_URL: shop.redis.url.replace('//', '//nobody:redis-hunter2@'),
    });
    expect(await gateway.priceOf('p1')).toBe('1.00');
    await client(gateway.url, `${gateway.token}x`)(priceQuery);
    await gateway.query('{ broken', { token: gateway.token });
    await proxy.stop();
    await oneLease();
    await gateway.priceOf('p1');
    const pages = await Promise.all(
      ['', 'metrics'].map(async (path) => (await fetch(gateway.admin + path)).text()),
    );
    await gateway.stop();

    expect(gateway.logged().map(({ msg }) => msg)).toEqual(
      expect.arrayContaining(['Redis is failing', 'The change log cannot be read']),
    );
    for (const hidden of ['hunter2', secret, ...gateway.token.split('.')]) {
      expect([gateway.output(), ...pages].join()).not.toContain(hidden);
    }
  });
});
