import { contenders } from '../contenders.ts';
import { figure, ratio } from '../figures.ts';
import { fastestPackaged, lineUp, race } from '../race.ts';
import { onStage } from '../stage.ts';
import { type Workload, workloads } from '../workloads.ts';

function goalsOf({ target, sufficientRate = Infinity }: Workload, ours, peer, baseline) {
  const goals = [];
  if (target && peer) {
    const otherwise = sufficientRate < Infinity ? `, or ${figure(sufficientRate)} a second` : '';
    goals.push({
      goal: `At least ${target}x the fastest packaged peer (${contenders[peer.name].title})${otherwise}`,
      result: `${ratio(ours.rate / peer.rate)}, ${figure(ours.rate)} a second`,
      met: ours.rate >= Math.min(target * peer.rate, sufficientRate),
    });
  }
  if (baseline) {
    const share = ours.rate / baseline.rate;
    goals.push({ goal: 'At least 0.9x the baseline', result: ratio(share), met: share >= 0.9 });
  }
  return goals;
}

function sectionOf(workload: Workload, results) {
  const columns = [
    'Server',
    'Rounds',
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
    ({ name, rounds, rate, p50, p99, cpuMicroseconds, residentMb, statements, redisHits, stale }) => [
      contenders[name].title,
      ...[rounds, rate, p50, p99, cpuMicroseconds, residentMb, statements, redisHits].map(figure),
      ...(stale ? [stale.afterMutation, stale.afterSql].map((count) => `${count} of ${stale.probes}`) : []),
    ],
  );
  const named = (wanted: string) => results.find(({ name }) => name === wanted);
  const [ours, peer, lru] = [named('shelfgate'), fastestPackaged(results), named('lru')];
  const { title } = workload;
  const summary = ours &&
    peer && [
      title,
      figure(ours.rate),
      figure(peer.rate),
      ratio(ours.rate / peer.rate),
      contenders[peer.name].title,
      lru ? figure(lru.rate) : '',
    ];
  return {
    title,
    columns,
    rows,
    goals: ours ? goalsOf(workload, ours, peer, named('baseline')) : [],
    summary: { table: 'throughput', rows: summary ? [summary] : [] },
  };
}

export default async function* (bench) {
  const { options } = bench;
  const isWanted = (server: string) =>
    server === 'baseline' ? options.baseline : (options.servers?.includes(server) ?? true);
  for (const name of options.workloads ?? Object.keys(workloads)) {
    const workload = workloads[name];
    const names = ['shelfgate', ...workload.peers].filter(isWanted);
    if (names.length === 0) continue;
    await bench.load(workload.catalog ?? 'small');
    if (names.includes('baseline')) await bench.load('baseline');
    console.error(workload.title);
    // One workload's failure does not cost the others their run.
    yield onStage(bench, name, async (stage) =>
      sectionOf(workload, await race(bench, stage, workload, await lineUp(bench, stage, workload, names))),
    ).catch((error) => ({ title: workload.title, error }));
  }
}
