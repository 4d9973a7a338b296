import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { presetText } from '../../src/postgres/attach/presets.ts';
import { connect, hasServers } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { vendureRows, vendureTables } from '../support/vendure.ts';
import { createSite } from './fixture.ts';
import { medusa } from './medusa.ts';

const vendure = `${vendureTables}; ${vendureRows({ products: 3, variants: 2, collections: 2 })}`;

async function openShop(preset, ddl, currency, settings = {}) {
  const site = await createSite(ddl, { settings });
  const plan = await site.attach({ mapping: JSON.parse(await presetText(preset)), currency });
  /** One line for a product, and null for one that shoppers cannot see. */
  async function shown(key) {
    const { product } = await site.read(`{ product(key: "${key}") { name variants {
      inStock selectedOptions { name value } price { amount } compareAtPrice { amount } } } }`);
    const variants = product?.variants.map(({ inStock, selectedOptions, price, compareAtPrice }) =>
      [
        ...selectedOptions.map(({ name, value }) => `${name}=${value}`),
        price?.amount ?? 'unpriced',
        compareAtPrice && `was ${compareAtPrice.amount}`,
        !inStock && 'out',
      ]
        .filter(Boolean)
        .join(' '),
    );
    return product && `${product.name}: ${variants.join(', ')}`;
  }
  return { ...site, plan, shown };
}

async function session({ url }) {
  const opened = await connect(url);
  opened.client.on('error', () => {});
  onTestFinished(() => opened.end());
  return opened;
}

describe.skipIf(!hasServers)('the Vendure preset', () => {
  test('[plain-sql] follows a change to each table, for a role that may only read them', async () => {
    const settings = {};
    const shop = await openShop('vendure', vendure, 'USD', settings);
    const role = await shop.addRole();
    const manual = readFileSync(new URL('../../docs/attach.md', import.meta.url), 'utf8');
    await shop.sql(/^grant usage[^`]*/m.exec(manual)[0].replaceAll('gateway', role.name));
    Object.assign(settings, { databaseUrl: role.url });
    await expect(role.sql('update product set enabled = false')).rejects.toThrow('permission denied');

    expect(shop.plan.counts).toMatchObject({ served: 3, variants: 6, hidden: 0, unpriced: 0 });
    expect(
      (await shop.read('{ product(slug: "product-1") { categories imageUrl attributes { name values } } }'))
        .product,
    ).toEqual({
      categories: ['Department 2'],
      imageUrl: 'preview/1.jpg',
      attributes: [{ name: 'brand', values: ['Brand 1'] }],
    });
    expect(await shop.shown(1)).toBe('Product 1: Size=Size 1 1.00, Size=Size 2 2.00');
    const steps = [
      ['update product_variant set enabled = false where id = 2', 'Product 1: Size=Size 1 1.00'],
      ["update product_option_translation set name = 'S' where id = 1", 'Product 1: Size=S 1.00'],
      ['update product_variant_price set price = 950 where id = 1', 'Product 1: Size=S 9.50'],
      [
        `insert into product_variant_price values (default, now(), now(), 1, 2, 'USD', 1)`,
        'Product 1: Size=S 9.50',
      ],
      ['update stock_level set "stockAllocated" = 5 where id = 1', 'Product 1: Size=S 9.50 out'],
      ['update global_settings set "outOfStockThreshold" = -1', 'Product 1: Size=S 9.50'],
      ['update product_variant set "useGlobalOutOfStockThreshold" = false', 'Product 1: Size=S 9.50 out'],
      ['update global_settings set "trackInventory" = false', 'Product 1: Size=S 9.50'],
      [`update product_variant set "trackInventory" = 'TRUE'`, 'Product 1: Size=S 9.50 out'],
      ['insert into stock_level values (default, now(), now(), 1, 2, 9)', 'Product 1: Size=S 9.50 out'],
      ['insert into stock_location_channels_channel values (2, 1)', 'Product 1: Size=S 9.50'],
      ["insert into product_translation values (default, 1, 'de', 'Eins', 'eins')", 'Product 1: Size=S 9.50'],
      [`update channel set "defaultLanguageCode" = 'de'`, 'Eins: Size=S 9.50'],
      ['update product_channels_channel set "channelId" = 2 where "productId" = 1', null],
      ['insert into product_channels_channel values (1, 1)', 'Eins: Size=S 9.50'],
      ['update product set enabled = false where id = 1', null],
      ['update product set enabled = true', 'Eins: Size=S 9.50'],
    ];
    for (const [statement, expected] of steps) {
      await shop.write(statement);
      expect(await shop.shown(1), statement).toBe(expected);
    }
    expect(
      await shop.read(
        '{ old: product(slug: "product-1") { key } new: product(slug: "eins") { key } english: product(slug: "product-2") { key } }',
      ),
    ).toEqual({ old: null, new: { key: '1' }, english: { key: '2' } });

    const byPrice = () => shop.keys('sort: PRICE_ASC, filter: { categories: ["Department 2"] }');
    expect(await byPrice()).toEqual(['3', '1']);
    await shop.write('update product_variant_price set price = 1 where id = 1');
    expect(await byPrice()).toEqual(['1', '3']);
    await shop.write('update collection set "isPrivate" = true');
    expect(await byPrice()).toEqual([]);
    expect((await shop.gateway()).logged.filter(({ level }) => level !== 'info')).toEqual([]);
  });

  test('an unmapped column supersedes nothing, and a stock change leaves other products warm', async () => {
    const shop = await openShop('vendure', vendure, 'USD');
    const touched = ['product', 'product_variant', 'product_variant_price', 'stock_level'];
    expect(
      await shop.logOf(touched.map((table) => `update ${table} set "updatedAt" = now()`).join(';')),
    ).toEqual([]);
    const other = await shop.shown(2);
    await shop.shown(1);
    await shop.write('update stock_level set "stockOnHand" = 0 where id = 1');
    expect(await shop.shown(1)).toContain('1.00 out');
    // No fill could get past this lock.
    await (await session(shop)).sql('begin; lock table product');
    await oneLease();
    expect(await shop.shown(2)).toBe(other);
  });

  test.each([
    ['a read', 'access exclusive', (shop) => shop.shown(1)],
    ['detach', 'row exclusive', (shop) => shop.detach({ tenant: 'shop' })],
  ])('%s gives way to a transaction that locks the tables in another order', async (_, mode, work) => {
    const shop = await openShop('vendure', vendure, 'USD');
    await shop.shown(2);
    const [migration, blocker] = [await session(shop), await session(shop)];
    // Ours holds the first table as the migration asks for it, and comes to wait for the migration only later.
    // Left waiting, it would be the migration that finds the deadlock.
    const order = await shop.sql(
      `select table_name as name from shelfgate.watched_tables where source_id > 1 order by 1`,
    );
    const [first, second, last] =
      mode === 'row exclusive'
        ? [order[0].name, order[1].name, order.at(-1).name]
        : ['product', 'product_asset', 'stock_level'];
    await blocker.sql(`begin; lock table ${second} in ${mode} mode`);
    await migration.sql(`begin; lock table ${last} in ${mode} mode`);
    const ours = work(shop);
    const waiting = () =>
      shop.sql(
        `select from pg_locks where not granted and relation = '${second}'::regclass and database = (select oid from pg_database where datname = current_database())`,
      );
    await expect.poll(waiting, { interval: 5, timeout: 10_000 }).not.toEqual([]);
    const locking = migration.sql(`lock table ${first} in ${mode} mode; commit`);
    await Promise.race([locking, sleep(500)]);
    await blocker.sql('commit');
    await locking;
    expect(await ours).toBeTruthy();
  });
});

describe.skipIf(!hasServers)('the Medusa preset', () => {
  test('[plain-sql] picks prices and counts stock as Medusa does', async () => {
    const shop = await openShop('medusa', medusa, 'EUR');
    expect(
      (await shop.read('{ product(key: "tee") { name(locale: "fr-FR") price(list: "usd") { amount } } }'))
        .product,
    ).toEqual({ name: 'Maillot', price: { amount: '12.00' } });
    const list = (id, type, amount, ends = 'null') =>
      `insert into price_list (id, type, ends_at) values ('${id}', '${type}', ${ends});
      insert into price values ('tees', ${amount}, 'eur', '${id}')`;
    const steps = [
      [
        "insert into price values ('tees', 1, 'eur', null, 10, 0), ('tees', 2, 'eur', null, null, 1)",
        '10.50',
      ],
      [list('over', 'sale', 3, 'now()'), '10.50'],
      [list('dear', 'sale', 15), '10.50'],
      [list('fixed', 'override', 20), '15.00 was 20.00'],
      ["update price_list set starts_at = now() + '1 day' where id = 'dear'", '20.00'],
      ["update price_list set rules_count = 1 where id = 'fixed'", '10.50'],
      ["update price_list set ends_at = null where id = 'over'", '3.00 was 10.50'],
      ["update price_list set status = 'draft'", '10.50'],
      ["insert into product_variant_inventory_item values ('tee1', 'button', 2)", '10.50 out'],
      ["insert into inventory_level values ('button', 'north', 1), ('button', 'east', 9)", '10.50 out'],
      ["insert into inventory_level values ('button', 'south', 1)", '10.50'],
      ["update inventory_level set reserved_quantity = 1 where inventory_item_id = 'cloth'", '10.50 out'],
      ['update product_variant set allow_backorder = true', '10.50'],
      ['update product_variant_price_set set deleted_at = now()', 'unpriced'],
    ];
    for (const [statement, expected] of steps) {
      await shop.write(statement);
      expect(await shop.shown('tee'), statement).toBe(`Tee: Size=S ${expected}`);
    }
    await shop.write("update product set status = 'proposed' where id = 'tee'");
    expect(await shop.keys()).toEqual(['cap']);
    await shop.write("update store set default_sales_channel_id = 'till'");
    expect(await shop.keys()).toEqual([]);
  });

  test('[plain-sql] a price shows that changed while its link was being added', async () => {
    const shop = await openShop('medusa', medusa, 'EUR');
    const [linker, pricer] = [await session(shop), await session(shop)];
    expect(await shop.prices(['cap'])).toEqual([null]);
    // The price's trigger runs while no link is visible to it, and the fill lands between the two commits.
    await linker.sql("begin; insert into product_variant_price_set values ('cap1', 'caps')");
    await pricer.sql("begin; update price set amount = 8 where price_set_id = 'caps'");
    await linker.sql('commit');
    await oneLease();
    expect(await shop.prices(['cap'])).toEqual(['7.00']);
    await pricer.sql('commit');
    await oneLease();
    expect(await shop.prices(['cap'])).toEqual(['8.00']);
  });
});
