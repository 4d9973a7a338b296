import { freePort } from './ports.ts';
import { startRedis } from './redis.ts';
import { until } from './until.ts';

const slotCount = 16_384;
const shardCount = 3;

async function startNode(index: number, password: string) {
  const busPort = await freePort();
  const node = await startRedis({
    config: [
      'cluster-enabled yes',
      `cluster-port ${busPort}`,
      'cluster-node-timeout 2000',
      'cluster-require-full-coverage no',
      ...(password ? [`requirepass ${password}`] : []),
    ],
    client: { password },
  });
  const firstSlot = (shard: number) => Math.floor((shard * slotCount) / shardCount);
  await node.command('CLUSTER', 'ADDSLOTSRANGE', firstSlot(index), firstSlot(index + 1) - 1);
  await node.command('CLUSTER', 'SET-CONFIG-EPOCH', index + 1);
  return Object.assign(node, { busPort, id: await node.command('CLUSTER', 'MYID') });
}

/** A node that has just started accepts connections, but answers CLUSTERDOWN for its first two seconds. */
async function untilWhole(nodes) {
  for (const node of nodes) {
    await until('the cluster to be whole', async () => {
      const info = await node.command('CLUSTER', 'INFO');
      return info.includes('cluster_state:ok') && info.includes(`cluster_slots_ok:${slotCount}`);
    });
  }
}

/** Three shards without replicas, each with a third of the slots. Two keep serving when one is lost. */
export async function startCluster({ password = '' } = {}) {
  const nodes = await Promise.all(
    Array.from({ length: shardCount }, (_, index) => startNode(index, password)),
  );
  for (const [index, node] of nodes.entries()) {
    for (const other of nodes.slice(index + 1)) {
      await node.command('CLUSTER', 'MEET', '127.0.0.1', other.port, other.busPort);
    }
  }
  await untilWhole(nodes);
  const [first, ...others] = nodes;

  async function ownerOf(slot: number) {
    const ranges = await first.command('CLUSTER', 'SLOTS');
    const [, , [, port]] = ranges.find(([from, to]) => from <= slot && slot <= to);
    return nodes.find((node) => node.port === port);
  }

  return {
    settings: {
      redisUrl: `redis://${password && `:${password}@`}127.0.0.1:${first.port}`,
      redisMode: 'cluster',
      redisNodes: others.map(({ port }) => `127.0.0.1:${port}`),
    },
    nodes,
    ownerOf,
    slotOf: (key: string) => first.command('CLUSTER', 'KEYSLOT', key),
    /** Moves a slot with its keys to a node, given as itself or by its index, the way redis-cli does. */
    async moveSlot(slot: number, to) {
      await untilWhole(nodes);
      const target = typeof to === 'number' ? nodes[to] : to;
      const source = await ownerOf(slot);
      if (source === target) return;
      await target.command('CLUSTER', 'SETSLOT', slot, 'IMPORTING', source.id);
      await source.command('CLUSTER', 'SETSLOT', slot, 'MIGRATING', target.id);
      const options = ['', 0, 5000, 'REPLACE', ...(password ? ['AUTH', password] : [])];
      for (;;) {
        const keys = await source.command('CLUSTER', 'GETKEYSINSLOT', slot, 1000);
        if (keys.length === 0) break;
        await source.command('MIGRATE', '127.0.0.1', target.port, ...options, 'KEYS', ...keys);
      }
      for (const node of new Set([target, source, ...nodes])) {
        await node.command('CLUSTER', 'SETSLOT', slot, 'NODE', target.id);
      }
    },
    stop: () => Promise.all(nodes.map((node) => node.stop())),
  };
}
