import { groups } from '../features/groups.ts';
import { openScene, type Step } from '../features/scene.ts';
import { figure, median, ratio } from '../figures.ts';
import { onStage } from '../stage.ts';

/** Gives the median time of each step that has a title. */
async function timeSteps(bench, stage, name: string, size: number) {
  const scene = await openScene(bench, stage, name, size);
  const figures = new Map<Step, number>();
  for (const step of groups[name] as Step[]) {
    const timings = [];
    for (let sample = 0; sample < (step.samples ?? 1); sample++) {
      await step.run(scene, sample);
      timings.push(scene.lastMs);
    }
    if (step.title) figures.set(step, median(timings));
  }
  await scene.close();
  return figures;
}

export default async function* (bench) {
  const sizes = [2000, bench.options.quick ? 2000 : 20_000];
  const results = [];
  for (const name of bench.options.features ?? Object.keys(groups)) {
    try {
      const [small, large] = await onStage(bench, 'features', async (stage) => [
        await timeSteps(bench, stage, name, sizes[0]),
        await timeSteps(bench, stage, name, sizes[1]),
      ]);
      for (const [step, ms] of small) results.push({ ...step, small: ms, large: large.get(step) });
    } catch (error) {
      yield { title: `Features: ${name}`, error };
    }
  }
  const outgrown = results.filter(
    ({ grows, small, large }) => large > 25 && large > (grows ? 13 : 2) * small,
  );
  yield {
    title: 'Other features',
    columns: ['Feature', 'Job grows', ...sizes.map((size) => `${figure(size)} products, ms`), 'Growth'],
    rows: results.map(({ title, grows, small, large }) => [
      title,
      grows ? 'Yes' : 'No',
      figure(small),
      figure(large),
      ratio(large / small),
    ]),
    goals: [
      {
        goal: 'Past 25 ms, ten times the job takes at most 13 times as long, and the same job at most twice',
        result: outgrown.map(({ title }) => title).join('; ') || 'all do',
        met: outgrown.length === 0,
      },
    ],
  };
}
