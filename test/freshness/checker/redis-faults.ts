import { until } from '../../support/servers.ts';

// No request may fail through any of these.

async function during(checker, begin, end) {
  await begin();
  try {
    await checker.progress();
    await checker.sweep();
  } finally {
    await end();
  }
}

export const standaloneFaults = {
  'Redis frozen': ({ checker, redis }) => during(checker, redis.freeze, redis.thaw),

  'Redis killed': ({ checker, redis }) => during(checker, redis.kill, redis.restart),

  'Redis flushed': async ({ checker, redis }) => {
    for (let times = 0; times < 5; times++) {
      await redis.command('FLUSHALL');
      await checker.progress({ reads: 40 });
    }
  },

  // It refuses every write and keeps every old entry.
  'Redis full': ({ checker, redis }) =>
    during(
      checker,
      () => redis.command('CONFIG', 'SET', 'maxmemory', 1, 'maxmemory-policy', 'noeviction'),
      () => redis.command('CONFIG', 'SET', 'maxmemory', 0),
    ),

  // A new instance, whose memory is empty, is the first to read what was restored.
  'Redis restored from an old dump': async (rig) => {
    const { checker, redis, instances } = rig;
    await redis.command('SAVE');
    await checker.progress();
    await rig.withIdle(instances[0], () =>
      checker.holding(async () => {
        await checker.sweep();
        await redis.restart();
        if ((await redis.command('DBSIZE')) === 0) throw new Error('Redis restored nothing.');
        await rig.replace(instances[0]);
        checker.targets = [instances[0]];
        await checker.sweep();
      }),
    );
  },
};

export const sentinelFaults = {
  'a Sentinel failover': ({ redis }) => redis.failover(),

  'a Sentinel primary killed': async ({ redis }) => {
    const old = await until('the Sentinels to agree', redis.currentPrimary);
    const next = old === redis.primary ? redis.replica : redis.primary;
    // After an earlier failover, the Sentinels would take ten seconds to demote it.
    await next.command('REPLICAOF', '127.0.0.1', old.port);
    await until('the replica to follow', async () =>
      (await next.command('INFO', 'replication')).includes('master_link_status:up'),
    );
    await old.kill();
    await until('a failover', async () => (await redis.currentPrimary()) === next);
    await old.restart();
  },
};

export const clusterFaults = {
  'a Cluster shard lost': ({ checker, redis }) => {
    const node = checker.random.pick(redis.nodes);
    return during(checker, node.kill, node.restart);
  },

  'Cluster slots moved': async ({ checker, redis }) => {
    for (const key of checker.shelves[0].keys) {
      const slot = await redis.slotOf(`tenant:north:product:v2:${key}`);
      const owner = await until('the cluster to be whole', () => redis.ownerOf(slot));
      await redis.moveSlot(slot, checker.random.pick(redis.nodes.filter((node) => node !== owner)));
    }
  },
};
