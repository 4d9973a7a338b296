import { describe, expect, onTestFinished, test } from 'vitest';
import { RateLimits } from '../../src/guard/rate-limits.ts';
import { connectRedis, forThisTest, numbered } from '../redis/harness.ts';
import { hasServers, startRedis, until } from '../support/servers.ts';

function limitsOf(options) {
  const clock = { now: 0, monotonic: () => clock.now };
  const limits = new RateLimits({ perClient: 0, perTenant: 0, clock, ...options });
  onTestFinished(() => limits.close());
  /** How many of `tries` single points are admitted. */
  const admitted = (tries, tenant = 'acme', client = 'a') => {
    const before = limits.limited;
    for (let index = 0; index < tries; index++) {
      try {
        limits.charge(tenant, client, 1);
      } catch (error) {
        expect(error.code).toBe('RATE_LIMITED');
      }
    }
    return tries - (limits.limited - before);
  };
  return { limits, clock, admitted };
}

describe('rate limits', () => {
  test.each([1, 3, 7, 100])('a limit of %i admits that many at once, and again a second later', (limit) => {
    const { clock, admitted } = limitsOf({ perClient: limit });
    for (const now of [0, 1000, 60_000]) {
      clock.now = now;
      expect(admitted(200)).toBe(limit);
    }
  });

  test('zero is no limit', () => {
    expect(limitsOf({}).admitted(1000)).toBe(1000);
  });

  test('[tenants-apart] a refused client uses up neither its neighbours nor its tenant', () => {
    const { admitted } = limitsOf({ perClient: 10, perTenant: 25 });
    expect(['a', 'b', 'c', 'd'].map((client) => admitted(50, 'acme', client))).toEqual([10, 10, 5, 0]);
    expect(admitted(50, 'other', 'a')).toBe(10);
  });

  test('work larger than the limit is admitted, and the wait it causes is told exactly', () => {
    const { limits, clock, admitted } = limitsOf({ perClient: 10 });
    limits.charge('acme', 'a', 49);
    expect(() => limits.charge('acme', 'a', 1)).toThrow(expect.objectContaining({ retryAfterSeconds: 4 }));
    clock.now = 3999;
    expect(admitted(1)).toBe(0);
    clock.now = 4000;
    expect(admitted(5)).toBe(1);
  });

  test('ever-new clients take bounded room, here and in what is shared', async () => {
    const sent = [];
    const shared = { add: async (spendings) => void sent.push(...spendings) };
    const { limits } = limitsOf({ perClient: 10, perTenant: 1e6, shared });
    for (const client of numbered(200_000)) limits.charge('acme', client, 1);
    await limits.share();
    expect([limits.accounts, sent.length]).toEqual([20_000, 1000]);
    expect(sent.find(({ account }) => account === 'acme').ms).toBeCloseTo(200);
  });

  test('[redis-untrusted] an absurd shared debt holds a client back for ten seconds at most', async () => {
    const { limits, clock, admitted } = limitsOf({ perClient: 10, shared: { add: async () => [1e15] } });
    admitted(1);
    await limits.share();
    expect(admitted(1)).toBe(0);
    clock.now = 10_000;
    expect(admitted(20)).toBe(10);
  });

  test.skipIf(!hasServers)('instances share one expiring key, and go on alone when Redis dies', async () => {
    const server = await forThisTest(startRedis());
    const { rateCounters: shared } = await connectRedis({ redisUrl: server.url, redisPrefix: 'eu:' });
    const [one, two] = [limitsOf({ perClient: 10, shared }), limitsOf({ perClient: 10, shared })];
    await server.command('ZADD', 'eu:shelfgate:rate-limits', 1, 'long paid');
    one.limits.charge('acme', 'a', 90);
    await until('it to be shared unaided', () =>
      server.command('ZSCORE', 'eu:shelfgate:rate-limits', 'acme a'),
    );
    two.admitted(1);
    await two.limits.share();
    expect([two.admitted(5), two.admitted(5, 'acme', 'b')]).toEqual([0, 5]);
    expect(await server.command('ZSCORE', 'eu:shelfgate:rate-limits', 'long paid')).toBeNull();
    expect(await server.command('INFO', 'keyspace')).toContain('keys=1,expires=1');

    await server.kill();
    two.clock.now = 20_000;
    expect(two.admitted(4)).toBe(4);
    await two.limits.share();
    expect(two.admitted(20)).toBe(6);
  });
});
