import { hash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { PersistedQueries } from '../../src/http/persisted-queries.ts';
import { Quotas, quotaBytes } from '../../src/redis/quotas.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';
import { times } from './raw.ts';

const stillClock = { wall: Date.now, monotonic: () => 0 };
const slugsQuery = (round, count) =>
  `{ ${times(count, (n) => `s${n}: product(slug: "${round}-${n}") { key }`).join(' ')} }`;
const persisting = (query) => ({
  extensions: { persistedQuery: { version: 1, sha256Hash: hash('sha256', query) } },
});

test("[neighbours] a tenant's quota is its own, and comes back as its entries expire", () => {
  const quotas = new Quotas();
  const fitting = (tenantId, now) =>
    times(20, () => quotas.admit(tenantId, { key: 'k', ttlMs: 30_000 }, quotaBytes / 10, now)).filter(Boolean)
      .length;
  expect([fitting('a', 0), fitting('b', 0), fitting('a', 29_999), fitting('a', 30_000)]).toEqual([
    9, 9, 0, 9,
  ]);
});

test("however many long queries are persisted, a tenant's slots hold 8 MB of them", async () => {
  const stored = new Map();
  const shared = {
    write: async ([{ key, value }]) => stored.set(key, value),
    read: async (keys) => keys.map((key) => stored.get(key)),
  };
  const session = { tenant: { id: 'acme' }, reads: { charge() {} } };
  const queries = times(3000, (n) => `{ a${n}: __typename } #`.padEnd(3000, 'x'));
  const persisted = new PersistedQueries(shared);
  for (const query of queries) await persisted.register(session, hash('sha256', query), query);
  expect(stored.size).toBe(256);
  expect(await new PersistedQueries(shared).find(session, hash('sha256', queries[2999]))).toBe(queries[2999]);
});

describe.skipIf(!hasServers)('what a read token puts in Redis', () => {
  test('unknown slugs cost points each', async () => {
    const { query } = await createShop({ clock: stillClock, settings: { rateLimitClient: 3000 } });
    const statuses = [];
    for (const round of [1, 2, 3]) statuses.push((await query(slugsQuery(round, 500))).status);
    expect(statuses).toEqual([200, 200, 429]);
  });

  test('persisted queries cost points by their size', async () => {
    const { query } = await createShop({ clock: stillClock, settings: { rateLimitClient: 900 } });
    const statuses = [];
    for (const text of times(3, (n) => `{ a${n}: __typename } #`.padEnd(32_000, 'x'))) {
      statuses.push((await query(text, undefined, persisting(text))).status);
    }
    expect(statuses).toEqual([200, 200, 429]);
  });

  test('past the quota, absences and lists stay out of Redis, and products still go in', async () => {
    const { query, redis, parts } = await createShop({ products: someProducts(1), withRedis: true });
    const filler = (length) => (n) => ({
      key: `${length}-${n}`,
      value: 'x'.repeat(length),
      ttlMs: 60_000,
      quotaOf: 'acme',
    });
    for (const [count, length] of [
      [1500, 4000],
      [1500, 4000],
      [1500, 4000],
      [50, 1],
    ]) {
      await parts.redis.entries.write(times(count, filler(length)));
    }
    const { data } = await query('{ product(slug: "none") { key } products { nodes { key } } }');
    expect(data).toEqual({ product: null, products: { nodes: [{ key: 'p1' }] } });
    expect(await redis.command('keys', 'tenant:*')).toEqual([expect.stringMatching(/:product:v\d+:p1$/)]);
  });
});
