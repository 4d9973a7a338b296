import { expect, test } from 'vitest';
import { defaultCacheMb } from '../../src/app/memory.ts';

test.for([
  ['a large machine', 1, 24_000, 4288, 512],
  ['a container', 1, 600, 4288, 100],
  ['a container with workers', 4, 2400, 4288, 100],
  ['a capped heap', 1, 24_000, 450, 90],
  ['too many workers', 256, 512, 300, 8],
])('the memory tier is sized for %s', ([, workers, memoryMb, heapMb, expected]) => {
  expect(defaultCacheMb(workers, { memoryBytes: memoryMb * 2 ** 20, heapBytes: heapMb * 2 ** 20 })).toBe(
    expected,
  );
});
