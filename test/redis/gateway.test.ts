import { describe, expect, test } from 'vitest';
import { flood, keysQuery, priceQuery, statementsDuring } from '../floods/harness.ts';
import { readOnly } from '../support/gateway.ts';
import { freePort, hasServers, startProxy, startRedis, until } from '../support/servers.ts';
import { createShop, movableClock, oneLease, someProducts } from '../support/shop.ts';
import { connected, forThisTest, numbered } from './harness.ts';

const products = someProducts(5);
const entryOf = (key) => `tenant:acme:product:v2:${key}`;
const redisHits = ({ parts }) => parts.caches.product.answered.redis;

describe.skipIf(!hasServers)('the gateway with Redis', () => {
  test('[redis-untrusted] frozen under load, reads and writes go on and nothing piles up', async () => {
    const many = someProducts(600);
    const shop = await createShop({ products: many, withRedis: true, settings: { redisTimeoutMs: 200 } });
    const readAll = async (some) => {
      const answers = await flood([shop], priceQuery, some, 32);
      expect(answers.map(({ data }) => data.product.price.amount * 100)).toEqual(
        some.map((p) => p.price_minor),
      );
    };
    await connected(shop.parts.redis);
    shop.redis.freeze();
    await readAll(many.slice(0, 100));
    const { calls } = shop.parts.redis.inspect();
    await readAll(many.slice(100));
    await shop.setPrices([{ key: 'p1', amount: '7' }]);
    expect(await shop.priceOf('p1')).toBe('7.00');
    expect(shop.parts.redis.inspect()).toMatchObject({
      calls,
      errors: calls - 1,
      breakers: [{ state: 'open' }],
    });
    shop.redis.thaw();
    await connected(shop.parts.redis);
    expect(await shop.redis.command('KEYS', 'tenant:*')).toEqual([]);
  });

  test('[redis-untrusted] started with Redis away, it serves, and shares once Redis is up', async () => {
    const port = await freePort();
    const shop = await createShop({ products, settings: { redisUrl: `redis://127.0.0.1:${port}` } });
    const second = await shop.addGateway();
    expect(await shop.priceOf('p1')).toBe('1.00');
    await forThisTest(startRedis({ port }));
    await Promise.all([connected(shop.parts.redis), connected(second.parts.redis)]);
    expect([await shop.priceOf('p2'), await second.priceOf('p2'), redisHits(second)]).toEqual([
      '2.00',
      '2.00',
      1,
    ]);
  });

  test('[fresh] an old SET that lands after a newer write is never served', async () => {
    const shop = await createShop({ products, withRedis: true });
    const proxy = await forThisTest(startProxy(shop.redis.port));
    const slow = await shop.addGateway({ redisUrl: proxy.through(shop.redis.url), redisTimeoutMs: 300 });
    const running = await shop.addGateway();
    await running.priceOf('p2');
    await connected(slow.parts.redis);
    proxy.hold();
    await slow.setPrices([{ key: 'p1', amount: '111111' }]);
    await shop.setPrices([{ key: 'p1', amount: '222222' }]);
    const holds = (text) => async () => (await shop.redis.command('GET', entryOf('p1'))).includes(text);
    await until('the new entry', holds('22222200'));
    proxy.resume();
    await until('the old entry to land', holds('11111100'));
    const old = await shop.redis.command('GET', entryOf('p1'));
    for (const gateway of [running, await shop.addGateway(), slow, shop]) {
      await shop.redis.command('SET', entryOf('p1'), old);
      expect(await gateway.priceOf('p1')).toBe('222222.00');
    }
  });

  test('[redis-untrusted] after a flush and one new product, every older product still resolves', async () => {
    const shop = await createShop({ products, withRedis: true });
    const second = await shop.addGateway();
    for (const gateway of [shop, second]) await gateway.query(keysQuery, { keys: ['p1', ...numbered(30)] });
    await shop.redis.command('FLUSHALL');
    await shop.query(
      'mutation { upsertProducts(products: [{ key: "new", name: "New" }]) { products { key } } }',
    );
    const keys = [...products.map(({ key }) => key), 'new'];
    for (const gateway of [shop, second, await shop.addGateway()]) {
      expect((await gateway.query(keysQuery, { keys })).data.productsByKey).toEqual(
        keys.map((key) => ({ key })),
      );
    }
  });

  test('a 1 MB description is stored smaller under its prefixed key, and read back identical', async () => {
    const description = numbered(80_000, 'وصف ').join(' ');
    const settings = { redisPrefix: 'eu:' };
    const shop = await createShop({ products: [{ key: 'big', description }], withRedis: true, settings });
    const second = await shop.addGateway();
    for (const gateway of [shop, second]) {
      const { data } = await gateway.query('{ product(key: "big") { description } }');
      expect(data.product.description === description).toBe(true);
    }
    expect(Buffer.byteLength(description)).toBeGreaterThan(1_000_000);
    expect(await shop.redis.command('STRLEN', `eu:${entryOf('big')}`)).toBeLessThan(400_000);
    expect(redisHits(second)).toBe(1);
  });

  test('after a churn of keys and their lifetimes, Redis is empty again', async () => {
    const settings = {
      productTtlSeconds: 1,
      listTtlSeconds: 1,
      negativeTtlSeconds: 1,
      rateLimitClient: 1000,
    };
    const shop = await createShop({ products: someProducts(200), withRedis: true, settings });
    await shop.query(keysQuery, { keys: numbered(250, 'p') });
    await shop.query(
      '{ products { totalCount facets { lowest { amount } } } product(slug: "none") { key } }',
    );
    await shop.setPrices([{ key: 'p1', amount: '7' }]);
    await shop.query('mutation { recordView(key: "p1") }');
    await shop.parts.rateLimits.share();
    await shop.parts.views.flush();
    expect(await shop.redis.command('INFO', 'commandstats')).toMatch(/cmdstat_set:calls=[2-9]\d\d,/);
    await until('Redis to be empty', async () => (await shop.redis.command('DBSIZE')) === 0);
  });

  test('a read token counts views of existing products on any instance, and they stay cached', async () => {
    const clock = movableClock();
    const shop = await createShop({ products, withRedis: true, clock });
    const gateways = [shop, await shop.addGateway()];
    await shop.addTenant('other', 'USD', products);
    const record = async (gateway, key) =>
      (
        await (
          await gateway.as('acme', readOnly)
        )('mutation($key: String!) { recordView(key: $key) }', { key })
      ).data.recordView;
    for (const gateway of [...gateways, shop]) expect(await record(gateway, 'p1')).toBe(true);
    expect(await record(shop, 'unknown')).toBe(false);

    const { awaited } = await statementsDuring(shop, async () => {
      await Promise.all(gateways.map(({ parts }) => parts.views.flush()));
      await oneLease();
      const query = '{ product(key: "p1") { name views } }';
      expect((await shop.query(query)).data.product.views).toBe(3);
    });
    expect(awaited).toBe(0);
    expect(await shop.sql('select * from shelfgate.view_counts')).toEqual([
      { tenant_id: 'acme', key: 'p1', views: '3' },
    ]);
    const views = async (query) => (await query('{ product(key: "p1") { name views } }')).data.product.views;
    expect(await views(await shop.as('other'))).toBe(0);
    await record(shop, 'p1');
    await shop.parts.views.flush();
    clock.advance(10_000);
    expect(await views(shop.query)).toBe(4);
  });
});
