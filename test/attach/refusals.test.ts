import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { createSite, items } from './fixture.ts';

const columns = '(sku text, cost int, region int)';
const schema = `${items}
  create view seen as select * from items;
  create materialized view kept as select * from items;
  create foreign data wrapper nowhere; create server far foreign data wrapper nowhere;
  create foreign table remote ${columns} server far;
  create table spread ${columns} partition by list (region);
  create foreign table spread_far partition of spread default server far;
  create table base (like items including all); create table heir () inherits (base);
  create table loose ${columns}; create index on loose (sku); create unique index on loose (sku, region);
  create table regional ${columns} partition by list (region); create table anywhere partition of regional default;
  insert into regional values ('a', 1, 1), ('a', 2, 2);
  create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
  create type pair as (a int, b int);
  alter table items add cash money, add caseless text collate blind, add twice numeric generated always as (cost * 2) stored,
    add until timestamptz, add shop int, add pair pair;
  create function is_listed(text) returns boolean language sql immutable as 'select count(*) > 0 from loose';
  insert into shelfgate.tenants values ('stocked', 'USD', 2), ('euro', 'EUR', 2);
  insert into shelfgate.products (tenant_id, key) values ('stocked', 'own');`;

const refusals = [
  [{ table: 'Missing' }, 'There is no table Missing'],
  [{ table: 'items; drop table items' }, 'is not a table name'],
  [{ table: 'a.b.c.d' }, 'is not a table name'],
  [{ table: 'items_pkey' }, 'it is not a table'],
  [{ table: 'seen' }, 'it is a view'],
  [{ table: 'kept' }, 'it is a materialized view'],
  [{ table: 'remote' }, 'it is a foreign table'],
  [{ table: 'spread' }, 'its partition public.spread_far is a foreign table'],
  [{ table: 'base' }, 'inherited by other tables'],
  [{ table: 'shelfgate.products' }, 'belongs to Shelfgate'],
  [{ table: 'loose' }, 'No unique index covers just "sku"'],
  [{ table: 'regional' }, '"a" names more than one row'],
  [{ table: 'regional', where: 'region = 1', writable: true }, 'one change could reach two products'],
  [{ column: ['price=cost'] }, '--column key=COLUMN'],
  [{ column: ['key=sku', 'price=prize'] }, 'has no column "prize". It has "sku", "title", "cost"'],
  [{ column: ['key=sku', 'colour=kind'] }, 'The fields are key, name, price'],
  [{ column: ['key=sku', 'price:ar=cost'] }, 'is not FIELD=COLUMN'],
  [{ column: ['key=sku', 'name:arabic!=title'] }, 'is not FIELD=COLUMN'],
  [{ column: ['key=sku', 'key=title'] }, 'already mapped'],
  [{ column: ['key=cost'] }, '"cost" cannot be the key: it is numeric'],
  [{ column: ['key=sku', 'price=cash'] }, '"cash" cannot be the price: it is money'],
  [{ column: ['key=sku', 'slug=caseless'] }, 'nondeterministic'],
  [{ column: ['key=sku', 'price=twice'], writable: true }, 'generated column'],
  [{ column: ['key=sku'], writable: true }, '--writable needs --column price'],
  [{ where: 'until > now()' }, 'is not immutable'],
  [{ where: "title = current_setting('app.shop')" }, 'is not immutable'],
  [{ where: "until <= 'now'" }, 'would fix at this moment'],
  [{ where: "until > 'Tomorrow 10:00'" }, 'would fix at this moment'],
  [{ where: "until <@ '[yesterday,)'::tstzrange" }, 'would fix at this moment'],
  [{ where: 'sku in (select sku from loose)' }, 'reads other rows'],
  [{ where: 'is_listed(sku)' }, 'uses function public.is_listed(text)'],
  [{ where: '(pair).a = 1' }, 'In public.items, '],
  [{ where: 'cost' }, 'must be type boolean'],
  [{ where: 'true); commit; drop table loose; select (1' }, 'multiple commands'],
  [{ tenant: 'no spaces' }, 'is not a tenant id'],
  [{ tenant: 'stocked' }, 'has products in shelfgate.products'],
  [{ tenant: 'euro' }, 'already exists with the currency EUR'],
  [{ tenant: '007', tenantColumn: 'shop' }, 'no integer prints as 007'],
  [{ currency: 'ABC' }, 'not an ISO 4217 currency'],
];

describe.skipIf(!hasServers)('attach', () => {
  test('refuses what it could not keep fresh or right, says why, and changes nothing', async () => {
    const site = await createSite(schema);
    for (const [request, reason] of refusals) {
      await expect.soft(site.attach(request), JSON.stringify(request)).rejects.toThrow(reason);
    }
    expect(await site.sql('select from loose, shelfgate.sources where id > 1')).toEqual([]);
    expect(await site.sql('select from shelfgate.sources')).toHaveLength(2);
  });

  test('accepts, with a caution, a partitioned table whose key Postgres cannot keep unique', async () => {
    const site = await createSite(schema);
    const { cautions } = await site.attach({ table: 'regional', where: 'region = 2' });
    expect(cautions).toEqual([expect.stringContaining('is not served while it names more')]);
    expect(await site.prices(['a'])).toEqual(['2.00']);
    await expect(site.attach({ table: 'regional', where: 'region = 2', tenant: 'second' })).rejects.toThrow(
      'already serves tenant shop',
    );
    await expect(site.attach()).rejects.toThrow('already served from public.regional');
  });
});
