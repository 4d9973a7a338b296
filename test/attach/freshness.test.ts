import { describe, expect, test } from 'vitest';
import { connect, hasServers } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { createSite, items, withNames } from './fixture.ts';

const partitioned = `create table items (sku text primary key, title text, cost numeric, kind text) partition by list (sku);
  create table items_a partition of items for values in ('a');
  create table items_b partition of items for values in ('b');
  insert into items values ('a', 'Lamp', 10, 'light'), ('b', 'Desk', 20, 'wood');`;

/** Attaches, and caches the products a and b, the absent c, and a listing. */
async function warmSite(ddl, request = {}) {
  const site = await createSite(ddl);
  await site.attach({ ...withNames, ...request });
  const shown = async () => {
    const prices = await site.prices(['a', 'b', 'c']);
    return `${prices.map((price) => price ?? '-').join(' ')} / ${(await site.keys('sort: PRICE_ASC')).join('')}`;
  };
  expect(await shown()).toBe('10.00 20.00 - / ab');
  return { ...site, shown };
}

describe.skipIf(!hasServers)('[plain-sql] an attached table', () => {
  test.each([
    ['ordinary', items],
    ['partitioned', partitioned],
  ])('%s, is served from the cache', async (_, ddl) => {
    const site = await warmSite(ddl);
    const locker = await connect(site.url);
    await locker.sql('begin; lock table items');
    expect(await site.shown()).toBe('10.00 20.00 - / ab');
    await locker.end();
  });

  const raise = "update items set cost = 30 where sku = 'a'";
  const raised = '30.00 20.00 - / ba';
  test.each([
    [
      'an upsert',
      items,
      "insert into items values ('a', '', 30), ('c', '', 1) on conflict (sku) do update set cost = excluded.cost",
      '30.00 20.00 1.00 / cba',
    ],
    [
      'a MERGE',
      items,
      "merge into items using (values ('a')) v (k) on sku = k when matched then delete",
      '- 20.00 - / b',
    ],
    ['a new key', items, "update items set sku = 'c' where sku = 'a'", '- 20.00 10.00 / cb'],
    [
      'a huge statement',
      items,
      "insert into items select 'c' || nullif(n, 1), '', 1 from generate_series(2, 25500) n; delete from items where sku <> 'b'",
      '- 20.00 - / b',
    ],
    ['a write with the triggers off', items, `alter table items disable trigger user; ${raise}`, raised],
    [
      'ALTER COLUMN TYPE with USING',
      items,
      'alter table items alter cost type real using 12355.67 - cost',
      '12345.67 12335.67 - / ba',
    ],
    ['a write to an unlogged table', `${items} alter table items set unlogged`, raise, raised],
    [
      'a write through the parent of an attached heir',
      `${items} create table base (sku text, cost numeric); alter table items inherit base`,
      raise.replace('items', 'base'),
      raised,
    ],
    [
      'a table that inherits it later',
      items,
      "create table heir () inherits (items); insert into heir values ('c', '', 1)",
      '10.00 20.00 1.00 / cab',
    ],
    ['a truncated partition', partitioned, 'truncate items_a', '- 20.00 - / b'],
    ['a detached partition', partitioned, 'alter table items detach partition items_a', '- 20.00 - / b'],
    [
      'a concurrently detached partition',
      partitioned,
      'alter table items detach partition items_a concurrently',
      '- 20.00 - / b',
    ],
    ['a dropped partition', partitioned, 'drop table items_a', '- 20.00 - / b'],
    [
      'an attached partition',
      partitioned,
      "create table late (like items); insert into late values ('c', '', 1); alter table items attach partition late default",
      '10.00 20.00 1.00 / cab',
    ],
    [
      'a row that moves to another partition',
      `${partitioned} create table rest partition of items default`,
      "update items set sku = 'c' where sku = 'a'",
      '- 20.00 10.00 / cb',
    ],
  ])('shows %s', async (_, ddl, change, expected) => {
    const site = await warmSite(ddl);
    await site.write(change);
    expect(await site.shown()).toBe(expected);
  });

  test('shows a renamed enum label', async () => {
    const site = await warmSite(`create type shelf as enum ('light', 'wood'); ${items}
      alter table items alter kind type shelf using kind::shelf`);
    await site.write("alter type shelf rename value 'light' to 'lamps'");
    expect((await site.read('{ product(key: "a") { category } }')).product.category).toBe('lamps');
  });

  test('stays exact and writable when its columns change type, also for a session that wrote before', async () => {
    const site = await warmSite(items, { writable: true });
    const writer = await connect(site.url);
    await writer.sql("update items set title = 'Lantern' where sku = 'a'");
    expect(await site.setPrice('a', '1.25')).toBe('1.25');
    await site.write('alter table items alter cost type numeric(5,1), alter sku type varchar(9)');
    expect(await site.shown()).toBe('1.30 20.00 - / ab');
    expect(await site.setPrice('a', '1.25')).toBe('PRICE_NOT_STORABLE');
    await writer.sql(raise);
    await writer.end();
    await oneLease();
    expect(await site.shown()).toBe(raised);
  });

  test.each([
    ['renamed', 'alter table items rename cost to amount'],
    ['dropped', 'alter table items drop cost'],
    ['no longer a number', 'alter table items alter cost type text'],
  ])(
    '[never-silently-stale] is unavailable, and still takes writes, once its price is %s',
    async (_, change) => {
      const site = await warmSite(items);
      await site.write(
        `${change}; update items set title = 'New'; insert into items values ('c'); delete from items where sku = 'b'`,
      );
      const { errors } = await site.query('{ product(key: "a") { price { amount } } }');
      expect(errors[0].extensions.code).toBe('UNAVAILABLE');
    },
  );

  test('never gives stale data when it is swapped by renaming, there and back', async () => {
    const site = await warmSite(items);
    await site.sql(
      "create table other (like items including all); insert into other values ('a', '', 1), ('c', '', 2)",
    );
    const swap =
      'alter table items rename to aside; alter table other rename to items; alter table aside rename to other';
    await site.write(swap);
    expect(await site.shown()).toBe('1.00 - 2.00 / ac');
    await site.write(`${raise}; insert into items values ('b', '', 3)`);
    expect(await site.shown()).toBe('30.00 3.00 2.00 / cba');
    await site.write(swap);
    expect(await site.shown()).toBe('10.00 20.00 - / ab');

    await site.write(swap);
    await site.attach(withNames);
    expect(await site.logOf('update other set cost = 0')).toEqual([]);
    expect(await site.logOf('update items set cost = 0')).toMatchObject([{ keys: ['a', 'b', 'c'] }]);
  });

  test('logs only what changed, and only for its own tenant', async () => {
    const site = await warmSite(items);
    expect(await site.logOf('update items set cost = cost')).toEqual([]);
    expect(await site.logOf(raise)).toEqual([
      { tenant_id: 'shop', keys: ['a'], scopes: ['key:a', 'price', 'price in light'] },
    ]);
  });

  test('takes a write that its condition cannot be evaluated for', async () => {
    const site = await warmSite(items, { where: '100 / cost > 0' });
    expect(await site.logOf('update items set cost = 0')).toMatchObject([
      { tenant_id: 'shop', keys: ['a', 'b'] },
    ]);
  });
});
