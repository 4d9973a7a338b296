import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { MemoryTier } from '../../src/cache/memory-tier.ts';

function fullTier() {
  const tier = new MemoryTier(100, () => 1);
  const shelf = tier.shelfOf('acme');
  for (let key = 0; key < 100; key++) tier.offer(shelf, `${key}`, { key });
  return { tier, shelf };
}

test('a full tier seldom takes a new key that is offered, and always a new value for a key that it has', () => {
  const { tier, shelf } = fullTier();
  const random = vi.spyOn(Math, 'random').mockReturnValue(0.5);
  onTestFinished(() => random.mockRestore());
  tier.offer(shelf, 'new', { key: 'refused' });
  tier.offer(shelf, '7', { key: 'replaced' });
  expect([tier.entries, tier.get(shelf, 'new')]).toEqual([100, undefined]);
  expect(tier.get(shelf, '7')).toEqual({ key: 'replaced' });
  random.mockReturnValue(0);
  tier.offer(shelf, 'new', { key: 'taken' });
  expect([tier.entries, tier.get(shelf, 'new')]).toEqual([100, { key: 'taken' }]);
});

test('a scan of cold keys on any shelf leaves the entries that were used', () => {
  const { tier, shelf } = fullTier();
  for (const key of ['3', '50', '99']) tier.get(shelf, key);
  for (let key = 0; key < 1000; key++) tier.set(tier.shelfOf('other'), `${key}`, {});
  expect([...shelf.keys()]).toEqual(['3', '50', '99']);
});

test('entries that were once hot give way to those that are now', () => {
  const { tier, shelf } = fullTier();
  for (let key = 0; key < 100; key++) tier.get(shelf, `${key}`);
  const hot = Array.from({ length: 70 }, (_, key) => `new ${key}`);
  for (const key of hot) {
    tier.set(shelf, key, {});
    tier.get(shelf, key);
  }
  for (let key = 0; key < 1000; key++) tier.set(shelf, `cold ${key}`, {});
  expect(hot.filter((key) => !shelf.has(key))).toEqual([]);
});

test('it gives the last entry that was set or none, and keeps within its bytes', () => {
  const step = fc.record({
    action: fc.constantFrom('set', 'set', 'set', 'get', 'get', 'delete'),
    owner: fc.constantFrom('acme', 'other'),
    key: fc.constantFrom(...'abcdefghijkl'),
    bytes: fc.integer({ min: 1, max: 250 }),
  });
  const property = fc.property(fc.array(step, { minLength: 100, maxLength: 300 }), (steps) => {
    const tier = new MemoryTier(1000, ({ bytes }) => bytes);
    const shelves = { acme: tier.shelfOf('acme'), other: tier.shelfOf('other') };
    const last = new Map();
    for (const { action, owner, key, bytes } of steps) {
      const entry = { bytes };
      const found = tier[action](shelves[owner], key, entry);
      if (action !== 'get') last.set(owner + key, action === 'set' ? entry : undefined);
      else if (found) expect(found).toBe(last.get(owner + key));
      const held = Object.values(shelves).flatMap((shelf) => [...shelf.values()]);
      expect(tier.entries).toBe(held.length);
      expect(held.reduce((sum, slot) => sum + slot.entry.bytes, 0)).toBeLessThanOrEqual(tier.bytes);
      expect(tier.bytes).toBeLessThanOrEqual(1000);
    }
    tier.clear();
    expect([tier.bytes, tier.entries, shelves.acme.size, shelves.other.size]).toEqual([0, 0, 0, 0]);
  });
  fc.assert(property, { seed: 1, numRuns: 30 });
});
