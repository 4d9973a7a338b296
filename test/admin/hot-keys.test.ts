import { expect, test } from 'vitest';
import { HotKeys } from '../../src/catalog/hot-keys.ts';
import { keyScope } from '../../src/domain/scopes.ts';
import { seeded } from '../freshness/checker/random.ts';

/** Reads `keyAt(index)` at an even pace for ten seconds. */
function afterReading(count, keyAt) {
  const { below } = seeded('hot keys');
  const hotKeys = new HotKeys(() => below(2 ** 32) / 2 ** 32);
  for (let index = 0; index < count; index++) {
    hotKeys.observe('acme', { scopes: [keyScope(keyAt(index))] }, (10_000 * index) / count);
  }
  return hotKeys;
}

test('under load, keys that are read in turn are each estimated within a fifth', () => {
  const hottest = afterReading(200_000, (index) => `p${index % 2}`).hottest(5, 10_000);
  expect(hottest.map(({ reads }) => Math.abs(reads / 94_000 - 1) < 0.2)).toEqual([true, true]);
});

test('a hot key stands out among more keys than are remembered', () => {
  const hotKeys = afterReading(50_000, (index) => (index % 50 === 7 ? 'hot' : `p${index}`));
  expect(hotKeys.hottest(1, 10_000)).toMatchObject([{ key: 'hot' }]);
  expect(hotKeys.hottest(Infinity, 10_000).length).toBeLessThanOrEqual(2000);
});

test('with no further request, a count halves each minute and then goes', () => {
  const hotKeys = afterReading(40, () => 'p1');
  const [now, inAMinute, later] = [10, 70, 600].map(
    (seconds) => hotKeys.hottest(1, 1000 * seconds)[0]?.reads,
  );
  expect(now).toBeCloseTo(37.5, 0);
  expect([inAMinute, later]).toEqual([now / 2, undefined]);
});
