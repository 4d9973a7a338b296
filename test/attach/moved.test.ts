import { describe, expect, onTestFinished, test } from 'vitest';
import { parseSettings } from '../../src/app/settings.ts';
import { checkPostgres } from '../../src/cli/doctor-postgres.ts';
import { dump, restore } from '../freshness/checker/postgres-faults.ts';
import { client, startGateway, tokenFor } from '../support/gateway.ts';
import { connect, hasServers } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { createSite, items } from './fixture.ts';

const problemsOf = async (databaseUrl) =>
  (await checkPostgres(parseSettings({ databaseUrl })))
    .filter(({ level, text }) => level === 'problem' && !text.startsWith('A poll'))
    .map(({ fix }) => fix);

const blind = "create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);";

describe.skipIf(!hasServers)('[plain-sql] a table that has moved since it was attached', () => {
  test.each([
    ['plain', ''],
    ['partitioned', 'partition by list (sku); create table rest partition of items default'],
  ])('%s: a column renamed into place is watched, also in a session that wrote before', async (_, layout) => {
    const site = await createSite(
      `create table items (sku text primary key, cost int) ${layout}; insert into items values ('a', 1)`,
    );
    await site.attach();
    const writer = await connect(site.url);
    onTestFinished(writer.end);
    await writer.sql('update items set cost = 2');
    await site.write(`alter table items add next int default 3;
      alter table items rename cost to former; alter table items rename next to cost`);
    expect(await site.prices(['a'])).toEqual(['3.00']);
    await writer.sql('update items set cost = 4');
    await oneLease();
    expect(await site.prices(['a'])).toEqual(['4.00']);
  });

  test('a slug follows a condition on an enum', async () => {
    const site = await createSite(`create type state as enum ('live', 'draft');
      create table items (sku text primary key, cost int, path text, state state);
      insert into items values ('a', 1, 'lamp', 'draft'), ('b', 2, 'lamp', 'draft')`);
    await site.attach({ column: ['key=sku', 'price=cost', 'slug=path'], where: "state = 'live'" });
    const keyOfSlug = async () => (await site.read('{ product(slug: "lamp") { key } }')).product?.key;
    expect(await keyOfSlug()).toBeUndefined();
    await site.write("update items set state = 'live' where sku = 'a'");
    expect(await keyOfSlug()).toBe('a');
    await site.write("update items set state = (case sku when 'a' then 'draft' else 'live' end)::state");
    expect(await keyOfSlug()).toBe('b');
  });

  test('a mapping is known by its content, though a restore gives its id to another', async () => {
    const site = await createSite(`${items} alter table items add wholesale int default 1`);
    const archive = dump(site.url);
    await site.attach({ column: ['key=sku', 'price=wholesale'] });
    expect(await site.prices(['a'])).toEqual(['1.00']);
    await site.sql('drop schema shelfgate cascade; drop table items');
    await restore(site.url, archive);
    await site.attach();
    expect(await site.sql('select max(id) as id from shelfgate.sources')).toEqual([{ id: 2 }]);
    expect(await site.prices(['a'])).toEqual(['10.00']);
  });

  const shop = `${blind} create type state as enum ('live', 'draft');
    create table items (id bigint, shop text, cost int, kind text, stocked boolean, added date, state state, unique (shop, id));
    insert into items values (1, 'shop', 1, 'light', true, '2024-01-01', 'live'), (2, 'SHOP', 2, 'Light', false, '2024-01-02', 'live')`;
  const request = {
    tenantColumn: 'shop',
    column: ['key=id', 'price=cost', 'category=kind', 'inStock=stocked', 'createdAt=added'],
    where: "state = 'live'",
  };
  const everything = '{ product(key: "1") { inStock } products(sort: NEWEST) { totalCount nodes { key } } }';

  test.each([
    ['shop', 'alter table items alter shop type text collate blind'],
    ['kind', 'alter table items alter kind type text collate blind'],
    ['added', 'alter table items alter added type timestamptz'],
    ['stocked', 'alter table items alter stocked type integer using -3'],
    ['id', 'alter table items alter id type text'],
    ['state', "alter type state rename value 'live' to 'published'"],
    ['state', "alter type state rename value 'live' to 'x'; alter type state rename value 'draft' to 'live'"],
    ['state', 'alter type state rename to status'],
  ])(
    '[never-silently-stale] is refused, by reads and by doctor, for %s after: %s',
    async (column, change) => {
      const site = await createSite(shop);
      await site.attach(request);
      for (let times = 0; times < 3; times++) await site.read(everything);
      await site.write(change);
      const advice = expect.stringMatching(`"${column}" of public.items .*shelfgate attach. again`);
      const { status, errors } = await site.query(everything);
      expect([status, errors[0].message]).toEqual([503, advice]);
      expect(await problemsOf(site.url)).toEqual([advice]);
      await site.sql("update items set cost = 3; delete from items where shop = 'SHOP'");
    },
  );

  test('is refused while its key has no unique index', async () => {
    const site = await createSite(items);
    await site.attach();
    await site.keys();
    await site.write(
      "alter table items drop constraint items_pkey; insert into items values ('a', 'Twin', 1)",
    );
    expect((await site.query('{ product(key: "a") { key } }')).errors[0].message).toContain(
      'lost its unique index',
    );
    await site.write("delete from items where title = 'Twin'; create unique index on items (sku)");
    expect(await site.keys()).toEqual(['a', 'b']);
  });

  test('a fill that meets the change before any poll has is refused too', async () => {
    const frozen = { monotonic: () => 0, wall: () => Date.now() - (Date.now() % 1e9) };
    const site = await createSite(shop);
    await site.attach(request);
    const gateway = await startGateway({ databaseUrl: site.url }, { clock: frozen });
    onTestFinished(gateway.close);
    const query = client(gateway.url, await tokenFor('shop'));
    await query('{ product(key: "1") { key } }');
    await site.sql('alter table items alter shop type text collate blind');
    expect((await query(everything)).errors[0].message).toContain('nondeterministic');
  });

  test('is served again once it is attached again, and a new enum label changes nothing', async () => {
    const site = await createSite(shop);
    await site.attach(request);
    await site.write("alter type state add value 'archived' before 'draft'");
    expect((await site.read(everything)).product).toEqual({ inStock: true });
    await site.write('alter table items alter stocked type integer using -3, alter id type text');
    await site.attach(request);
    expect((await site.read(everything)).product).toEqual({ inStock: false });
  });
});

describe.skipIf(!hasServers)('[neighbours] attached tenants', () => {
  test('[tenants-apart] attaching one changes nothing for another on the same table', async () => {
    const site = await createSite(`create table items (shop text, sku text, cost int, unique (shop, sku));
      insert into items values ('a', 'shown', 1), ('a', 'hidden', 0), ('b', 'other', 0)`);
    await site.attach({ tenant: 'a', tenantColumn: 'shop', where: 'cost > 0' });
    await site.attach({ tenant: 'b', tenantColumn: 'shop', writable: true });
    expect([await site.keys(undefined, 'a'), await site.keys(undefined, 'b')]).toEqual([
      ['shown'],
      ['other'],
    ]);
    const write = 'mutation { setPrices(input: { prices: [{ key: "shown", amount: "2" }] }) { replayed } }';
    expect((await site.query(write, undefined, 'a')).status).toBe(403);

    await site.attach({ tenant: 'b', tenantColumn: 'shop', where: 'cost > 0' });
    await site.attach({ tenant: 'b', tenantColumn: 'shop' });
    await site.write("update items set cost = 5 where sku <> 'hidden'");
    expect([await site.prices(['shown', 'hidden'], 'a'), await site.prices(['other'], 'b')]).toEqual([
      ['5.00', undefined],
      ['5.00'],
    ]);
  });

  async function gatewayAs(site, role) {
    await site.sql(`grant usage on schema shelfgate to ${role.name};
      grant all on all tables in schema shelfgate to ${role.name};
      insert into shelfgate.tenants values ('own', 'USD', 2); insert into shelfgate.products values ('own', 'p')`);
    const gateway = await startGateway({ databaseUrl: role.url });
    onTestFinished(gateway.close);
    return async (tenant) => client(gateway.url, await tokenFor(tenant))('{ products { nodes { key } } }');
  }

  test('one in a schema that the gateway may not use fails alone, and doctor names the grant', async () => {
    const site = await createSite(`create schema vault; ${items} alter table items set schema vault`);
    await site.attach({ table: 'vault.items' });
    const role = await site.addRole();
    const list = await gatewayAs(site, role);
    expect((await list('shop')).errors[0].message).toContain('grant usage on schema vault');
    expect((await list('own')).data.products.nodes).toEqual([{ key: 'p' }]);
    expect(await problemsOf(role.url)).toEqual([expect.stringContaining('grant usage on schema vault')]);

    await site.write(`grant usage on schema vault to ${role.name}`);
    expect((await list('shop')).errors[0].message).toContain('grant select on vault.items');
    await site.write(`grant select on vault.items to ${role.name}`);
    expect((await list('shop')).data.products.nodes).toHaveLength(2);
  });

  test('row security counts only for a role that it applies to, and doctor never advises turning it off', async () => {
    const site = await createSite(`${items} alter table items enable row level security;
      create table shown (sku text); insert into shown values ('a'); grant select on items, shown to public;
      create policy listed on items using (sku in (select sku from shown))`);
    await site.attach();
    expect(await site.keys()).toEqual(['a', 'b']);
    const { parts } = await site.gateway();
    expect(parts.changeLog.unwatched()).toEqual([]);

    const role = await site.addRole();
    const list = await gatewayAs(site, role);
    for (let times = 0; times < 3; times++)
      expect((await list('shop')).data.products.nodes).toEqual([{ key: 'a' }]);
    await site.write("update shown set sku = 'b'");
    expect((await list('shop')).data.products.nodes).toEqual([{ key: 'b' }]);
    const [fix] = await problemsOf(role.url);
    expect(fix).toContain('a role that bypasses');
    expect(fix).not.toContain('disable');
  });

  test("a slow check of one's tables holds up no other tenant", async () => {
    const site = await createSite(
      `${items} create table goods (like items including all); insert into goods table items`,
    );
    await site.attach();
    await site.attach({ table: 'goods', tenant: 'neighbour' });
    // The first source's check waits for a lock, as it would for its partitions to be counted.
    await site.sql(`alter function shelfgate.table_state rename to quick_state;
      create function shelfgate.table_state(source integer, run text) returns text language plpgsql as $$ begin
        if source = 2 then perform pg_advisory_xact_lock_shared(1); end if;
        return shelfgate.quick_state(source, run);
      end $$;
      alter function shelfgate.poll_tables reset lock_timeout`);
    expect([await site.keys(), await site.keys(undefined, 'neighbour')]).toEqual([
      ['a', 'b'],
      ['a', 'b'],
    ]);

    const holder = await connect(site.url);
    await holder.sql('select pg_advisory_lock(1), pg_current_xact_id()');
    await oneLease();
    let isAnswered = false;
    const slow = site.query('{ products { nodes { key } } }').finally(() => {
      isAnswered = true;
    });
    await expect
      .poll(() => holder.sql('select from pg_locks where locktype = $1 and not granted', ['advisory']))
      .not.toEqual([]);
    expect([await site.keys(undefined, 'neighbour'), isAnswered]).toEqual([['a', 'b'], false]);
    await holder.end();
    expect((await slow).status).toBe(200);
  });
});
