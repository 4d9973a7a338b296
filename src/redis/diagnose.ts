import { Access, type Endpoint, nameOf, type RedisSettings } from './access.ts';
import { BiggestKeys, type KeySize } from './biggest-keys.ts';
import { type Commands, withCommands } from './clients.ts';
import { Discovery } from './discovery.ts';
import { deniedCommands } from './rights.ts';

const scan = { maxSteps: 20, keysPerStep: 500, deadlineMs: 5000 };

export interface ReachedNode {
  readonly address: string;
  readonly isReachable: true;
  readonly version: string;
  readonly role: string;
  /** Whether the server itself runs in Cluster mode, whatever the settings say. */
  readonly isClustered: boolean;
  /** The best of three pings. */
  readonly roundTripMs: number;
  readonly usedBytes: number;
  /** Zero is no limit. */
  readonly maxBytes: number;
  readonly evictionPolicy: string;
  /** Commands that the gateway needs and this user may not run. */
  readonly denied: readonly string[];
  /** The biggest of the gateway's keys among those scanned, by the memory they take. */
  readonly biggestKeys: readonly KeySize[];
  readonly scannedKeys: number;
  /** False if the scan stopped at its bound, or failed. */
  readonly isScanComplete: boolean;
  readonly scanFailure?: string;
}

export interface UnreachedNode {
  readonly address: string;
  readonly isReachable: false;
  readonly problem: string;
}

export type NodeFacts = ReachedNode | UnreachedNode;

/**
 * Plain facts about each primary, or about the address in the URL if none can be found.
 * It changes nothing, and throws only for a bad setting.
 */
export async function diagnoseRedis(settings: RedisSettings): Promise<NodeFacts[]> {
  const access = new Access(settings);
  try {
    const shards = await new Discovery(access, settings).shards();
    const primaries = new Map(shards.map(({ primary }) => [nameOf(primary), primary]));
    return await Promise.all(
      [...primaries].map(([address, primary]) =>
        examine(access.server(primary), settings.redisPrefix).catch((error: Error) =>
          unreached(address, error),
        ),
      ),
    );
  } catch (error) {
    return [unreached(nameOf(access.seeds[0]), error as Error)];
  }
}

function unreached(address: string, error: NodeJS.ErrnoException): UnreachedNode {
  // Failing at each of a host's addresses gives an error with a code and no message.
  return { address, isReachable: false, problem: error.message || String(error.code) };
}

async function examine(endpoint: Endpoint, prefix: string): Promise<ReachedNode> {
  const { info, roundTripMs } = await withCommands(endpoint, async (commands) => {
    let roundTripMs = Infinity;
    for (let ping = 0; ping < 3; ping++) {
      const sentAt = performance.now();
      await commands.ping();
      roundTripMs = Math.min(roundTripMs, performance.now() - sentAt);
    }
    return { info: await commands.info(), roundTripMs };
  });
  const field = (name: string) => new RegExp(`^${name}:(.*)`, 'm').exec(info)?.[1] ?? '';
  const keys = await withCommands(endpoint, (commands) => scanKeys(commands, prefix), scan).catch(
    (error: Error) => ({
      biggestKeys: [],
      scannedKeys: 0,
      isScanComplete: false,
      scanFailure: error.message,
    }),
  );
  return {
    address: nameOf(endpoint),
    isReachable: true,
    version: field('redis_version'),
    role: field('role'),
    isClustered: field('cluster_enabled') === '1',
    roundTripMs,
    usedBytes: Number(field('used_memory')),
    maxBytes: Number(field('maxmemory')),
    evictionPolicy: field('maxmemory_policy'),
    denied: await withCommands(endpoint, (commands) => deniedCommands(commands, prefix)),
    ...keys,
  };
}

async function scanKeys(commands: Commands, prefix: string) {
  const pattern = `${prefix.replace(/[*?[\]\\]/g, '\\$&')}*`;
  const biggest = new BiggestKeys();
  let scannedKeys = 0;
  let cursor = '0';
  for (let step = 0; step < scan.maxSteps; step++) {
    const [next, found] = await commands.scan(cursor, 'MATCH', pattern, 'COUNT', scan.keysPerStep);
    const ours = found.filter((key) => /^(tenant|shelfgate):/.test(key.slice(prefix.length)));
    await Promise.all(ours.map(async (key) => biggest.note(key, (await commands.memory('USAGE', key)) ?? 0)));
    scannedKeys += ours.length;
    cursor = next;
    if (cursor === '0') break;
  }
  return { biggestKeys: biggest.list, scannedKeys, isScanComplete: cursor === '0' };
}
