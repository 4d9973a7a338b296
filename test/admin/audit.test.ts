import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hasServers, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';
import { corruptPrice, serveWatched } from './watched.ts';

describe.skipIf(!hasServers)('the audit', () => {
  test('counts, logs and evicts a price that was corrupted in Redis', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    await shop.priceOf('p1');
    await corruptPrice(shop.redis, 'p1', 1);
    const gateway = await serveWatched(shop, { AUDIT_RATE: 1 });

    expect(await gateway.priceOf('p1')).toBe('0.01');
    const line = await until('the log line', () => gateway.logged().find(({ level }) => level === 'error'));
    const key = 'tenant:acme:product:v2:p1';
    expect(line).toMatchObject({ key, msg: expect.stringContaining('Audit mismatch') });
    expect(await gateway.metrics()).toMatchObject({ audit_checks_total: 1, audit_mismatches_total: 1 });
    expect(await shop.redis.command('exists', key)).toBe(0);
    expect(await gateway.priceOf('p1')).toBe('1.00');
    expect(await (await fetch(gateway.admin)).text()).toContain('The audit found wrong copies: 1 in');
  });

  test('also drops the stored answers that were built from the wrong copy', async () => {
    const shop = await createShop({ products: someProducts(1), withRedis: true });
    await shop.priceOf('p1');
    await corruptPrice(shop.redis, 'p1', 1);
    const gateway = await shop.addGateway({ auditRate: 0.5 });
    const random = vi.spyOn(Math, 'random').mockReturnValue(0.9);
    onTestFinished(() => random.mockRestore());
    for (let read = 0; read < 3; read++) expect(await gateway.priceOf('p1')).toBe('0.01');
    expect(gateway.parts.traffic.byLane.stored.requests).toBe(1);

    random.mockReturnValue(0.1);
    await gateway.query('{ product(key: "p1") { key } }');
    random.mockReturnValue(0.9);
    await until('the mismatch', () => gateway.parts.audit.mismatches === 1);
    expect(await gateway.priceOf('p1')).toBe('1.00');
  });

  test('a commit between the read and its audit is no mismatch', async () => {
    const shop = await createShop({ products: someProducts(2), settings: { auditRate: 1 } });
    for (const key of ['p1', 'p2']) await shop.priceOf(key);
    const { kind } = shop.parts.caches.product;
    const { select } = kind;
    vi.spyOn(kind, 'select').mockImplementationOnce(async (...args) => {
      await shop.sql("update shelfgate.products set price_minor = 7 where key = 'p1'");
      return select(...args);
    });
    // One request, so that no poll but the audit's own can bring the commit. Copies are audited in turn.
    await shop.query('{ productsByKey(keys: ["p1", "p2"]) { key } }');
    await until('the second copy to be checked', () => shop.parts.audit.checked > 0);
    expect(shop.parts.audit).toMatchObject({ checked: 1, mismatches: 0 });
  });

  test('finds nothing wrong in any kind while mutations and plain SQL write concurrently', async () => {
    const products = someProducts(6, (number) => ({ slug: `s${number}`, category: `c${number % 2}` }));
    const shop = await createShop({ products, withRedis: true, settings: { auditRate: 1 } });
    const gateways = [shop, await shop.addGateway()];
    const everything = `{ product(slug: "s1") { name price { amount } }
      products(sort: PRICE_DESC, first: 3, filter: { minPrice: "2" }) {
        nodes { price { amount } } totalCount facets { categories { count } highest { amount } } } }`;
    let isWriting = true;
    const read = async (gateway) => {
      while (isWriting) expect((await gateway.query(everything)).errors).toBeUndefined();
    };
    const write = async () => {
      for (let round = 0; round < 25 || gateways.some(({ parts }) => parts.audit.checked < 50); round++) {
        await Promise.all([
          gateways[round % 2].setPrices([{ key: `p${1 + (round % 6)}`, amount: String(round % 5) }]),
          shop.sql("update shelfgate.products set category = $1, slug = $2 where key = 'p2'", [
            `c${round % 3}`,
            `s${round % 2}`,
          ]),
        ]);
      }
      isWriting = false;
    };
    await Promise.all([write(), ...gateways.map(read)]);
    expect(gateways.map(({ parts }) => parts.audit.mismatches)).toEqual([0, 0]);
  });
});
