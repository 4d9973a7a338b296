import { startRedis } from '../support/servers.ts';
import { catalogs } from './catalogs.ts';
import { startContender } from './contenders.ts';
import { openPostgres } from './postgres.ts';
import { ask, type Request } from './requests.ts';

/** Runs `work` with a Postgres and an empty Redis of its own, and then stops them and all that it started. */
export async function onStage(bench, label: string, work, postgresOptions = {}) {
  const postgres = await openPostgres(bench.dataFolder, postgresOptions);
  const redis = await startRedis();
  const started = [];

  /** With `writes`, the server gets a copy of the catalog, which no other reads. */
  async function start(name: string, { catalog = 'small', writes = false, env = {} } = {}) {
    const databaseUrl = writes
      ? await postgres.copy(catalog, `copy_${name.replaceAll('-', '_')}`)
      : postgres.urlOf(catalog);
    const hasVariants = catalogs[catalog]?.variants > 0;
    const server = await startContender(name, {
      ...bench,
      label,
      env: {
        DATABASE_URL: databaseUrl, // A database of Redis each, so that no server reads another's entries.
        REDIS_URL: `${redis.url}/${started.length}`,
        HAS_VARIANTS: hasVariants,
        ...env,
      },
    });
    started.push(server);
    return { ...server, databaseUrl, hasVariants };
  }

  try {
    return await work({ postgres, redis, start });
  } finally {
    redis.thaw();
    await Promise.all(started.map((server) => server.stop()));
    await Promise.all([redis.stop(), postgres.stop()]);
  }
}

/** Sends each request once, two at a time. */
export async function prime({ origin }, requests: Request[] = []) {
  const waiting = requests.values();
  const send = async () => {
    for (const request of waiting) await ask(origin, request);
  };
  await Promise.all([send(), send()]);
}

/** The items in an order that turns with each round, so that none always runs first. */
export const inTurn = <Item>(items: Item[], round: number) =>
  items.map((_, index) => items[(index + round) % items.length]);
