import { describe, expect, onTestFinished, test } from 'vitest';
import { hasServers, startProxy, until } from '../support/servers.ts';
import { createShop, movableClock, oneLease, someProducts } from '../support/shop.ts';
import { setPrice } from './private-shop.ts';

const priceQuery = (key) => `{ product(key: "${key}") { price { amount } } }`;
const priced = (amount) => ({ product: { price: { amount } } });
const accepting = (seconds) => ({ headers: { 'cache-control': `stale-if-error=${seconds}` } });

/** A gateway that reaches Postgres through a proxy, with p1 in every cache and p2 in none. */
async function warmShop({ settings = {}, withRedis = false } = {}) {
  const shop = await createShop({ products: someProducts(2), withRedis });
  const { port } = new URL(shop.database.url);
  const proxy = await startProxy(Number(port));
  const clock = movableClock();
  const gateway = await shop.addGateway(
    { databaseUrl: proxy.through(shop.database.url), ...settings },
    { clock },
  );
  onTestFinished(proxy.stop);
  const read = (init = {}, key = 'p1') => gateway.query(priceQuery(key), undefined, init);
  for (let times = 0; times < 4; times++) await read();
  const probe = async (path) => (await fetch(new URL(path, gateway.url))).status;
  return {
    ...gateway,
    sql: shop.sql,
    redis: shop.redis,
    proxy,
    clock,
    read,
    probe,
    async losePostgres() {
      proxy.refuse();
      await oneLease();
    },
    async regainPostgres() {
      proxy.resume();
      await until('the gateway to be ready', async () => (await probe('/ready')) === 200);
    },
  };
}

function expectUnavailable({ status, headers, data, errors }) {
  expect([status, errors[0].extensions.code]).toEqual([503, 'UNAVAILABLE']);
  expect(Number(headers.get('retry-after'))).toBeGreaterThan(0);
  expect(data?.product ?? null).toBeNull();
}

describe.skipIf(!hasServers)('[never-silently-stale] while Postgres is away', () => {
  test('a cached read, a revalidation and a write are all refused, until it is back', async () => {
    const shop = await warmShop();
    const etag = (await shop.read({ method: 'GET' })).headers.get('etag');
    const revalidate = () => shop.read({ method: 'GET', headers: { 'if-none-match': etag } });
    expect((await revalidate()).status).toBe(304);

    await shop.losePostgres();
    await shop.sql(setPrice(700));
    expectUnavailable(await shop.read());
    expectUnavailable(await revalidate());
    expectUnavailable(await shop.query('mutation { deleteProducts(keys: ["p1"]) { deletedKeys } }'));

    await shop.regainPostgres();
    expect(await until('a price', async () => (await revalidate()).data?.product)).toEqual(
      priced('7.00').product,
    );
  });

  test('a request with stale-if-error gets cached data, marked and with no ETag, up to the age it names', async () => {
    const shop = await warmShop();
    expect((await shop.read(accepting(60))).extensions).toBeUndefined();
    await shop.losePostgres();
    shop.clock.advance(100_000);

    for (const method of ['POST', 'GET', 'GET', 'GET']) {
      const { status, data, extensions, headers } = await shop.read({ method, ...accepting(200) });
      expect([status, data]).toEqual([200, priced('1.00')]);
      expect(extensions.stale.ageSeconds).toBeGreaterThanOrEqual(100);
      expect([headers.get('etag'), headers.get('cache-control')]).toEqual([null, 'private, no-store']);
    }
    expectUnavailable(await shop.read(accepting(99)));
    expectUnavailable(await shop.read());
    expectUnavailable(await shop.read(accepting(200), 'p2'));

    shop.clock.advance(1_000_000);
    expect((await shop.read(accepting(2000))).data).toEqual(priced('1.00'));

    await shop.regainPostgres();
    const fresh = await until('a fresh answer', async () => {
      const reply = await shop.read(accepting(2000));
      return reply.status === 200 && reply;
    });
    expect(fresh.extensions).toBeUndefined();
  });

  test("the operator's setting does the same for every request that does not say otherwise", async () => {
    const shop = await warmShop({ settings: { staleIfErrorSeconds: 600 } });
    await shop.losePostgres();
    expect(await shop.read()).toMatchObject({ data: priced('1.00'), extensions: { stale: {} } });
    expectUnavailable(await shop.read(accepting(0)));
    expectUnavailable(await shop.query('mutation { deleteProducts(keys: ["p1"]) { deletedKeys } }'));
    shop.clock.advance(601_000);
    expectUnavailable(await shop.read());
  });

  test('stale-if-error never brings back a price that the instance knows was changed', async () => {
    const shop = await warmShop();
    await shop.sql(setPrice(700));
    await oneLease();
    await shop.read({}, 'p2');
    await shop.losePostgres();
    expectUnavailable(await shop.read(accepting(600)));
  });
});

describe.skipIf(!hasServers)('[never-silently-stale] when packets are silently lost', () => {
  test("on the poll's connection, the instance reconnects and never gives the old price", async () => {
    const shop = await warmShop();
    const { accepted } = shop.proxy;
    shop.proxy.dropOldestSilently();
    await shop.sql(setPrice(700));
    await oneLease();
    const replies = await Promise.all(Array.from({ length: 20 }, () => shop.read()));
    expect(replies.map(({ data }) => data)).toEqual(Array(20).fill(priced('7.00')));
    expect(shop.logged.map(({ message }) => message)).toContain('The change log cannot be read');
    expect(shop.proxy.accepted).toBeGreaterThan(accepted);
  });

  test('on every connection, reads are refused, and the instance is ready again once they pass', async () => {
    const shop = await warmShop();
    shop.proxy.dropSilently();
    await shop.sql(setPrice(700));
    await oneLease();
    const [reply, readiness] = await Promise.all([shop.read(), shop.probe('/ready')]);
    expectUnavailable(reply);
    expect(readiness).toBe(503);
    await shop.regainPostgres();
    expect((await shop.read()).data).toEqual(priced('7.00'));
  });
});

describe.skipIf(!hasServers)('/ready', () => {
  test('follows Postgres and shutdown but not Redis, while /health stays up', async () => {
    const shop = await warmShop({ withRedis: true });
    const probes = async () => [await shop.probe('/ready'), await shop.probe('/health')];
    await shop.redis.kill();
    expect(await probes()).toEqual([200, 200]);
    await shop.losePostgres();
    expect(await probes()).toEqual([503, 200]);
    await shop.regainPostgres();
    shop.drain();
    expect(await probes()).toEqual([503, 200]);
  });

  test('fails while the schema is gone, although Postgres answers', async () => {
    const shop = await warmShop();
    await shop.sql('drop schema shelfgate cascade');
    await oneLease();
    expect(await shop.probe('/ready')).toBe(503);
    expectUnavailable(await shop.read());
  });
});
