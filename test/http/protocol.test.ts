import { hash } from 'node:crypto';
import { Agent, get } from 'node:http';
import { text } from 'node:stream/consumers';
import { serverAudits } from 'graphql-http';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { tokenFor } from '../support/gateway.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';

const price = '{ product(key: "p1") { price { amount } } }';
const persisted = (query) => ({ persistedQuery: { version: 1, sha256Hash: hash('sha256', query) } });
const requestsIn = ({ parts }, lane) => parts.traffic.byLane[lane].requests;

describe.skipIf(!hasServers)('GraphQL over HTTP', () => {
  test("graphql-http's audit suite passes whole, cold and once every lane is warm", async () => {
    const shop = await createShop();
    const authorization = `Bearer ${await tokenFor('acme')}`;
    const fetchFn = (url, init = {}) => fetch(url, { ...init, headers: { ...init.headers, authorization } });
    const audits = serverAudits({ url: shop.url, fetchFn });
    expect(audits.length).toBeGreaterThan(50);
    const failures = [];
    for (const audit of [...audits, ...audits, ...audits]) {
      const { status, name, reason } = await audit.fn();
      if (status !== 'ok') failures.push(`${name}: ${reason}`);
    }
    expect(failures).toEqual([]);
    expect(requestsIn(shop, 'stored')).toBeGreaterThan(0);
  });

  test('malformed requests get a 4xx that names the cause', async () => {
    const { url, priceOf } = await createShop({ products: someProducts(1) });
    const authorization = `Bearer ${await tokenFor('acme')}`;
    const send = async (suffix, type = undefined, body = undefined) => {
      const headers = { authorization, ...(type && { 'content-type': type }) };
      const response = await fetch(url + suffix, { method: type ? 'POST' : 'GET', headers, body });
      return `${response.status} ${(await response.json()).errors[0].message}`;
    };
    const mutation = 'mutation { setPrices(input: { prices: [{ key: "p1", amount: "2" }] }) { replayed } }';
    const search = new URLSearchParams({ query: mutation });
    expect(await send('', 'application/x-www-form-urlencoded', search)).toBe(
      '415 Send the request as application/json.',
    );
    expect(await send('', 'application/json', Buffer.from('{"query":"\xe9"}', 'latin1'))).toBe(
      '400 The request body is not UTF-8.',
    );
    expect(await send('', 'application/json', 'null')).toMatch(/^400 POST body is expected to be object/);
    expect(await send('', 'application/json', '[{"query":"{__typename}"}]')).toMatch(/^400 Batching/);
    expect(await send('?query={__typename}&variables={')).toBe('400 The parameter "variables" is not JSON.');
    for (let round = 0; round < 6; round++) expect(await send(`?${search}`)).toMatch(/^405 /);
    expect(await priceOf('p1')).toBe('1.00');
  });

  test('only /graphql, /health and /ready are served', async () => {
    const { url, drain } = await createShop();
    const status = async (path) => (await fetch(new URL(path, url))).status;
    expect(await Promise.all(['/health', '/ready', '/x/health', '/graphql/x', '/'].map(status))).toEqual([
      200, 200, 404, 404, 404,
    ]);
    const headers = { authorization: `Bearer ${await tokenFor('acme')}` };
    expect(await (await fetch(`${url}?query={__typename}&from=/health`, { headers })).json()).toEqual({
      data: { __typename: 'Query' },
    });
    drain();
    expect(await Promise.all(['/health', '/ready'].map(status))).toEqual([200, 503]);
  });

  test('a mutation that is under way has been answered by the time that the gateway has closed', async () => {
    const { setPrices, parts, close } = await (await createShop({ products: someProducts(1) })).addGateway();
    const arrivals = vi.spyOn(parts.sharedCommits, 'run');
    const outcome = setPrices([{ key: 'p1', amount: '3' }]);
    await vi.waitUntil(() => arrivals.mock.calls.length, { interval: 1 });
    const [{ userErrors }] = await Promise.all([outcome, close()]);
    expect(userErrors).toEqual([]);
  });

  test('[fresh] a GET has a private ETag, and is 304 only until the answer changes', async () => {
    const shop = await createShop({ products: someProducts(2) });
    const first = await shop.query(price, undefined, { method: 'GET' });
    expect(first.headers.get('cache-control')).toBe('private, no-cache');
    expect(first.headers.get('vary')).toContain('authorization');
    const revalidate = () =>
      shop.query(price, undefined, {
        method: 'GET',
        headers: { 'if-none-match': `"x", ${first.headers.get('etag')}` },
      });
    for (let round = 0; round < 3; round++)
      expect(await revalidate()).toMatchObject({ status: 304, text: '' });
    expect(requestsIn(shop, 'stored')).toBe(2);

    const writer = await shop.addGateway();
    await writer.setPrices([{ key: 'p2', amount: '9' }]);
    expect([(await revalidate()).status, requestsIn(shop, 'stored')]).toEqual([304, 3]);
    await writer.setPrices([{ key: 'p1', amount: '9' }]);
    expect(await revalidate()).toMatchObject({
      status: 200,
      data: { product: { price: { amount: '9.00' } } },
    });
    expect((await shop.query(price)).headers.get('cache-control')).toBe('private, no-store');
  });

  test('[tenants-apart] one connection, URL and ETag never cross tenants, and a purge leaves the other warm', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    await shop.addTenant('twin', 'USD', someProducts(1));
    await shop.addTenant('other', 'USD', [{ key: 'p1', price_minor: 777 }]);
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    onTestFinished(() => agent.destroy());
    const ask = async (tenant, etag = '') => {
      const headers = { authorization: `Bearer ${await tokenFor(tenant)}`, 'if-none-match': etag };
      const response = await new Promise((resolve) =>
        get(`${shop.url}?query=${encodeURIComponent(price)}`, { agent, headers }, resolve),
      );
      return {
        status: response.statusCode,
        etag: response.headers.etag,
        amount: /\d+\.\d+/.exec(await text(response))?.[0],
      };
    };
    const { etag } = await ask('acme');
    for (let round = 0; round < 4; round++) {
      expect(await ask('acme', etag)).toMatchObject({ status: 304 });
      expect(await ask('twin', etag)).toMatchObject({ status: 200, amount: '1.00' });
      expect(await ask('other', etag)).toMatchObject({ status: 200, amount: '7.77' });
    }

    await shop.sql("insert into shelfgate.changes (tenant_id) values ('acme')");
    await oneLease();
    const fills = () => shop.parts.caches.product.answered.postgres;
    expect([(await ask('other')).amount, fills()]).toEqual(['7.77', 3]);
    expect([(await ask('acme')).amount, fills()]).toEqual(['1.00', 4]);
  });

  test('long answers are compressed for those who accept it, in every lane', async () => {
    const shop = await createShop({ products: someProducts(100, (n) => ({ name: `منتج ${n}` })) });
    const ask = (encoding) =>
      shop.query('{ products(first: 100) { nodes { name } } }', undefined, {
        headers: { 'accept-encoding': encoding },
      });
    const plain = await ask('gzip;q=0, identity');
    expect(plain.headers.get('content-encoding')).toBeNull();
    for (let round = 0; round < 3; round++) {
      const { headers, text } = await ask('br, gzip');
      expect([headers.get('content-encoding'), text]).toEqual(['gzip', plain.text]);
    }
    expect((await ask('identity')).headers.get('content-encoding')).toBeNull();
    expect(requestsIn(shop, 'stored')).toBe(3);
  });

  test('any origin may call, without credentials, and can read a refusal', async () => {
    const shop = await createShop();
    const origin = 'https://shop.example';
    const preflight = await fetch(shop.url, {
      method: 'OPTIONS',
      headers: {
        origin,
        'access-control-request-method': 'POST',
        'access-control-request-headers': 'authorization,x-client',
      },
    });
    expect([preflight.status, preflight.headers.get('access-control-allow-headers')]).toEqual([
      204,
      'authorization,x-client',
    ]);
    const refusal = await fetch(shop.url, { headers: { origin } });
    for (const { headers } of [
      preflight,
      refusal,
      await shop.query(price, undefined, { headers: { origin } }),
    ]) {
      expect(headers.get('access-control-allow-origin')).toBe('*');
      expect(headers.get('access-control-allow-credentials')).toBeNull();
    }
  });
});

describe.skipIf(!hasServers)('persisted queries', () => {
  const byHash = ({ query }, variables = undefined, document = price) =>
    query(undefined, variables, { method: 'GET', extensions: persisted(document) });
  const register = ({ query }, document = price) =>
    query(document, undefined, { extensions: persisted(document) });
  const notFound = [{ message: 'PersistedQueryNotFound', extensions: { code: 'PERSISTED_QUERY_NOT_FOUND' } }];

  test('are registered once for all instances, per tenant, and again after a Redis flush', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    await shop.addTenant('other');
    expect((await byHash(shop)).errors).toEqual(notFound);
    for (let round = 0; round < 3; round++) await register(shop);
    expect((await byHash(await shop.addGateway())).data.product.price.amount).toBe('1.00');
    expect((await byHash({ query: await shop.as('other') })).errors).toEqual(notFound);

    await shop.redis.command('flushall');
    const third = await shop.addGateway();
    expect((await byHash(third)).errors).toEqual(notFound);
    await register(shop);
    expect((await byHash(third)).errors).toBeUndefined();
  });

  test('take the fast lane', async () => {
    const shop = await createShop({ products: someProducts(9) });
    const document = 'query($key: String) { product(key: $key) { key } }';
    await register(shop, document);
    for (const { key } of [...someProducts(9), ...someProducts(9), ...someProducts(9)]) {
      expect((await byHash(shop, { key }, document)).data.product.key).toBe(key);
    }
    expect([requestsIn(shop, 'yoga'), requestsIn(shop, 'compiled'), requestsIn(shop, 'stored')]).toEqual([
      4, 15, 9,
    ]);
  });

  test('[redis-untrusted] a text that does not have its hash is never run', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    const mismatch = await shop.query('{ __typename }', undefined, { extensions: persisted(price) });
    expect(mismatch).toMatchObject({
      status: 400,
      errors: [{ extensions: { code: 'PERSISTED_QUERY_MISMATCH' } }],
    });
    await register(shop, '{ __typename }');
    const [slot] = await shop.redis.command('keys', '*:query:*');
    await shop.redis.command('copy', slot, slot.slice(0, -3) + hash('sha256', price).slice(0, 3));
    expect((await byHash(await shop.addGateway())).errors).toEqual(notFound);
  });
});
