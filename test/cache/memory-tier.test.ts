import { expect, onTestFinished, test, vi } from 'vitest';
import { MemoryTier } from '../../src/cache/memory-tier.ts';

function fullTier() {
  const tier = new MemoryTier(100, () => 1);
  for (let key = 0; key < 100; key++) tier.offer(`${key}`, { key });
  return tier;
}

test('a full tier seldom takes a new key that is offered, and always a new value for a key that it has', () => {
  const tier = fullTier();
  const random = vi.spyOn(Math, 'random').mockReturnValue(0.5);
  onTestFinished(() => random.mockRestore());
  tier.offer('new', { key: 'refused' });
  tier.offer('7', { key: 'replaced' });
  expect([tier.entries, tier.get('new'), tier.get('7')]).toEqual([100, undefined, { key: 'replaced' }]);
  random.mockReturnValue(0);
  tier.offer('new', { key: 'taken' });
  expect([tier.entries, tier.get('new')]).toEqual([100, { key: 'taken' }]);
});

test.for([
  ['a delete', (tier) => tier.delete('7')],
  ['a clear', (tier) => tier.clear()],
  ['a tenth of the tier in new entries', (tier) => [...'abcdefghij'].map((key) => tier.set(key, {}))],
])('shortcuts do not outlive %s', ([, change]) => {
  const tier = fullTier();
  const owner = {};
  tier.shortcutsOf(owner).set('seven', tier.get('7'));
  expect(tier.shortcutsOf(owner).size).toBe(1);
  change(tier);
  expect(tier.shortcutsOf(owner).size).toBe(0);
});
