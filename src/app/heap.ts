import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

const checkEveryMs = 100;

/**
 * Keeps a command's process near the size of what it holds. On a large machine V8 would let garbage take
 * 200 MB of young heap, and three times what is alive in the old one.
 *
 * `--max-semi-space-size` counts only before Node starts, so growth is switched off while each half of the
 * young heap is at `youngMb`, and on again once V8 has shrunk it.
 */
export function keepHeapSmall(youngMb: number): void {
  setFlagsFromString('--heap-growing-percent=25');
  // A burst of fills would teach V8 to put every later copy straight into the old heap.
  setFlagsFromString('--no-allocation-site-pretenuring');
  // It would keep the code of plans that were evicted.
  setFlagsFromString('--no-compilation-cache');
  let mayGrow = true;
  setInterval(() => {
    const young = getHeapSpaceStatistics().find((space) => space.space_name === 'new_space');
    if (mayGrow === (young?.space_size ?? 0) < youngMb * 2 ** 20) return;
    mayGrow = !mayGrow;
    setFlagsFromString(`--semi-space-growth-factor=${mayGrow ? 2 : 1}`);
  }, checkEveryMs).unref();
}
