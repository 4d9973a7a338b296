import { startRedis } from './redis.ts';
import { until } from './until.ts';

const name = 'mymaster';

/** A primary, a replica and three Sentinels, which take a primary for dead after a second of silence. */
export async function startSentinel({ password = '' } = {}) {
  const access = password ? [`requirepass ${password}`, `masterauth ${password}`] : [];
  const startNode = (...config: string[]) =>
    startRedis({ config: ['repl-diskless-sync-delay 0', ...access, ...config], client: { password } });
  const primary = await startNode();
  const replica = await startNode(`replicaof 127.0.0.1 ${primary.port}`);
  await until('the replica to follow', async () =>
    (await primary.command('INFO', 'replication')).includes('state=online'),
  );
  const config = [
    `sentinel monitor ${name} 127.0.0.1 ${primary.port} 2`,
    `sentinel down-after-milliseconds ${name} 1000`,
    `sentinel failover-timeout ${name} 3000`,
    ...(password ? [`sentinel auth-pass ${name} ${password}`] : []),
  ];
  const sentinels = await Promise.all([1, 2, 3].map(() => startRedis({ config, args: ['--sentinel'] })));
  for (const sentinel of sentinels) {
    await until('a quorum of Sentinels', () => sentinel.command('SENTINEL', 'CKQUORUM', name));
  }

  /** The node that every Sentinel names as the primary, if they agree. */
  async function currentPrimary() {
    const addresses = await Promise.all(
      sentinels.map((sentinel) => sentinel.command('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', name)),
    );
    return [primary, replica].find((node) => addresses.every(([, port]) => Number(port) === node.port));
  }

  const [first, ...others] = sentinels;
  return {
    settings: {
      redisUrl: `redis://${password && `:${password}@`}127.0.0.1:${first.port}`,
      redisMode: 'sentinel',
      redisNodes: others.map(({ port }) => `127.0.0.1:${port}`),
      redisSentinelName: name,
    },
    /** `primary` and `replica` name the nodes' first roles. */
    primary,
    replica,
    sentinels,
    currentPrimary,
    /** Promotes the other node, and returns it once every Sentinel knows. */
    async failover() {
      const old = await until('the Sentinels to agree', currentPrimary);
      await until('a failover to start', () => first.command('SENTINEL', 'FAILOVER', name));
      const next = old === primary ? replica : primary;
      await until('the failover to end', async () => (await currentPrimary()) === next);
      return next;
    },
    stop: () => Promise.all([...sentinels, primary, replica].map((server) => server.stop())),
  };
}
