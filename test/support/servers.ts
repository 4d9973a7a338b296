/** Private servers for tests and scripts, on free loopback ports. None outlives the process that started it. */
export { chromiumPath, hasServers, postgresBin } from './servers/binaries.ts';
export { createDatabase } from './servers/databases.ts';
export { startPgBouncer } from './servers/pgbouncer.ts';
export { freePort } from './servers/ports.ts';
export { connect, startPostgres } from './servers/postgres.ts';
export { startProxy } from './servers/proxy.ts';
export { startRedis } from './servers/redis.ts';
export { startCluster } from './servers/redis-cluster.ts';
export { startSentinel } from './servers/redis-sentinel.ts';
export { until } from './servers/until.ts';
