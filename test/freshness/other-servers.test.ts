import { describe, expect, onTestFinished, test } from 'vitest';
import { attach } from '../../src/postgres/attach/attach.ts';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { client, tokenFor } from '../support/gateway.ts';
import { hasServers, startProxy, startRedis, until } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { dump, restore } from './checker/postgres-faults.ts';
import { addShop, emptyServer, gatewayOn, migratedServer, setPrice } from './private-shop.ts';

const prune = `select shelfgate.prune('0 seconds')`;
const useUpIds = (count: number) =>
  `do $$ begin for n in 1..${count} loop perform pg_current_xact_id(); commit; end loop; end $$`;

async function expectCachedAndFresh(gateway, write, minor: number) {
  const amount = (minor / 100).toFixed(2);
  await write(setPrice(minor));
  await oneLease();
  expect(await gateway.read()).toBe(`${amount} from postgres`);
  expect(await gateway.read()).toBe(`${amount} from memory`);
}

describe.skipIf(!hasServers)('[plain-sql] across servers', () => {
  test('a dump restored into a younger server brings log rows from the future, which do no harm', async () => {
    const [old, young, redis] = await Promise.all([migratedServer(), emptyServer(), startRedis()]);
    const proxy = await startProxy(old.port);
    onTestFinished(() => Promise.all([proxy.stop(), redis.stop()]));
    await old.sql(useUpIds(2000));
    for (const statement of [addShop, prune, prune, setPrice(300)]) await old.sql(statement);
    await restore(young.url, dump(old.url));
    const future = 'select from shelfgate.changes where xid > pg_current_xact_id()';
    expect(await young.sql(future)).toHaveLength(1);

    // The old server goes on, and leaves a copy in both tiers with a stamp that sees all the young one's ids.
    const settings = { redisUrl: redis.url, redisTimeoutMs: 5000 };
    const survivor = await gatewayOn(proxy.through(old.url), settings);
    await expectCachedAndFresh(survivor, old.sql, 400);

    proxy.redirect(young.port);
    await oneLease();
    expect(await until('an answer', async () => /^\d.*/.exec(await survivor.read())?.[0])).toBe(
      '3.00 from postgres',
    );
    await expectCachedAndFresh(survivor, young.sql, 500);
    expect(await (await gatewayOn(young.url, settings)).read()).toBe('5.00 from redis');

    await young.sql(prune);
    expect(await young.sql(future)).toHaveLength(0);
    await young.sql(useUpIds(2000));
    await expectCachedAndFresh(survivor, young.sql, 600);
  });

  test('writes that arrive by logical replication are seen', async () => {
    const [publisher, subscriber] = await Promise.all([
      migratedServer({ wal_level: 'logical' }),
      migratedServer(),
    ]);
    await publisher.sql(
      `${addShop}; create publication shop for table shelfgate.tenants, shelfgate.products`,
    );
    await subscriber.sql(`create subscription shop connection '${publisher.url}' publication shop`);
    const contents = 'select array_agg(key || price_minor order by key)::text as all from shelfgate.products';
    const replicate = async (statement: string) => {
      await publisher.sql(statement);
      const [{ all }] = await publisher.sql(contents);
      await until('replication', async () => (await subscriber.sql(contents))[0].all === all);
      await oneLease();
    };
    await until('the first copy', async () => {
      const ready = await subscriber.sql(`select from pg_subscription_rel where srsubstate in ('s', 'r')`);
      return ready.length === 2;
    });

    const gateway = await gatewayOn(subscriber.url);
    expect(await gateway.read()).toBe('1.00 from postgres');
    await expectCachedAndFresh(gateway, replicate, 300);
    await replicate(`delete from shelfgate.products where key = 'p1'`);
    expect(await gateway.read()).toMatch(/^undefined/);
    await replicate(
      `insert into shelfgate.products (tenant_id, key, price_minor) values ('acme', 'p1', 400)`,
    );
    expect(await gateway.read()).toBe('4.00 from postgres');
    await replicate('truncate shelfgate.products');
    expect(await gateway.read()).toMatch(/^undefined/);
  });

  test('a subscriber to the whole schema follows a new locale, and a column renamed into place', async () => {
    const [publisher, subscriber] = await Promise.all([
      migratedServer({ wal_level: 'logical' }),
      migratedServer(),
    ]);
    const onBoth = (statement) => Promise.all([publisher.sql(statement), subscriber.sql(statement)]);
    await onBoth('create table items (sku text primary key, cost int)');
    await publisher.sql('create publication shop for tables in schema shelfgate, public');
    await subscriber.sql(
      `create subscription shop connection '${publisher.url}' publication shop with (copy_data = false)`,
    );
    const request = {
      table: 'items',
      tenant: 'items',
      currency: 'USD',
      priceUnit: 'major',
      column: ['key=sku', 'price=cost'],
    };
    await withCommandClient({ url: subscriber.url, embedded: false }, (session) =>
      attach(session, request, { apply: true, lockTimeoutMs: 10_000 }),
    );
    const gateway = await gatewayOn(subscriber.url);
    const query = client(gateway.url, await tokenFor('items'));
    const replicatedPrice = async (statement, cost) => {
      await publisher.sql(statement);
      await until(
        'replication',
        async () => (await subscriber.sql('select cost from items'))[0]?.cost === cost,
      );
      await oneLease();
      return (await query('{ product(key: "a") { price { amount } } }')).data.product.price.amount;
    };

    await publisher.sql(`${addShop}; update shelfgate.products set names = '{"sv": "Lampa"}'`);
    expect(await replicatedPrice("insert into items values ('a', 1)", 1)).toBe('1.00');
    expect(await gateway.read()).toBe('1.00 from postgres');
    expect(await replicatedPrice('update items set cost = 2', 2)).toBe('2.00');
    await onBoth(
      'alter table items add next int default 3; alter table items rename cost to former; alter table items rename next to cost',
    );
    expect(await replicatedPrice('select', 3)).toBe('3.00');
    expect(await replicatedPrice('update items set cost = 4', 4)).toBe('4.00');
  });

  test('a server that comes back from a crash read-only is served, uncached', async () => {
    const server = await migratedServer();
    await server.sql(addShop);
    const gateway = await gatewayOn(server.url);
    await gateway.read();
    await server.sql(setPrice(300));
    await server.sql('alter system set default_transaction_read_only = on');
    await server.crash();
    await server.restart();
    expect(await until('an answer', async () => /^\d.*/.exec(await gateway.read())?.[0])).toBe(
      '3.00 from postgres',
    );
    await server.sql(`begin read write; ${setPrice(400)}; commit`);
    await oneLease();
    expect(await gateway.read()).toBe('4.00 from postgres');
  });
});
