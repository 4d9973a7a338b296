import { until } from '../../support/servers.ts';
import { quietSchemaChanges, schemaChanges, tableStorage } from './attached-table.ts';
import { instanceFaults } from './instance-faults.ts';
import { joinedFaults, joinedStorage } from './joined-tables.ts';
import { postgresOutages, quietPostgresFaults } from './postgres-faults.ts';
import { clusterFaults, sentinelFaults, standaloneFaults } from './redis-faults.ts';

const outage = ['UNAVAILABLE', 'degraded', 'sql'];

/** `tolerated` lists the ways in which a request may fail during a fault. A stale read never may. */
const faults = (injections, tolerated: string[] = []) =>
  Object.entries(injections).map(([name, inject]) => ({ name, inject, tolerated }));

/** Each set-up, with the faults that it goes through. */
export const scenarios = {
  redis: { rig: {}, faults: faults(standaloneFaults) },
  sentinel: { rig: { redisMode: 'sentinel' }, faults: faults(sentinelFaults) },
  cluster: { rig: { redisMode: 'cluster' }, faults: faults(clusterFaults) },
  postgres: { rig: {}, faults: [...faults(quietPostgresFaults), ...faults(postgresOutages, outage)] },
  pgbouncer: { rig: { pooled: true }, faults: faults(quietPostgresFaults) },
  'attached table': {
    rig: { storage: tableStorage },
    faults: [...faults(quietSchemaChanges), ...faults(schemaChanges, [...outage, 'FORBIDDEN'])],
  },
  'joined tables': { rig: { storage: joinedStorage }, faults: faults(joinedFaults) },
  processes: { rig: { processes: true }, faults: faults(instanceFaults, ['disconnected']) },
};

/** Warms the caches, injects one fault and waits for recovery. It gives what went wrong. */
export async function endure(rig, { inject, tolerated }) {
  const { checker } = rig;
  const { judge } = checker;
  const failedBefore = { ...judge.failures };
  await checker.sweep();
  await inject(rig);
  await checker.progress();
  await checker.sweep();
  // An instance that gave up caching for good would never be stale either.
  const { memory = 0, redis = 0 } = judge.tiers;
  await until('both tiers to answer again', () => judge.tiers.memory > memory && judge.tiers.redis > redis);
  const failures = Object.entries(judge.failures)
    .map(([code, count]) => ({ code, count: count - (failedBefore[code] ?? 0) }))
    .filter(({ code, count }) => count > 0 && !tolerated.includes(code));
  return { stale: judge.stale.splice(0), failures };
}
