import { describe, expect, test } from 'vitest';
import { numbered } from '../redis/harness.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease } from '../support/shop.ts';
import { addProducts, flood, keysQuery, priceQuery, statementsDuring } from './harness.ts';

async function threeInstances() {
  const shop = await createShop({ withRedis: true });
  await addProducts(shop.sql, 1, 10_000);
  await oneLease();
  return { shop, gateways: [shop, await shop.addGateway(), await shop.addGateway()] };
}

const priced = (number) => ({ data: { product: { price: { amount: `${number}.00` } } } });

describe.skipIf(!hasServers)('floods on three instances', () => {
  test('1,500 concurrent reads of one cold key cost one statement', async () => {
    const { shop, gateways } = await threeInstances();
    await Promise.all(gateways.map((gateway) => gateway.priceOf('p1')));
    const { awaited } = await statementsDuring(shop, async () => {
      const answers = await flood(gateways, priceQuery, Array(1500).fill({ key: 'p7' }), 500);
      expect(answers).toEqual(Array(1500).fill(priced(7)));
    });
    expect(awaited).toBe(1);
  });

  test('30,000 unknown keys cost at most 60 statements and leave at most 100 keys in Redis', async () => {
    const { shop, gateways } = await threeInstances();
    // Single keys first, while there is no filter yet: that is when each can cost a statement.
    const singles = numbered(600, 'single-').map((key) => ({ keys: [key] }));
    const carts = numbered(588, 'cart-').map((cart) => ({ keys: numbered(50, `${cart}-`) }));
    const requests = [...singles, ...carts];
    const { inAll } = await statementsDuring(shop, async () => {
      const answers = await flood(gateways, keysQuery, requests, 16);
      expect(answers.flatMap(({ data }) => data.productsByKey)).toEqual(Array(30_000).fill(null));
    });
    expect(inAll).toBeGreaterThan(0);
    expect(inAll).toBeLessThanOrEqual(60);
    expect(await shop.redis.command('DBSIZE')).toBeLessThanOrEqual(100);
  });

  test('[redis-untrusted] with Redis dead, 6,000 reads of 100 keys cost one for each key and instance', async () => {
    const { shop, gateways } = await threeInstances();
    await shop.redis.kill();
    const numbers = Array.from({ length: 6000 }, (_, index) => 1 + (index % 100));
    const { awaited } = await statementsDuring(shop, async () => {
      const reads = numbers.map((number) => ({ key: `p${number}` }));
      expect(await flood(gateways, priceQuery, reads, 16)).toEqual(numbers.map(priced));
    });
    expect(awaited).toBeGreaterThanOrEqual(3);
    expect(awaited).toBeLessThanOrEqual(300);
  });

  test('a deleted product passes the filter, and one short-lived negative entry serves all', async () => {
    const { shop, gateways } = await threeInstances();
    await Promise.all(gateways.map((gateway) => gateway.query(keysQuery, { keys: numbered(50) })));
    await shop.sql(`delete from shelfgate.products where key = 'p7'`);
    await oneLease();
    const { awaited } = await statementsDuring(shop, async () => {
      for (const gateway of [...gateways, ...gateways]) expect(await gateway.priceOf('p7')).toBeUndefined();
    });
    expect(awaited).toBe(1);
    expect(gateways.map(({ parts }) => parts.caches.product.answered.redis)).toEqual([0, 1, 1]);
    expect(await shop.redis.command('TTL', 'tenant:acme:product:v2:p7')).toSatisfy((s) => s > 0 && s <= 30);
  });
});
