import { describe, expect, test } from 'vitest';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { addPriceList, removePriceList } from '../../src/postgres/prices/lists.ts';
import { createSite } from '../attach/fixture.ts';
import { hasServers } from '../support/servers.ts';
import { createPricedShop } from './shop.ts';

describe.skipIf(!hasServers)('price lists', () => {
  test('`price-list` adds, lists and removes, and instances follow at once', async () => {
    const { command, prices, schedule, sales, variants } = await createPricedShop();
    await command('price-list add staff --tenant acme --currency usd --over vip --private');
    expect(await prices('staff')).toEqual(['10.05', '20.00', '30.00']);
    expect((await command('price-list list')).stdout).toContain('staff\tUSD\tvip\tprivate\tacme\n');

    await schedule({ key: 'k', list: 'staff', percentOff: '50' });
    expect((await command('price-list remove staff --tenant acme')).stderr).toMatch(/1 sale.*--apply/);
    await command('price-list remove staff --tenant acme --apply');
    await command('price-list add staff --tenant acme --currency KWD');
    expect(await sales()).toEqual([]);
    expect(await variants(['mug'], 'priceHistory(list: "staff") { from }')).toEqual([{ priceHistory: [] }]);
  });

  test('a list that could show wrong or private prices is refused', async () => {
    const { database, prices } = await createPricedShop();
    await withCommandClient({ url: database.url, embedded: false }, async (client) => {
      const add = async (list) =>
        addPriceList(client, 'acme', { id: 'new', currency: 'USD', over: null, isPrivate: false, ...list });
      await expect(add({ over: 'jp' })).rejects.toThrow('which is in JPY');
      await expect(add({ over: 'vip' })).rejects.toThrow('which is private');
      await expect(add({ over: 'new' })).rejects.toThrow('no price list "new"');
      await expect(add({ id: 'trade', over: 'vip', isPrivate: true })).rejects.toThrow('already exists');
      await expect(add({ id: 'default', currency: 'EUR' })).rejects.toThrow('already exists');
      await expect(add({ id: 'a:b' })).rejects.toThrow('not a list id');
      await expect(add({ currency: 'EURO' })).rejects.toThrow('ISO 4217');
      await expect(removePriceList(client, 'acme', 'trade', true)).rejects.toThrow('lie over trade: vip');
      await expect(removePriceList(client, 'acme', 'default', true)).rejects.toThrow('cannot be removed');

      await add({ id: 'trade', over: 'default' });
      for (let number = 0; number < 100; number++) await add({ id: `group${number}`, over: 'trade' });
    });
    await expect.poll(() => prices('group99')).toEqual(['10.05', '20.00', '30.00']);
  });

  test('an attached table has no lists, sales or history here, and says so', async () => {
    const site = await createSite(
      "create table items (sku text primary key, cost int); insert into items values ('a', 1)",
    );
    await site.attach({ writable: true });
    for (const text of [
      '{ sales { key } }',
      'mutation { scheduleSale(input: { key: "k", percentOff: "1" }) { changeId } }',
      'mutation { cancelSale(key: "k") { changeId } }',
      'mutation { revertPrices(changeId: "1") { variantCount } }',
    ]) {
      expect((await site.query(text)).errors).toMatchObject([
        { message: expect.stringContaining('is attached'), extensions: { code: 'FORBIDDEN' } },
      ]);
    }
    expect(
      await site.read('{ variantsByKey(keys: ["a"]) { priorPrice { amount } priceHistory { from } } }'),
    ).toEqual({
      variantsByKey: [{ priorPrice: null, priceHistory: null }],
    });
    const adding = withCommandClient({ url: site.url, embedded: false }, (client) =>
      addPriceList(client, 'shop', { id: 'eu', currency: 'EUR', over: null, isPrivate: false }),
    );
    await expect(adding).rejects.toThrow('is attached');
  });
});
