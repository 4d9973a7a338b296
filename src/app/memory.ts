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
