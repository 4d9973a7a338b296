import { describe, expect, test, vi } from 'vitest';
import { numbered } from '../redis/harness.ts';
import { connect, hasServers } from '../support/servers.ts';
import { createShop, movableClock, oneLease } from '../support/shop.ts';
import { addProducts, filterBuilt, keysQuery, statementsDuring } from './harness.ts';

/** What the filter says of the products up to `size`, and of 100,000 keys that do not exist. */
async function examine({ parts }, size) {
  await parts.lease.catchUp();
  const mayExist = await parts.filters.testFor(parts.changeLog.tenant('acme'), 1);
  return {
    hidden: numbered(size + 1, 'p').filter((key) => key !== 'p0' && !mayExist(key)),
    falseRate: numbered(100_000, 'unknown-').filter(mayExist).length / 100_000,
  };
}

describe.skipIf(!hasServers)('the key filter', () => {
  test('lets about one unknown key in a thousand through, hides none, and grows with the catalog', async () => {
    const clock = movableClock();
    const shop = await createShop({ clock });
    const bytes = [];
    let size = 0;
    // The second size all but fills the first filter. The third is past it, and takes several pages to read.
    for (const next of [2000, 3480, 25_000]) {
      while (size < next) {
        const step = next > 10_000 ? next - size : Math.min(500, next - size);
        await addProducts(shop.sql, size + 1, size + step);
        size += step;
      }
      clock.advance(60_000);
      await filterBuilt(shop);
      const { hidden, falseRate } = await examine(shop, size);
      expect(hidden).toEqual([]);
      expect(falseRate).toBeLessThan(0.0015);
      bytes.push(shop.parts.filters.bytes);
    }
    expect(bytes[1]).toBe(bytes[0]);
    expect(bytes[2]).toBeGreaterThan(5 * bytes[0]);
    expect(bytes[2]).toBeLessThan(3 * size);
  });

  test('[plain-sql] hides no product that is inserted or renamed during or after its build', async () => {
    const shop = await createShop();
    await addProducts(shop.sql, 1, 12_000);
    const insert = (key) => `insert into shelfgate.products (tenant_id, key) values ('acme', '${key}')`;
    const late = await connect(shop.database.url);
    await late.sql(`begin; ${insert('a-late')}`);

    // After each statement of the build, a key is committed in the part that has already been read.
    const during = [];
    const { database, lease } = shop.parts;
    const run = database.run.bind(database);
    vi.spyOn(database, 'run').mockImplementation(async (tenant, priority, work) => {
      const result = await run(tenant, priority, work);
      if (priority !== 'background') return result;
      during.push(`a-during-${during.length}`);
      await shop.sql(insert(during.at(-1)));
      await lease.catchUp();
      return result;
    });
    await filterBuilt(shop);
    await late.sql('commit');
    await late.end();
    await shop.sql(`${insert('a-after')}; update shelfgate.products set key = 'a-renamed' where key = 'p1'`);
    await oneLease();

    expect(during.length).toBeGreaterThanOrEqual(3);
    const keys = [...during, 'a-late', 'a-after', 'a-renamed', 'p12000'];
    const filtered = shop.parts.caches.product.answered.filter;
    const { data } = await shop.query(keysQuery, { keys: [...keys, 'unknown'] });
    expect(data.productsByKey).toEqual([...keys.map((key) => ({ key })), null]);
    expect(shop.parts.caches.product.answered.filter).toBe(filtered + 1);
  });
});

test.skipIf(!hasServers)('a scan of cold keys, many times the memory tier, evicts no hot key', async () => {
  const shop = await createShop({ settings: { cacheMemoryMb: 0.5 } });
  await addProducts(shop.sql, 1, 5000);
  await oneLease();
  const all = numbered(5001, 'p').slice(1);
  const hot = all.splice(0, 50);
  for (const keys of [hot, hot.toReversed()]) await shop.query(keysQuery, { keys });
  while (all.length > 0) await shop.query(keysQuery, { keys: all.splice(0, 250) });

  const cost = async (keys) => (await statementsDuring(shop, () => shop.query(keysQuery, { keys }))).awaited;
  expect([await cost(hot.toSorted()), await cost(['p51'])]).toEqual([0, 1]);
  expect(shop.parts.memory.bytes).toBeLessThanOrEqual(shop.parts.memory.maxBytes);
});
