import { describe, expect, test } from 'vitest';
import { parseSettings } from '../../src/app/settings.ts';
import { diagnoseRedis } from '../../src/redis/diagnose.ts';
import { hasServers, startSentinel, until } from '../support/servers.ts';
import { connectRedis, entriesFor, forThisTest } from './harness.ts';

describe.skipIf(!hasServers)('[redis-untrusted] Redis Sentinel', () => {
  test('a paused primary costs one deadline, and both clients follow its successor', async () => {
    const { settings, primary, replica, sentinels } = await forThisTest(startSentinel());
    const redis = await connectRedis({ ...settings, redisTimeoutMs: 500 });
    await until('a write', async () => (await redis.entries.write(entriesFor(['before'])))[0]);
    await until('the replica to have it', () => replica.command('EXISTS', 'before'));
    expect(await diagnoseRedis(parseSettings({ ...settings, redisSentinelName: 'other' }))).toMatchObject([
      { isReachable: false, problem: expect.stringContaining('knows no primary "other"') },
    ]);

    primary.freeze();
    expect(await redis.entries.read(['before'])).toEqual([undefined]);
    expect(redis.inspect().isConnected).toBe(false);
    await until('a hit', async () => (await redis.entries.read(['before']))[0] === 'before');
    await until('a write', async () => (await redis.entries.write(entriesFor(['after'])))[0]);
    await redis.entries.claim(['lock'], 60_000);
    expect(await replica.command('EXISTS', 'after', 'lock')).toBe(2);

    await sentinels[0].kill();
    const later = await connectRedis(settings);
    await until('a new instance to hit', async () => (await later.entries.read(['after']))[0] === 'after');
  });
});
