import { contenders } from '../contenders.ts';
import { figure, medianOf } from '../figures.ts';
import { atFixedRate } from '../fixed-rate.ts';
import { lineUp } from '../race.ts';
import { situations } from '../report.ts';
import { inTurn, onStage } from '../stage.ts';
import { times, workloads } from '../workloads.ts';

async function compare(bench, stage, workload) {
  const { rounds, seconds } = bench.options;
  const [shelfgate, ...peers] = await lineUp(bench, stage, workload, [
    'shelfgate',
    'mercurius-cache',
    'bentocache',
  ]);
  for (const peer of peers) peer.topRate = (await peer.play(seconds)).rate;
  const [fastest] = peers.sort((a, b) => b.topRate - a.topRate);
  const rate = fastest.topRate / 2;
  const measured = new Map([shelfgate, fastest].map((server) => [server, []]));
  // The first round warms the load generator up.
  for (let round = 0; round <= rounds; round++) {
    const requests = times(Math.ceil(rate * seconds), workload.next);
    for (const [server, outcomes] of inTurn([...measured], round)) {
      const outcome = await atFixedRate(server.origin, requests, rate, round === 0 ? 1 : seconds);
      if (round > 0) outcomes.push(outcome);
    }
  }
  const [ours, theirs] = [...measured.values()].map((outcomes) => ({
    p50: medianOf(outcomes, 'p50'),
    p99: medianOf(outcomes, 'p99'),
  }));
  return { title: workload.title, peer: contenders[fastest.name].title, rate, ours, theirs };
}

export default async function* (bench) {
  const results = [];
  const reads = ['product', 'cart', 'listing'];
  for (const name of reads.filter((read) => bench.options.workloads?.includes(read) ?? true)) {
    results.push(await onStage(bench, `latency-${name}`, (stage) => compare(bench, stage, workloads[name])));
  }
  yield {
    title: 'Latency at a fixed rate',
    columns: [
      'Workload',
      'Peer',
      'Requests/s',
      'Shelfgate p50 ms',
      'Peer p50 ms',
      'Shelfgate p99 ms',
      'Peer p99 ms',
    ],
    rows: results.map(({ title, peer, rate, ours, theirs }) => [
      title,
      peer,
      ...[rate, ours.p50, theirs.p50, ours.p99, theirs.p99].map(figure),
    ]),
    summary: situations(
      ...results.map(({ title, ours, theirs }) => [
        `${title}, at half the top rate of the fastest packaged peer`,
        `p50 ${figure(ours.p50)} ms, p99 ${figure(ours.p99)} ms`,
        `${figure(theirs.p50)} and ${figure(theirs.p99)} ms on that peer`,
      ]),
    ),
    goals: results.map(({ title, ours, theirs }) => ({
      goal: `${title}: p99 no worse than the peer's`,
      result: `${figure(ours.p99)} ms against ${figure(theirs.p99)} ms`,
      met: ours.p99 <= theirs.p99,
    })),
  };
}
