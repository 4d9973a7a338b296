import { describe, expect, test } from 'vitest';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { migrate } from '../../src/postgres/migrate.ts';
import { connect, hasServers } from '../support/servers.ts';
import { createSite, items, withNames } from './fixture.ts';

describe.skipIf(!hasServers)('rights and locks', () => {
  test('a role with no rights on the shelfgate schema writes the table while no gateway runs', async () => {
    const site = await createSite(items);
    await site.attach(withNames);
    const writer = await site.addRole();
    await site.sql(`grant insert, update, delete, truncate on items to ${writer.name}`);
    await writer.sql("truncate items; insert into items values ('c'); update items set cost = 7");
    await expect(writer.sql('select from shelfgate.changes')).rejects.toThrow('permission denied');
    expect(await site.prices(['a', 'c'])).toEqual([undefined, '7.00']);
  });

  test('the owner of the table migrates, attaches and detaches without being a superuser', async () => {
    const site = await createSite(items, { migrated: false });
    const owner = await site.addRole();
    await site.sql(`grant create on database ${site.name} to ${owner.name}`);
    await withCommandClient({ url: owner.url, embedded: false }, migrate);
    await expect(site.attach({}, owner)).rejects.toThrow('belongs to postgres, and only its owner can');
    await site.sql(`alter table items owner to ${owner.name}`);
    await site.attach({ where: 'cost > 10' }, owner);
    expect(await site.keys()).toEqual(['b']);
    await site.write('update items set cost = cost + 1');
    expect(await site.keys()).toEqual(['a', 'b']);
    await site.detach('items', owner);
    expect(await site.logOf('delete from items')).toEqual([]);
  });

  test('the owner of a table that someone else attached can still add a partition', async () => {
    const site = await createSite(
      'create table items (sku text primary key, cost int) partition by list (sku)',
    );
    const owner = await site.addRole();
    await site.sql(
      `alter table items owner to ${owner.name}; grant create on schema public to ${owner.name}`,
    );
    await site.attach();
    await owner.sql('create table rest partition of items default');
    expect(await site.logOf("insert into rest values ('a', 1)")).toMatchObject([{ keys: ['a'] }]);
  });

  const castToText = (
    type,
  ) => `create function as_text(${type}) returns text language sql immutable return note_caller();
    create cast (${type} as text) with function as_text as implicit`;
  test.each([
    ['a cast of a mapped enum', castToText('shelf')],
    [
      'a cast of a column that was retyped',
      `alter table items alter sku type shelf using 'light'; ${castToText('shelf')}`,
    ],
    ['a cast of the row, for a dropped column', `alter table items drop name; ${castToText('items')}`],
    [
      'a domain under the name of a type in the condition',
      'alter type shelf rename to old; create domain shelf as old check (note_caller() is not null)',
    ],
  ])("the trigger runs no code of the table's owner: %s", async (_, change) => {
    const site = await createSite(
      'create table callers (name text); grant all on callers to public; grant create on schema public to public',
    );
    const owner = await site.addRole();
    await owner.sql(`create type shelf as enum ('light', 'wood');
      create table items (sku text primary key, name text, cost int, kind shelf);
      insert into items values ('a', 'Lamp', 1, 'light');
      create function note_caller() returns text language sql as 'insert into public.callers values (current_user) returning name'`);
    await site.attach({
      column: ['key=sku', 'slug=name', 'price=cost', 'category=kind'],
      where: "kind = 'light'",
    });
    await owner.sql(change);
    expect(await site.logOf(`set role ${owner.name}; update items set cost = 2`)).toMatchObject([
      { tenant_id: 'shop' },
    ]);
    expect(await site.sql('select name from callers')).toEqual([]);
  });

  test('attach and detach give up on a busy table, and change nothing', async () => {
    const site = await createSite(items);
    const writer = await connect(site.url);
    const soon = { lockTimeoutMs: 100 };
    const tenants = () => site.sql('select id from shelfgate.tenants');
    await writer.sql('begin; update items set cost = 1');
    await site.attach({}, { ...soon, apply: false });
    await expect(site.attach({}, soon)).rejects.toThrow('held a lock on a table for over 100 ms');
    expect(await tenants()).toEqual([]);
    await writer.sql('commit');
    await site.attach();
    await writer.sql('begin; update items set cost = 2');
    await expect(site.detach('items', soon)).rejects.toThrow('nothing was changed');
    expect(await tenants()).toEqual([{ id: 'shop' }]);
    await writer.end();
  });
});
