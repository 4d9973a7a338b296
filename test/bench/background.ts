import { setTimeout as sleep } from 'node:timers/promises';

/** Runs `work` while `step` is repeated `rate` times a second, or as often as it can be. Gives both outcomes. */
export async function beside(step: (index: number) => Promise<unknown>, rate: number, work) {
  const start = performance.now();
  let isDone = false;
  const repeat = async () => {
    let steps = 0;
    while (!isDone) {
      await step(steps++);
      const earlyMs = start + (1000 * steps) / rate - performance.now();
      if (earlyMs > 0) await sleep(earlyMs);
    }
    return (1000 * steps) / (performance.now() - start);
  };
  const working = work().finally(() => {
    isDone = true;
  });
  const [result, stepRate] = await Promise.all([working, repeat()]);
  return { result, stepRate };
}
