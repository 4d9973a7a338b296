import { setTimeout as sleep } from 'node:timers/promises';

/** Repeats `check` until it gives something truthy, and returns that. A throw counts as not yet. */
export async function until(what: string, check: () => unknown, patienceMs = 30_000) {
  const deadline = performance.now() + patienceMs;
  let cause: unknown;
  while (performance.now() < deadline) {
    try {
      const result = await check();
      if (result) return result;
    } catch (error) {
      cause = error;
    }
    await sleep(20);
  }
  throw new Error(`Gave up waiting for ${what}.`, { cause });
}
