import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { hasServers, until } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { createPricedShop } from './shop.ts';

const regular = ['10.05', '20.00', '30.00'];
const setMug = (minor) => `update products set price_minor = ${minor} where key = 'mug'`;

describe.skipIf(!hasServers)('undoing a change', () => {
  test('a change is undone in every list and sale, and so is the undoing', async () => {
    const { change, revert, prices, sales, schedule, variants } = await createPricedShop();
    await change(
      "insert into list_prices values ('acme', 'jp', 'mug', 'mug', 900), ('acme', 'jp', 'shirt', 'small', 800)",
    );
    await schedule({ key: 'old', list: 'trade', percentOff: '10' });
    const state = async () => [await prices(), await prices('jp'), await prices('trade'), await sales()];
    const before = await state();
    const id =
      await change(`${setMug(1)}; ${setMug(2)}; update variants set price_minor = null where key = 'small';
    delete from list_prices where variant_key = 'mug'; update list_prices set price_minor = 1;
    insert into list_prices values ('acme', 'jp', 'shirt', 'large', 3); delete from sales;
    insert into sales (tenant_id, key) values ('acme', 'new'); insert into sale_prices values ('acme', 'new', 'shirt', 'large', 4)`);
    const changed = await state();

    expect(await revert(id)).toEqual({ variantCount: 3, userErrors: [] });
    expect(await state()).toEqual(before);
    expect((await revert(id)).userErrors).toMatchObject([{ code: 'PRICE_CHANGED' }]);
    const [{ priceHistory }] = await variants(['mug'], 'priceHistory { changeId }');
    await revert(priceHistory[0].changeId);
    expect(await state()).toEqual(changed);
  });

  test('nothing is undone if a price has been changed since, unless that was undone first', async () => {
    const { change, revert, prices, addTenant, as } = await createPricedShop();
    const first = await change(`${setMug(1)}; update variants set price_minor = 1`);
    const second = await change(setMug(2));
    expect(await revert(first)).toEqual({
      variantCount: 0,
      userErrors: [
        { code: 'PRICE_CHANGED', field: ['changeId'], message: expect.stringMatching(/: "mug"\.$/) },
      ],
    });
    expect(await prices()).toEqual(['0.02', '0.01', '0.01']);

    await addTenant('other');
    const other = await as('other');
    const { data } = await other(`mutation { revertPrices(changeId: "${second}") { userErrors { code } } }`);
    expect(data.revertPrices.userErrors).toEqual([{ code: 'NOT_FOUND' }]);
    expect((await revert("1'; --")).userErrors).toMatchObject([{ code: 'NOT_FOUND' }]);

    await revert(second);
    await revert(first);
    expect(await prices()).toEqual(regular);

    const third = await change(setMug(3));
    await change(setMug(4));
    await change(setMug(3));
    expect((await revert(third)).userErrors).toMatchObject([{ code: 'PRICE_CHANGED' }]);
  });

  test('a write that commits while the undoing waits for its row is not lost', async () => {
    const { change, revert, prices, database, sql } = await createPricedShop();
    const id = await change(`${setMug(1)}; update variants set price_minor = 1`);
    const writer = new pg.Client(database.url);
    await writer.connect();
    await writer.query(`begin; set local search_path = shelfgate; ${setMug(7)}`);
    const reverting = revert(id);
    const waiting =
      "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    await until('the undoing to wait', async () => (await sql(waiting)).length > 0);
    await writer.query('commit');
    await writer.end();
    expect((await reverting).userErrors).toMatchObject([{ code: 'PRICE_CHANGED' }]);
    await oneLease();
    expect(await prices()).toEqual(['0.07', '0.01', '0.01']);
  });

  test('a replaced or cancelled sale comes back, unless its key has been used again', async () => {
    const { schedule, cancel, revert, prices } = await createPricedShop();
    await schedule({ key: 'k', prices: [{ key: 'mug', amount: '1' }] });
    await revert((await schedule({ key: 'k', prices: [{ key: 'small', amount: '2' }] })).changeId);
    expect(await prices()).toEqual(['1.00', '20.00', '30.00']);
    const { changeId } = await cancel('k');
    await schedule({ key: 'k', prices: [{ key: 'large', amount: '3' }] });
    expect((await revert(changeId)).userErrors).toMatchObject([{ code: 'PRICE_CHANGED' }]);
  });

  test('the mutation names a price that it cannot give back', async () => {
    const { change, ask } = await createPricedShop();
    const id = await change("delete from variants where key = 'large'");
    const outcome = await ask(`mutation { revertPrices(changeId: "${id}") { removedKeys } }`);
    expect(outcome).toEqual({ removedKeys: ['large'] });
  });

  test('`revert` unprices what a change created, and names what it removed', async () => {
    const { change, command, prices, priceOf } = await createPricedShop();
    const id = await change(`insert into products (tenant_id, key, price_minor) values ('acme', 'cup', 5);
    delete from variants where key = 'large'; ${setMug('null')};
    insert into variants (tenant_id, product_key, key, price_minor) values ('acme', 'mug', 'mug', 6)`);
    const { code, stdout } = await command(`revert ${id} --tenant acme`);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/of 2 variants\.\n.*not restored: "large"\.\n$/),
    ]);
    expect([...(await prices()), await priceOf('cup')]).toEqual(['10.05', '20.00', undefined, undefined]);
    expect(await command(`revert ${id} --tenant acme`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('"cup"'),
    });
  });
});
