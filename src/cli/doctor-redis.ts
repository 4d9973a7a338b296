import { amount, duration, size } from '../admin/format.ts';
import { diagnoseRedis, type NodeFacts, type ReachedNode } from '../redis/diagnose.ts';
import type { RedisSettings } from '../redis/redis.ts';
import { type Finding, ok, problem, warning } from './doctor-finding.ts';

const oldestMajor = 7;
const bigKeyBytes = 256 * 1024;

function judgeMemory({ usedBytes, maxBytes, evictionPolicy }: ReachedNode): Finding {
  const policy = 'maxmemory-policy to allkeys-lru';
  if (maxBytes === 0) {
    return warning(`It uses ${size(usedBytes)} and has no memory limit.`, `Set maxmemory, and ${policy}.`);
  }
  const text = `It uses ${size(usedBytes)} of ${size(maxBytes)}, with the eviction policy ${evictionPolicy}`;
  if (evictionPolicy !== 'noeviction') return ok(`${text}.`);
  return (usedBytes > 0.9 * maxBytes ? problem : warning)(
    `${text}: when full it takes no new entries.`,
    `Set ${policy}.`,
  );
}

function judgeKeys({ biggestKeys, scannedKeys, isScanComplete, scanFailure }: ReachedNode): Finding[] {
  if (scanFailure) {
    return [
      warning(`Its keys could not be scanned: ${scanFailure}`, 'Allow this user SCAN and MEMORY USAGE.'),
    ];
  }
  const described = biggestKeys.map(({ key, bytes }) => ({
    isBig: bytes > bigKeyBytes,
    text: `${JSON.stringify(key)} takes ${size(bytes)}`,
  }));
  const big = described.filter(({ isBig }) => isBig);
  if (big.length > 0) {
    const fix = "Each read of it delays Redis's other clients. Shorten the text that it holds.";
    return big.map(({ text }) => warning(`A big key: ${text}.`, fix));
  }
  const scanned = `${isScanComplete ? '' : 'the first '}${amount(scannedKeys)} scanned`;
  return [ok(`No big key among ${scanned}${described[0] ? `: ${described[0].text}, the most` : ''}.`)];
}

export function* judgeNode(node: NodeFacts, settings: RedisSettings): Generator<Finding> {
  if (!node.isReachable) {
    return yield problem(
      `Cannot use Redis at ${node.address}: ${node.problem}`,
      /certificate/.test(node.problem)
        ? 'Name its authority in REDIS_CA_FILE, or set REDIS_TLS_VERIFY=false to accept any certificate.'
        : 'Check that it is running, REDIS_MODE, and the address, password and TLS in REDIS_URL.',
    );
  }
  const { address, version, role, isClustered, roundTripMs } = node;
  yield ok(`Connected to Redis ${version} at ${address}, with a round trip of ${duration(roundTripMs)}.`);
  if (Number.parseInt(version, 10) < oldestMajor) {
    yield problem(`Shelfgate needs Redis ${oldestMajor} or later.`, 'Upgrade Redis.');
  }
  if (role !== 'master') {
    yield problem(
      'It is a replica, which takes no writes.',
      'Point REDIS_URL at the primary, or use Sentinel.',
    );
  }
  if (node.denied.length > 0) {
    yield problem(
      `This user may not run ${node.denied.join(', ').toUpperCase()} on the gateway's keys.`,
      'Give it the rights of the ACL SETUSER line in docs/redis.md.',
    );
  }
  if (isClustered && settings.redisMode !== 'cluster') {
    yield problem('It is a node of a Cluster.', 'Set REDIS_MODE=cluster.');
  }
  if (roundTripMs > settings.redisTimeoutMs / 2) {
    yield warning(
      `That is over half of the ${settings.redisTimeoutMs} ms after which a call opens the breaker.`,
      'Run Redis closer to the gateway, or raise REDIS_TIMEOUT_MS.',
    );
  }
  yield judgeMemory(node);
  yield* judgeKeys(node);
}

export async function checkRedis(settings: RedisSettings): Promise<Finding[]> {
  if (!settings.redisUrl) return [ok('REDIS_URL is not set, so each process caches in its own memory only.')];
  return diagnoseRedis(settings).then(
    (nodes) => nodes.flatMap((node) => [...judgeNode(node, settings)]),
    (error: Error) => [problem(error.message, 'Correct that setting.')],
  );
}
