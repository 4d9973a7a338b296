import { totalmem } from 'node:os';
import { getHeapStatistics } from 'node:v8';

export interface Machine {
  /** What all workers together may use. */
  readonly memoryBytes: number;
  readonly heapBytes: number;
}

/** A container's limit is zero where there is none, or else a huge number. */
const thisMachine = (): Machine => ({
  memoryBytes: Math.min(totalmem(), process.constrainedMemory() || Infinity),
  heapBytes: getHeapStatistics().heap_size_limit,
});

/** The memory tier's size where none is set. The rest is for requests, and for garbage between collections. */
export function defaultCacheMb(workers: number, { memoryBytes, heapBytes } = thisMachine()): number {
  const megabytes = Math.min(memoryBytes / workers / 6, heapBytes / 5) / 2 ** 20;
  return Math.floor(Math.min(Math.max(megabytes, 8), 512));
}

/**
 * `--max-old-space-size` leaves the young heap at the size that Node chose for the whole machine, which may be
 * nearly as much again. This is the start-up option that brings it into proportion, if it needs one.
 */
export function youngHeapOption(nodeOptions: string, { heapBytes } = thisMachine()): string | undefined {
  const options = nodeOptions.replaceAll('_', '-');
  const cap = [...options.matchAll(/--max-old-space-size=(\d+)/g)].at(-1);
  const oldMb = Number(cap?.[1] ?? 0);
  if (oldMb === 0 || options.includes('--max-semi-space-size')) return undefined;
  // The heap's limit counts three semi-spaces.
  const [presentMb, wantedMb] = [(heapBytes / 2 ** 20 - oldMb) / 3, Math.ceil(oldMb / 16)];
  return presentMb > wantedMb ? `--max-semi-space-size=${wantedMb}` : undefined;
}

/**
 * While the young heap is still small, all that waits for Redis outlives a collection. V8 concludes that such
 * objects last, and from then on makes them in the old heap, where they keep every product that was read.
 */
const noPretenuring = '--no-allocation-site-pretenuring';

const givenOptions = () => [process.env.NODE_OPTIONS, ...process.execArgv].join(' ').replaceAll('_', '-');

/**
 * Starts Node again, as the same process, with those of these options that it was not given. Workers inherit
 * them. Windows and Node's permission model do not allow it, and a parent's message channel would not survive it.
 */
export function restartWith(...options: (string | undefined)[]): void {
  const { env, execArgv, execPath, argv } = process;
  if (process.send || process.permission || process.platform === 'win32') return;
  const lacking = options
    .filter((option) => option !== undefined)
    .filter((option) => !givenOptions().includes(option.replace(/=.*/, '')));
  if (lacking.length > 0)
    process.execve?.(execPath, [execPath, ...lacking, ...execArgv, ...argv.slice(1)], env);
}

export function restartWithFittingHeap(): void {
  restartWith(youngHeapOption(givenOptions()), noPretenuring);
}
