import { describe, expect, test } from 'vitest';
import { hasServers, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';
import { occupy, priceQuery } from './harness.ts';

const products = someProducts(30);

describe.skipIf(!hasServers)('rate limits over HTTP', () => {
  /** Time stands still for the buckets, but not for the lease, which also goes by the wall clock. */
  const clock = { monotonic: () => 0, wall: () => Date.now() };
  const read = (gateway, number, from = undefined) =>
    gateway.query(priceQuery, { key: `p${number}` }, { headers: from ? { 'x-forwarded-for': from } : {} });

  async function statuses(gateway, reads) {
    const found = [];
    for (const [number, from] of reads) found.push((await read(gateway, number, from)).status);
    return found;
  }

  test('misses and writes get 429 with Retry-After, and warm reads never do', async () => {
    const shop = await createShop({ products, clock, settings: { rateLimitClient: 2 } });
    expect(await statuses(shop, [[1], [2]])).toEqual([200, 200]);
    const refused = await read(shop, 3);
    expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
    expect(refused.errors).toMatchObject([{ extensions: { code: 'RATE_LIMITED' } }]);
    const write = 'mutation { setPrices(input: { prices: [{ key: "p1", amount: "9" }] }) { replayed } }';
    expect((await shop.query(write)).status).toBe(429);
    for (let round = 0; round < 20; round++) expect(await shop.priceOf('p1')).toBe('1.00');
    expect((await shop.query('{ productsByKey(keys: ["p1", "p2"]) { name } }')).status).toBe(200);
  });

  test('a request of which a mutation was applied is never answered 429', async () => {
    const running = { monotonic: () => performance.now(), wall: () => Date.now() };
    const shop = await createShop({ products, clock: running, settings: { rateLimitClient: 1 } });
    const prices = products.map(({ key }) => ({ key, amount: '9' }));
    const { status, data, errors } = await shop.query(
      'mutation($input: SetPricesInput!) { a: setPrices(input: $input) { replayed } b: setPrices(input: $input) { replayed } }',
      { input: { prices } },
    );
    expect([status, data]).toEqual([200, { a: { replayed: false }, b: null }]);
    expect(errors).toMatchObject([{ path: ['b'], extensions: { code: 'RATE_LIMITED' } }]);
  });

  test('forwarded-for counts only from a named proxy, and only as far as proxies vouch', async () => {
    const direct = await createShop({ products, clock, settings: { rateLimitClient: 1 } });
    const proxied = await direct.addGateway({ trustedProxies: '127.0.0.1' });
    const reads = [
      [1, '192.0.2.1'],
      [2, '192.0.2.2'],
      [3, '192.0.2.3, 192.0.2.2'],
    ];
    expect(await statuses(direct, reads)).toEqual([200, 429, 429]);
    expect(await statuses(proxied, reads)).toEqual([200, 200, 429]);
  });

  test('[tenants-apart] what a tenant spends on one instance counts on another, for it alone', async () => {
    const shop = await createShop({ products, clock, withRedis: true, settings: { rateLimitTenant: 10 } });
    await shop.addTenant('other', 'USD', products);
    const second = await shop.addGateway();
    shop.parts.rateLimits.charge('acme', '192.0.2.1', 100);
    await until('the sharing', () => shop.redis.command('ZSCORE', 'shelfgate:rate-limits', 'acme'));
    expect((await read(second, 1)).status).toBe(200);
    await second.parts.rateLimits.share();
    await second.parts.redis.rateCounters.add([]);
    expect((await read(second, 2)).status).toBe(429);
    expect((await read({ query: await second.as('other') }, 2)).status).toBe(200);
  });
});

describe.skipIf(!hasServers)('the queue before Postgres', () => {
  test('sheds a flooding tenant with 503, but not its warm reads, its polls or another tenant', async () => {
    const shop = await createShop({ products });
    await shop.addTenant('other', 'USD', products);
    await shop.query('{ productsByKey(keys: ["p1", "p2"]) { key } }');
    const release = occupy(shop, 'acme', 'lookup', 600);

    const shed = await shop.query(priceQuery, { key: 'p3' });
    expect([shed.status, shed.headers.get('retry-after')]).toEqual([503, '1']);
    expect(shed.errors).toMatchObject([{ extensions: { code: 'OVERLOADED' } }]);
    await shop.parts.lease.catchUp();
    expect(await shop.priceOf('p1')).toBe('1.00');
    const other = await shop.as('other');
    expect((await other(priceQuery, { key: 'p3' })).data).toEqual({ product: { price: { amount: '3.00' } } });
    release();
    await until('the queue to empty', () => shop.parts.database.queue.running === 0);
    expect(await shop.priceOf('p3')).toBe('3.00');
  });

  test('a free permit goes to a tenant that has waited for a turn, ahead of a longer line', async () => {
    const shop = await createShop({ products, settings: { databasePoolSize: 5 } });
    await shop.addTenant('other', 'USD', products);
    await shop.query('{ productsByKey(keys: ["p1"]) { key } }');
    const { queue } = shop.parts.database;
    await until('the queue to empty', () => queue.running === 0);
    const releases = [1, 2].map(() => occupy(shop, 'other', 'lookup', 1));
    occupy(shop, 'third', 'lookup', 3);
    occupy(shop, 'other', 'lookup', 100);
    const read = shop.priceOf('p2');
    await until('the read to wait', () => queue.waiting === 101);
    for (const release of releases) release();
    expect([await read, queue.shed]).toEqual(['2.00', 0]);
  });

  test('blocked writes of several tenants leave room for reads', async () => {
    const shop = await createShop({ products });
    for (const tenant of ['a', 'b', 'c']) occupy(shop, tenant, 'write', 10);
    expect(await shop.priceOf('p3')).toBe('3.00');
  });

  test('views, totalCount and facets give way first, are named, and come back', async () => {
    const shop = await createShop({ products });
    const page = '{ products(first: 1) { totalCount facets { lowest { amount } } nodes { key views } } }';
    await shop.query('{ products(first: 1) { nodes { key name } } }');
    const release = occupy(shop, 'acme', 'lookup', 8);
    const degraded = shop.query(page);
    await until('the optional fields to wait', () => shop.parts.database.queue.waiting >= 3);
    const essential = shop.priceOf('p20');
    const { status, data, errors, extensions } = await degraded;
    release();
    expect({ status, errors, extensions }).toEqual({
      status: 200,
      extensions: { degraded: ['facets', 'totalCount', 'views'] },
    });
    expect(data.products).toEqual({ totalCount: null, facets: null, nodes: [{ key: 'p1', views: null }] });
    expect(await essential).toBe('20.00');
    expect((await shop.query(page)).data.products).toEqual({
      totalCount: 30,
      facets: { lowest: { amount: '1.00' } },
      nodes: [{ key: 'p1', views: 0 }],
    });
  });
});
