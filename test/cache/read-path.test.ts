import { describe, expect, test, vi } from 'vitest';
import { hasServers, until } from '../support/servers.ts';
import { createShop, movableClock, oneLease, someProducts } from '../support/shop.ts';

const redisKey = (key) => `tenant:acme:product:v2:${key}`;
const inMemory = ({ parts: { memory } }, key) => memory.get(memory.shelfOf(redisKey('')), key);

/** Counts the statements that a gateway sends for requests, whether they read products or anything else. */
function countStatements({ parts }) {
  const run = vi.spyOn(parts.database, 'run');
  return () => run.mock.calls.filter(([, priority]) => priority !== 'background').length;
}

async function redisReads(redis) {
  const stats = await redis.command('info', 'commandstats');
  return [...stats.matchAll(/cmdstat_m?get:calls=(\d+)/g)].reduce((sum, [, calls]) => sum + Number(calls), 0);
}

/** Holds the next fill between its SELECT and its return. */
function holdNextFill({ parts }) {
  const { kind } = parts.caches.product;
  const select = kind.select;
  const [selected, released] = [Promise.withResolvers(), Promise.withResolvers()];
  vi.spyOn(kind, 'select').mockImplementationOnce(async (...args) => {
    const result = await select(...args);
    selected.resolve();
    await released.promise;
    return result;
  });
  return { selected: selected.promise, release: released.resolve };
}

describe.skipIf(!hasServers)('the read path', () => {
  test('100 cold keys over several root fields cost one Redis read and one statement, and then no SQL elsewhere', async () => {
    const shop = await createShop({ products: someProducts(100), withRedis: true });
    const keys = someProducts(100).map(({ key }) => key);
    const document = `query($a: [String!]!, $b: [String!]!) {
      a: productsByKey(keys: $a) { key } b: productsByKey(keys: $b) { key } c: product(key: "p100") { key } }`;
    const variables = { a: keys.slice(0, 60), b: keys.slice(50, 99) };

    const statements = countStatements(shop);
    const cold = await shop.query(document, variables);
    expect(new Set([...cold.data.a, ...cold.data.b, cold.data.c].map(({ key }) => key))).toEqual(
      new Set(keys),
    );
    expect([await redisReads(shop.redis), statements()]).toEqual([1, 1]);

    const second = await shop.addGateway();
    const secondStatements = countStatements(second);
    expect((await second.query(document, variables)).data).toEqual(cold.data);
    expect([await redisReads(shop.redis), secondStatements()]).toEqual([2, 0]);
    await second.query(document, variables);
    expect([await redisReads(shop.redis), secondStatements()]).toEqual([2, 0]);
  });

  test('an absent key leaves a short-lived negative entry in Redis, and costs no SQL the second time', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    const statements = countStatements(shop);
    expect(await shop.priceOf('nope')).toBeUndefined();
    expect(await shop.redis.command('pttl', redisKey('nope'))).toSatisfy((ms) => ms > 20_000 && ms <= 30_000);
    expect(await shop.priceOf('nope')).toBeUndefined();
    expect(statements()).toBe(1);

    const second = await shop.addGateway();
    const secondStatements = countStatements(second);
    expect(await second.priceOf('nope')).toBeUndefined();
    expect([secondStatements(), second.parts.caches.product.answered.redis]).toEqual([0, 1]);
  });

  test('products live about 300 seconds, and those filled together do not expire together', async () => {
    const shop = await createShop({ products: someProducts(24), withRedis: true });
    await shop.query('{ products { nodes { key } } }');
    const lives = await Promise.all(
      someProducts(24).map(({ key }) => shop.redis.command('ttl', redisKey(key))),
    );
    expect(lives.every((seconds) => seconds > 260 && seconds <= 300)).toBe(true);
    expect(Math.max(...lives) - Math.min(...lives)).toBeGreaterThan(10);
  });

  test('a mutation writes through, so that no instance needs SQL for the new price', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    await shop.setPrices([{ key: 'p1', amount: '2' }]);
    await until('the write-through', () => shop.redis.command('exists', redisKey('p1')));
    for (const gateway of [shop, await shop.addGateway()]) {
      const statements = countStatements(gateway);
      expect([await gateway.priceOf('p1'), statements()]).toEqual(['2.00', 0]);
    }
  });

  test('[redis-untrusted] an entry that does not decode, or is not that product, is a miss', async () => {
    const shop = await createShop({ products: someProducts(4), withRedis: true });
    await shop.priceOf('p4');
    await shop.redis.command('set', redisKey('p1'), 'not an entry');
    await shop.redis.command('hset', redisKey('p2'), 'wrong', 'type');
    await shop.redis.command('copy', redisKey('p4'), redisKey('p3'));
    expect(await Promise.all(['p1', 'p2', 'p3'].map(shop.priceOf))).toEqual(['1.00', '2.00', '3.00']);
  });

  test('the cached shape of a product is that of version 2', async () => {
    const shop = await createShop({
      products: [{ key: 'a', name: 'A', names: { ar: 'ا' }, price_minor: 5, created_at: new Date(0) }],
    });
    await shop.priceOf('a');
    const entry = inMemory(shop, 'a').toEntry();
    expect(entry.toSpliced(3, 1)).toEqual([
      expect.any(String),
      expect.stringMatching(/^\d+:\d+:[\d,]*$/),
      expect.any(Number),
      [],
      null,
    ]);
    // Entries from Redis are trusted to have their version's shape: raise the version when this changes.
    expect(entry[3]).toMatchInlineSnapshot(`
      {
        "attributes": [],
        "categories": [],
        "description": null,
        "descriptions": null,
        "images": [],
        "key": "a",
        "name": "A",
        "names": {
          "ar": "ا",
        },
        "slug": null,
        "status": "ACTIVE",
        "variants": [
          {
            "imageUrl": null,
            "inStock": null,
            "key": "a",
            "options": [],
            "prices": [
              {
                "amount": "5",
              },
            ],
            "sku": null,
          },
        ],
      }
    `);
  });

  test('explain shows the tier of each lookup and the calls that were made', async () => {
    const shop = await createShop({ products: someProducts(2), withRedis: true });
    const explain = async ({ query }, keys) =>
      (await query('query($keys: [String!]!) @explain { productsByKey(keys: $keys) { key } }', { keys }))
        .extensions.explain;
    const lookup = (id, tier) => ({ kind: 'product', id, tier });
    expect(await explain(shop, ['p1'])).toEqual({
      lookups: [lookup('p1', 'postgres')],
      redisCalls: 3,
      sqlCalls: 1,
    });
    expect(await explain(shop, ['p1'])).toEqual({
      lookups: [lookup('p1', 'memory')],
      redisCalls: 0,
      sqlCalls: 0,
    });
    expect(await explain(await shop.addGateway(), ['p1'])).toEqual({
      lookups: [lookup('p1', 'redis')],
      redisCalls: 1,
      sqlCalls: 0,
    });
  });
});

describe.skipIf(!hasServers)('races', () => {
  test('[fresh] a fill held after its SELECT reaches neither later readers nor those who joined after the write', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    const writer = await shop.addGateway({ redisUrl: undefined });
    const fill = holdNextFill(shop);
    const early = shop.priceOf('p1');
    await fill.selected;
    await writer.setPrices([{ key: 'p1', amount: '2' }]);

    const loads = vi.spyOn(shop.parts.caches.product, 'load');
    const joiners = [shop.priceOf('p1'), shop.priceOf('p1')];
    await until('both to join the flight', () => loads.mock.calls.length === 2);
    fill.release();
    expect(await early).toBe('1.00');
    expect(await Promise.all(joiners)).toEqual(['2.00', '2.00']);
    expect([await shop.priceOf('p1'), await (await shop.addGateway()).priceOf('p1')]).toEqual([
      '2.00',
      '2.00',
    ]);
  });

  test('[fresh] an answer that was built across a write is not stored as current', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const writer = await shop.addGateway();
    await shop.priceOf('p1');
    await writer.setPrices([{ key: 'p1', amount: '2' }]);
    const fill = holdNextFill(shop);
    const early = shop.priceOf('p1');
    await fill.selected;
    await writer.setPrices([{ key: 'p1', amount: '3' }]);
    await shop.parts.lease.catchUp();
    fill.release();
    expect([await early, shop.parts.stored.memory.entries]).toEqual(['2.00', 1]);
    expect(await shop.priceOf('p1')).toBe('3.00');
  });

  test('concurrent readers of a cold key share one statement', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const statements = countStatements(shop);
    const fill = holdNextFill(shop);
    const loads = vi.spyOn(shop.parts.caches.product, 'load');
    const readers = Array.from({ length: 10 }, () => shop.priceOf('p1'));
    await until('all to miss', () => loads.mock.calls.length === 10);
    fill.release();
    expect([new Set(await Promise.all(readers)), statements()]).toEqual([new Set(['1.00']), 1]);
  });

  test('an expired copy is served while it is refreshed, so that nobody waits', async () => {
    const clock = movableClock();
    const shop = await createShop({ products: someProducts(1), clock });
    for (let round = 0; round < 4; round++) await shop.priceOf('p1');
    clock.advance(310_000);
    const refresh = holdNextFill(shop);
    expect(await shop.priceOf('p1')).toBe('1.00');
    await refresh.selected;
    expect(await shop.priceOf('p1')).toBe('1.00');
    refresh.release();
    await until('the refresh', () => inMemory(shop, 'p1').expiresAt > clock.wall());
  });

  test('[fresh] a price changed inside the stale-while-revalidate window shows at once', async () => {
    const clock = movableClock();
    const shop = await createShop({ products: someProducts(1), clock });
    const writer = await shop.addGateway();
    await shop.priceOf('p1');
    clock.advance(310_000);
    const refresh = holdNextFill(shop);
    await shop.priceOf('p1');
    await refresh.selected;
    await writer.setPrices([{ key: 'p1', amount: '2' }]);
    expect(await shop.priceOf('p1')).toBe('2.00');
    refresh.release();
    expect(await shop.priceOf('p1')).toBe('2.00');
  });

  test("a read on a second instance does not extend an entry's life", async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    await shop.priceOf('p1');
    const { expiresAt } = inMemory(shop, 'p1');
    const inRedis = await shop.redis.command('pexpiretime', redisKey('p1'));
    const clock = movableClock();
    clock.advance(expiresAt - clock.wall() - 10_000);
    const second = await shop.addGateway({}, { clock });
    await second.priceOf('p1');
    expect(second.parts.caches.product.answered.redis).toBe(1);
    expect(inMemory(second, 'p1').expiresAt).toBe(expiresAt);
    expect(await shop.redis.command('pexpiretime', redisKey('p1'))).toBe(inRedis);
  });

  test("[plain-sql] a tenant's new currency shows in answers of every lane", async () => {
    const shop = await createShop({ products: someProducts(1) });
    for (let round = 0; round < 4; round++) await shop.priceOf('p1');
    await shop.sql("update shelfgate.tenants set currency = 'JPY', digits = 0");
    await oneLease();
    expect(await shop.priceOf('p1')).toBe('100');
  });
});
