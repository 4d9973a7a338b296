import { figure, medianOf } from '../figures.ts';
import { lineUp } from '../race.ts';
import { situations } from '../report.ts';
import { onStage } from '../stage.ts';
import { workloads } from '../workloads.ts';

async function measure(bench, stage, workload) {
  const { rounds, seconds } = bench.options;
  const [server] = await lineUp(bench, stage, workload, ['shelfgate']);
  const outcomes = [];
  for (let round = 0; round < rounds; round++) {
    const normal = (await server.play(seconds)).rate;
    stage.redis.freeze();
    const frozen = (await server.play(seconds)).rate;
    await server.check();
    stage.redis.thaw();
    await server.settle(1000);
    outcomes.push({ normal, frozen });
  }
  return {
    title: workload.title,
    normal: medianOf(outcomes, 'normal'),
    frozen: medianOf(outcomes, 'frozen'),
  };
}

export default async function* (bench) {
  const results = [];
  for (const name of ['product', 'cart']) {
    results.push(await onStage(bench, `frozen-${name}`, (stage) => measure(bench, stage, workloads[name])));
  }
  yield {
    title: 'Redis frozen',
    columns: ['Workload', 'Requests/s', 'With Redis frozen'],
    rows: results.map(({ title, normal, frozen }) => [title, figure(normal), figure(frozen)]),
    summary: situations(
      ...results.map(({ title, normal, frozen }) => [
        `${title}, with Redis frozen`,
        `${figure(frozen)} a second`,
        `${figure(normal)} with Redis well`,
      ]),
    ),
    goals: results.map(({ title, normal, frozen }) => ({
      goal: `${title}: at least 90% of the normal rate`,
      result: `${figure((100 * frozen) / normal)}%`,
      met: frozen >= 0.9 * normal,
    })),
  };
}
