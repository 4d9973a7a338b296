import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parseSettings } from '../../src/app/settings.ts';
import { diagnoseRedis } from '../../src/redis/diagnose.ts';
import { hasServers, startCluster, until } from '../support/servers.ts';
import { connected, connectRedis, entriesFor, numbered, openRedis } from './harness.ts';

describe.skipIf(!hasServers)('[redis-untrusted] Redis Cluster', () => {
  const keys = [...numbered(200), ...numbered(5, '{one-slot}'), 'مفتاح 🙂'];
  let cluster;
  beforeAll(async () => {
    cluster = await startCluster();
  });
  afterAll(() => cluster.stop());

  async function filled(settings = {}) {
    const redis = await connectRedis({ ...cluster.settings, ...settings });
    await until(
      'all to be stored',
      async () => !(await redis.entries.write(entriesFor(keys))).includes(false),
    );
    return redis;
  }

  async function ownerOf(key) {
    return cluster.ownerOf(await cluster.slotOf(key));
  }

  test('a batch costs one round trip for each node', async () => {
    const redis = await filled({ redisNodes: [] });
    const locks = keys.map((key) => `lock:${key}`);
    expect(await redis.entries.read([...keys, 'missing'])).toEqual([...keys, undefined]);
    expect(await redis.entries.claim(locks, 60_000)).not.toContain(false);
    expect(await redis.entries.claim(locks, 60_000)).not.toContain(true);
    await redis.entries.remove(keys);
    expect(await redis.entries.read(keys)).toEqual(keys.map(() => undefined));
    expect(redis.inspect()).toMatchObject({ calls: 6 * 3, errors: 0 });
    expect(await diagnoseRedis(parseSettings(cluster.settings))).toMatchObject(
      cluster.nodes.map(() => ({ isReachable: true, isClustered: true })),
    );
  });

  test('the very call that meets a moved slot follows it', async () => {
    const clients = await Promise.all([filled(), filled(), filled()]);
    const [reader, writer, claimer] = clients.map((redis) => redis.entries);
    await claimer.claim(['{one-slot}lock'], 60_000);
    const from = await ownerOf('{one-slot}');
    const to = cluster.nodes.find((node) => node !== from);
    await cluster.moveSlot(await cluster.slotOf('{one-slot}'), to);
    expect(await reader.read(keys)).toEqual(keys);
    expect(await writer.write(entriesFor(keys))).not.toContain(false);
    expect(await claimer.claim(['{one-slot}lock'], 60_000)).toEqual([false]);
    const { calls } = clients[0].inspect();
    await reader.read(keys);
    expect(clients[0].inspect().calls).toBe(calls + 3);
  });

  test('a slot that is half moved costs only its own keys', async () => {
    const redis = await filled();
    const slot = await cluster.slotOf('{one-slot}');
    const from = await ownerOf('{one-slot}');
    await from.command('CLUSTER', 'SETSLOT', slot, 'MIGRATING', cluster.nodes.find((n) => n !== from).id);
    const values = await redis.entries.read(['{one-slot}missing', ...numbered(200)]);
    await from.command('CLUSTER', 'SETSLOT', slot, 'STABLE');
    expect(values).toEqual([undefined, ...numbered(200)]);
  });

  test('with one shard frozen the others still hit, and it rejoins unaided', async () => {
    const redis = await filled({ redisTimeoutMs: 500 });
    const [lost] = cluster.nodes;
    const itsKeys = new Set(await lost.command('KEYS', '*'));
    const expected = keys.map((key) => (itsKeys.has(key) ? undefined : key));
    expect(expected).toContain(undefined);
    lost.freeze();
    expect(await redis.entries.read(keys)).toEqual(expected);
    const { calls } = redis.inspect();
    expect(await redis.entries.read(keys)).toEqual(expected);
    expect(redis.inspect().calls).toBe(calls + 2);
    lost.thaw();
    await connected(redis);
    await until('every key to hit', async () => !(await redis.entries.read(keys)).includes(undefined));
  });

  test('a slot is followed to a node that has only just restarted', async () => {
    const redis = await filled();
    const from = await ownerOf('{one-slot}');
    const to = cluster.nodes.find((node) => node !== from);
    await to.restart();
    await cluster.moveSlot(await cluster.slotOf('{one-slot}'), to);
    await until('a hit', async () => (await redis.entries.read(['{one-slot}0']))[0] === '{one-slot}0');
  });

  test('an instance can start while the node in its URL is dead', async () => {
    await filled();
    const alive = await cluster.nodes[1].command('KEYS', 'key-*');
    await cluster.nodes[0].kill();
    const { entries } = openRedis(cluster.settings);
    await until('the other shards to hit', async () => !(await entries.read(alive)).includes(undefined));
  });
});
