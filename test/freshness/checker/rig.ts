import { withCommandClient } from '../../../src/postgres/command-client.ts';
import { changeLease } from '../../../src/postgres/lease.ts';
import { migrate } from '../../../src/postgres/migrate.ts';
import { secret, startGateway } from '../../support/gateway.ts';
import { spawnGateway } from '../../support/processes.ts';
import { startProxy } from '../../support/servers/proxy.ts';
import {
  startCluster,
  startPgBouncer,
  startPostgres,
  startRedis,
  startSentinel,
} from '../../support/servers.ts';
import { Checker } from './checker.ts';

const topologies = { standalone: startRedis, sentinel: startSentinel, cluster: startCluster };

async function startProcess(settings) {
  const variables = Object.entries({ ...settings, jwtSecret: secret }).map(([name, value]) => [
    name.replace(/[A-Z]/g, '_$&').toUpperCase(),
    value,
  ]);
  const gateway = await spawnGateway(Object.fromEntries(variables));
  return { ...gateway, close: gateway.kill };
}

/** Postgres, Redis and three instances, with the checker running on them. The instances are `roundTripMs` from Postgres. */
export async function startRig({
  seed = '1',
  redisMode = 'standalone',
  pooled = false,
  processes = false,
  storage = undefined,
  leaseMs = 25,
  roundTripMs = 0,
}) {
  const [postgres, redis] = await Promise.all([startPostgres(), topologies[redisMode]()]);
  await withCommandClient({ url: postgres.url, embedded: false }, async (client) => {
    await migrate(client);
    await changeLease(client, leaseMs);
  });
  const pooler = pooled ? await startPgBouncer(postgres.url) : undefined;
  const { url } = pooler ?? postgres;
  const link = roundTripMs ? await startProxy(Number(new URL(url).port), { roundTripMs }) : undefined;

  const startInstance = async (name: string) => ({
    name,
    ...(await (processes ? startProcess : startGateway)({
      databaseUrl: `${link?.through(url) ?? url}?application_name=${name}`,
      ...(redis.settings ?? { redisUrl: redis.url }),
      // The audit would evict a wrong copy before the checker could see it.
      auditRate: 0,
    })),
  });
  const instances = await Promise.all(['first', 'second', 'third'].map(startInstance));
  const checker = new Checker({ seed, instances, databaseUrl: postgres.url, leaseMs, storage });
  await checker.start();

  return {
    postgres,
    redis,
    instances,
    checker,
    /** Runs `work` while an instance gets no new requests, and so sends no polls. */
    async withIdle(instance, work) {
      checker.targets = instances.filter((other) => other !== instance);
      try {
        return await work();
      } finally {
        checker.targets = instances;
      }
    },
    /** Puts a new instance, which knows nothing, in the place of an old one. */
    async replace(instance) {
      await instance.close();
      Object.assign(instance, await startInstance(instance.name));
    },
    async stop() {
      await checker.stop();
      await Promise.all(instances.map((instance) => instance.close()));
      await Promise.all([link?.stop(), pooler?.stop(), postgres.stop(), redis.stop()]);
    },
  };
}
