import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { defaultCacheMb, youngHeapOption } from '../../src/app/memory.ts';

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

test.for([
  ['no cap', '', 4288, undefined],
  ['a cap', '--max-old-space-size=256', 448, '--max-semi-space-size=16'],
  [
    'the last of two caps',
    '--max-old-space-size=900 --max_old_space_size=512',
    704,
    '--max-semi-space-size=32',
  ],
  ['a young heap that was chosen', '--max-old-space-size=256 --max-semi-space-size=64', 448, undefined],
  ['a young heap that is small already', '--max-old-space-size=256', 280, undefined],
  ['a large cap', '--max-old-space-size=2048', 2240, undefined],
])('the young heap is sized for %s', ([, options, heapMb, expected]) => {
  expect(youngHeapOption(options, { memoryBytes: 2 ** 34, heapBytes: heapMb * 2 ** 20 })).toBe(expected);
});

test('a process whose old heap alone is capped goes on with a young heap to fit', () => {
  const program = `
    (await import('${new URL('../../src/app/memory.ts', import.meta.url)}')).restartWithFittingHeap();
    console.log(v8.getHeapStatistics().heap_size_limit / 2 ** 20, process.execArgv[1], process.argv.at(-1), process.ppid);`;
  const output = execFileSync(process.execPath, ['--input-type=module', '--eval', program, 'serve'], {
    env: { NODE_OPTIONS: '--max-old-space-size=64' },
  });
  expect(String(output)).toBe(`${64 + 3 * 4} --no-allocation-site-pretenuring serve ${process.pid}\n`);
});
