import { describe, expect, test } from 'vitest';
import { freePort, hasServers, startProxy, startRedis, until } from '../support/servers.ts';
import {
  connected,
  connectRedis,
  entriesFor,
  forThisTest,
  numbered,
  openRedis,
  recordingLog,
} from './harness.ts';

/** Every kind of call answers as if Redis were empty and kept nothing, without making a round trip. */
async function expectToBeSpared(redis) {
  const { calls } = redis.inspect();
  expect(await redis.entries.read(['a', 'b'])).toEqual([undefined, undefined]);
  expect(await redis.entries.claim(['lock'], 60_000)).toEqual([true]);
  expect(await redis.entries.write(entriesFor(['spared']))).toEqual([false]);
  expect(await redis.rateCounters.add([{ account: 'a', ms: 1 }])).toBeUndefined();
  expect(await redis.viewBacklog.add('id', 'text')).toBe(false);
  await redis.entries.remove(['a']);
  expect(redis.inspect()).toMatchObject({ calls, isConnected: false });
}

describe.skipIf(!hasServers)('[redis-untrusted] Redis in trouble', () => {
  test('frozen, it costs one deadline, and nothing is queued for when it thaws', async () => {
    const server = await forThisTest(startRedis());
    const log = recordingLog();
    const redis = await connectRedis({ redisUrl: server.url, redisTimeoutMs: 500 }, log);
    await server.command('SET', 'a', '1');
    server.freeze();
    const during = await Promise.all([redis.entries.read(['a']), redis.entries.claim(['first'], 1)]);
    expect(during).toEqual([[undefined], [true]]);
    await expectToBeSpared(redis);
    server.thaw();
    await connected(redis);
    expect(await redis.entries.read(['a', 'spared', 'lock'])).toEqual([1, undefined, undefined]);
    expect(log.lines.map((line) => line.message)).toEqual(['Redis is failing', 'Redis is back']);
  });

  test('killed under a call, it fails that call, and is used again after a restart', async () => {
    const server = await forThisTest(startRedis());
    const redis = await connectRedis({ redisUrl: server.url });
    server.freeze();
    const calls = Promise.all([redis.entries.write(entriesFor(['a', 'b'])), redis.entries.claim(['c'], 1)]);
    await server.kill();
    expect(await calls).toEqual([[false, false], [true]]);
    await expectToBeSpared(redis);
    await server.restart();
    await connected(redis);
    expect(await redis.entries.write(entriesFor(['a']))).toEqual([true]);
  });

  test('away at the start, it is used once it comes up', async () => {
    const port = await freePort();
    const redis = openRedis({ redisUrl: `redis://127.0.0.1:${port}` });
    await redis.ready();
    await expectToBeSpared(redis);
    await forThisTest(startRedis({ port }));
    await connected(redis);
    expect(await redis.entries.write(entriesFor(['a']))).toEqual([true]);
  });

  test('connections that silently lose their packets are replaced', async () => {
    const server = await forThisTest(startRedis());
    const proxy = await forThisTest(startProxy(server.port));
    const redis = await connectRedis({ redisUrl: proxy.through(server.url), redisTimeoutMs: 300 });
    await server.command('SET', 'a', '1');
    proxy.dropSilently();
    proxy.resume();
    expect(await redis.entries.read(['a'])).toEqual([undefined]);
    await until('a hit', async () => (await redis.entries.read(['a']))[0] === 1);
  });

  test('full, it refuses writes and still answers reads', async () => {
    const server = await forThisTest(startRedis());
    const log = recordingLog();
    const redis = await connectRedis({ redisUrl: server.url }, log);
    await redis.entries.write(entriesFor(['kept']));
    await server.command('CONFIG', 'SET', 'maxmemory', 1);
    for (const key of numbered(5)) {
      expect(await redis.entries.claim([key], 1000)).toEqual([true]);
      expect(await redis.entries.write(entriesFor([key]))).toEqual([false]);
      expect(await redis.entries.write(entriesFor([key, 'other']))).toEqual([false, false]);
      expect(await redis.entries.read(['kept'])).toEqual(['kept']);
    }
    expect(log.lines).toMatchObject([{ reply: expect.stringContaining('OOM') }]);
  });

  test('a stall of this process is not taken for a failure of Redis', async () => {
    const server = await forThisTest(startRedis());
    const redis = await connectRedis({ redisUrl: server.url, redisTimeoutMs: 600 });
    await server.command('SET', 'a', '1');
    const read = redis.entries.read(['a']);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 700);
    expect(await read).toEqual([1]);
  });

  test('closing leaves no connection, even while connecting or under a call', async () => {
    const server = await forThisTest(startRedis());
    await openRedis({ redisUrl: server.url }).close();
    const redis = await connectRedis({ redisUrl: server.url });
    const read = redis.entries.read(['a']);
    await redis.close();
    expect(await read).toEqual([undefined]);
    await until('all to leave', async () => /connected_clients:1\s/.test(await server.command('INFO')), 5000);
  });
});
