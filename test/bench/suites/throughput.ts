import { contenders } from '../contenders.ts';
import { figure, ratio } from '../figures.ts';
import { fastestPackaged, lineUp, race } from '../race.ts';
import { onStage } from '../stage.ts';
import { mainWorkloads, workloads } from '../workloads.ts';

/** How many times a peer's rate Shelfgate is to reach. */
function targetsOf(workload: string) {
  if (mainWorkloads.includes(workload)) return { packaged: 2, lru: 1.5 };
  const others = {
    aliases: { lru: 1.5 },
    redis: { 'yoga-keyv': 2 },
    'redis-cart': { 'yoga-keyv': 2 },
    cold: { 'yoga-keyv': 1 },
  };
  return others[workload] ?? {};
}

function goalsOf(workload: string, results) {
  const named = (wanted: string) => results.find(({ name }) => name === wanted);
  return Object.entries(targetsOf(workload)).flatMap(([rival, target]) => {
    const peer = rival === 'packaged' ? fastestPackaged(results) : named(rival);
    if (!peer || !named('shelfgate')) return [];
    const { title } = contenders[peer.name];
    const reached = named('shelfgate').rate / peer.rate;
    const goal = `At least ${target}x ${rival === 'packaged' ? `the fastest packaged peer (${title})` : title}`;
    return { goal, result: ratio(reached), met: reached >= target };
  });
}

function sectionOf(workload: string, results) {
  const columns = [
    'Server',
    'Requests/s',
    'p50 ms',
    'p99 ms',
    'CPU µs',
    'RSS MB',
    'SQL/1,000',
    'Redis hits/1,000',
  ];
  if (results.some(({ stale }) => stale)) columns.push('Stale after mutation', 'Stale after SQL');
  const rows = results.map(
    ({ name, rate, p50, p99, cpuMicroseconds, residentMb, statements, redisHits, stale }) => [
      contenders[name].title,
      ...[rate, p50, p99, cpuMicroseconds, residentMb, statements, redisHits].map(figure),
      ...(stale ? [stale.afterMutation, stale.afterSql].map((count) => `${count} of ${stale.probes}`) : []),
    ],
  );
  return { id: workload, title: workloads[workload].title, columns, rows, goals: goalsOf(workload, results) };
}

export default async function* (bench) {
  for (const name of bench.options.workloads ?? Object.keys(workloads)) {
    const workload = workloads[name];
    const usual = workload.peers ? ['shelfgate', ...workload.peers] : Object.keys(contenders);
    const names = usual.filter((server) => bench.options.servers?.includes(server) ?? true);
    if (names.length === 0) continue;
    if (workload.isCold) await bench.load('large');
    console.error(workload.title);
    const results = await onStage(bench, name, async (stage) =>
      race(bench, stage, workload, await lineUp(bench, stage, workload, names)),
    );
    yield { ...sectionOf(name, results), isPartial: names.length < usual.length };
  }
}
