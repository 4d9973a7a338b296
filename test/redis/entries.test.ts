import { randomBytes } from 'node:crypto';
import { deflateRawSync } from 'node:zlib';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { parseSettings } from '../../src/app/settings.ts';
import { diagnoseRedis } from '../../src/redis/diagnose.ts';
import { sizes } from '../../src/redis/encoding.ts';
import { freePort, hasServers, startRedis, until } from '../support/servers.ts';
import { commandsDuring, connectRedis, entriesFor, numbered, openRedis } from './harness.ts';

describe.skipIf(!hasServers)('entries in Redis', () => {
  let server;
  let redis;
  beforeAll(async () => {
    server = await startRedis();
  });
  afterAll(() => server.stop());
  beforeEach(async () => {
    await server.command('FLUSHALL');
    redis = await connectRedis({ redisUrl: server.url });
  });

  test('any JSON value comes back under any key, and a missing key is undefined', async () => {
    const values = [null, 0, false, '', 'z', ':base64:AA', 'دواء \ud800', [1, { a: null }], { value: 1 }];
    const keys = ['a b', '{x}', 'a::b', '*', 'a\r\nb', '../a', "';--", 'مفتاح', '$a'];
    await redis.entries.write(keys.map((key, index) => ({ key, value: values[index], ttlMs: 60_000 })));
    expect(await redis.entries.read([...keys, 'missing', '*'])).toEqual([...values, undefined, '']);
    expect((await server.command('KEYS', '*')).sort()).toEqual(keys.sort());
  });

  test('the prefix and the database number apply to both clients', async () => {
    const { entries } = await connectRedis({ redisUrl: `${server.url}/0`, redisPrefix: 'eu:' });
    await entries.write([{ key: 'tenant:a:product:v1:7', value: [1], ttlMs: 60_000 }]);
    await entries.claim(['lock'], 60_000);
    const other = await connectRedis({ redisUrl: `${server.url}/3` });
    await other.entries.write(entriesFor(['entry']));
    await other.entries.claim(['lock'], 60_000);
    expect((await server.command('KEYS', '*')).sort()).toEqual(['eu:lock', 'eu:tenant:a:product:v1:7']);
    expect(await server.command('GET', 'eu:tenant:a:product:v1:7')).toBe('[1]');
    expect(await server.command('INFO', 'keyspace')).toContain('db3:keys=2,expires=2');
  });

  test('a batch is one MGET, one script, one transaction or one UNLINK', async () => {
    const keys = numbered(100);
    const cost = (work) => commandsDuring(server, work);
    expect(await cost(() => redis.entries.read(keys))).toEqual({ mget: 1 });
    expect(await cost(() => redis.entries.claim(keys, 60_000))).toEqual({ eval: 1, set: 100 });
    expect(await cost(() => redis.entries.write(entriesFor(keys)))).toEqual({ multi: 1, set: 100, exec: 1 });
    expect(await cost(() => redis.entries.write(entriesFor(['one'])))).toEqual({ set: 1 });
    expect(await cost(() => redis.entries.remove(keys))).toEqual({ unlink: 1 });
    expect(await cost(() => redis.entries.read([]))).toEqual({});
    expect(redis.inspect()).toMatchObject({ calls: 5, errors: 0 });
  });

  test('no lifetime makes an entry last for ever', async () => {
    const lifetimes = [0, -5, 0.3, Number.NaN, 1.5];
    const stored = await redis.entries.write(
      lifetimes.map((ttlMs) => ({ key: `${ttlMs}`, value: 1, ttlMs })),
    );
    expect(stored).toEqual(lifetimes.map(() => true));
    await until('all to expire', async () => (await server.command('DBSIZE')) === 0);
  });

  test('a lock is held until it is removed or expires, even after the scripts are flushed', async () => {
    expect(await redis.entries.claim(['a', 'b'], 60_000)).toEqual([true, true]);
    await server.command('SCRIPT', 'FLUSH');
    await redis.entries.remove(['a']);
    expect(await redis.entries.claim(['a', 'b', 'c'], 5)).toEqual([true, false, true]);
    await until('the lock to expire', async () => (await redis.entries.claim(['c'], 5))[0]);
  });

  test('[redis-untrusted] what does not decode is a miss that spoils nothing else', async () => {
    const packed = (text) => `z${deflateRawSync(text).toString('base64')}`;
    const junk = [
      '',
      '{"cut',
      'z!!',
      packed('not JSON'),
      packed(`"${'a'.repeat(sizes.plain)}"`),
      Buffer.of(255),
    ];
    const keys = numbered(junk.length);
    await server.command('MSET', ...keys.flatMap((key, index) => [key, junk[index]]), 'good', packed('7'));
    await server.command('HSET', 'hash', 'a', 'b');
    const values = await redis.entries.read([...keys, 'hash', 'good']);
    expect(values).toEqual([...keys.map(() => undefined), undefined, 7]);
    expect(redis.inspect().errors).toBe(0);
  });

  test('large values are stored smaller, oversized ones are kept out, and the biggest are known', async () => {
    const values = {
      small: 'a',
      noise: randomBytes(1_000_000).toString('base64'),
      large: 'وصف طويل, '.repeat(70_000),
      huge: 'a'.repeat(sizes.plain),
    };
    const batch = Object.entries(values).map(([key, value]) => ({ key, value, ttlMs: 60_000 }));
    expect(await redis.entries.write(batch)).toEqual([true, false, true, false]);
    expect(await redis.entries.read(Object.keys(values))).toEqual(['a', undefined, values.large, undefined]);
    const bytes = await server.command('STRLEN', 'large');
    expect(bytes).toBeLessThan(20_000);
    await redis.entries.write(entriesFor(numbered(50)));
    const { oversized, biggestKeys } = redis.inspect();
    expect([oversized, biggestKeys.length, biggestKeys[0]]).toEqual([2, 10, { key: 'large', bytes }]);
  });

  test('the diagnosis gives the facts, and only keys under the prefix', async () => {
    await server.command('SET', 'a*:tenant:t:product:v1:big', 'x'.repeat(50_000));
    await server.command('SET', 'a*:tenant:t:product:v1:small', 'x');
    await server.command('MSET', 'ab:tenant:t:product:v1:other', 'x', 'a*:session', 'x');
    const [facts] = await diagnoseRedis(parseSettings({ redisUrl: server.url, redisPrefix: 'a*:' }));
    expect(facts).toMatchObject({
      address: `127.0.0.1:${server.port}`,
      isReachable: true,
      version: expect.stringMatching(/^\d+\.\d+\.\d+$/),
      role: 'master',
      maxBytes: 0,
      evictionPolicy: 'noeviction',
      scannedKeys: 2,
      isScanComplete: true,
      biggestKeys: [{ key: 'a*:tenant:t:product:v1:big' }, { key: 'a*:tenant:t:product:v1:small' }],
    });
    expect(facts.biggestKeys[0].bytes).toBeGreaterThan(50_000);
  });

  test('the diagnosis stops scanning a large database, and says why a server is out of reach', async () => {
    await server.command('EVAL', "for i = 1, 30000 do redis.call('set', 'other' .. i, 1) end", 0);
    const [large] = await diagnoseRedis(parseSettings({ redisUrl: server.url }));
    expect(large).toMatchObject({ isReachable: true, isScanComplete: false });
    const [away] = await diagnoseRedis(parseSettings({ redisUrl: `redis://127.0.0.1:${await freePort()}` }));
    expect(away).toMatchObject({ isReachable: false, problem: expect.stringContaining('ECONNREFUSED') });
  });
});

test.each([
  [{ redisUrl: 'redis://' }, 'must name a host'],
  [{ redisUrl: 'redis://127.0.0.1:1/one' }, 'database number'],
  [{ redisUrl: 'redis://:100%@127.0.0.1:1' }, '%25'],
  [{ redisUrl: 'redis://127.0.0.1:1/2', redisMode: 'cluster' }, 'database 0'],
  [{ redisNodes: '127.0.0.1:2' }, 'REDIS_MODE'],
  [{ redisNodes: 'redis://127.0.0.1:2', redisMode: 'cluster' }, 'host:port'],
  [{ redisCaFile: 'ca.pem' }, 'rediss://'],
  [{ redisUrl: 'rediss://127.0.0.1:1', redisCaFile: 'missing.pem' }, 'REDIS_CA_FILE cannot be read'],
])('the bad setting %j is refused in one sentence', (settings, words) => {
  expect(() => openRedis({ redisUrl: 'redis://127.0.0.1:1', ...settings })).toThrow(words);
});
