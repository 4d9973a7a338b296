import { describe, expect, onTestFinished, test } from 'vitest';
import { Connections, sqlState } from '../../src/postgres/connections.ts';
import { connect, hasServers, startPgBouncer, startProxy, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const deadlineMs = 1000;
const setPrice = (key, minor) => ({
  text: 'update shelfgate.products set price_minor = $2 where key = $1',
  values: [key, minor],
});
const setPrices = 'mutation($input: SetPricesInput!) { setPrices(input: $input) { replayed } }';

async function pooledShop(poolerSettings = []) {
  const shop = await createShop({ products: someProducts(3) });
  const pooler = await startPgBouncer(shop.database.url, poolerSettings);
  onTestFinished(pooler.stop);
  const others = `select from pg_stat_activity
    where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()`;
  return {
    ...shop,
    pooler,
    async session(url = shop.database.url) {
      const session = await connect(url);
      onTestFinished(session.end);
      return session;
    },
    pool(url = pooler.url) {
      const pool = new Connections({ url, embedded: false }, 2, deadlineMs);
      onTestFinished(() => pool.close());
      return pool;
    },
    blocked: () => shop.sql(`${others} and wait_event_type = 'Lock'`),
    atRest: () => until('rest', async () => (await shop.sql(`${others} and state <> 'idle'`)).length === 0),
    prices: async () =>
      (await shop.sql('select price_minor from shelfgate.products order by key')).map(
        (row) => row.price_minor,
      ),
  };
}

describe.skipIf(!hasServers)('transactions', () => {
  test('a mutation refused behind a pooler never overwrites one that was acknowledged later', async () => {
    const shop = await pooledShop();
    const gateway = await shop.addGateway({ databaseUrl: shop.pooler.url });
    const holder = await shop.session();
    await holder.sql(`begin; select from shelfgate.products where key = 'p1' for update`);
    const prices = ['p1', 'p2'].map((key) => ({ key, amount: '7.00' }));
    const refused = await Promise.all([
      gateway.query(setPrices, { input: { prices } }),
      gateway.query(setPrices, { input: { prices, idempotencyKey: 'once' } }),
    ]);
    expect(refused.map(({ errors }) => errors[0].extensions.code)).toEqual(['UNAVAILABLE', 'UNAVAILABLE']);
    expect(await shop.blocked()).toEqual([]);

    await gateway.setPrices([{ key: 'p2', amount: '9.00' }]);
    await holder.sql('commit');
    await shop.atRest();
    expect([await gateway.priceOf('p1'), await gateway.priceOf('p2')]).toEqual(['1.00', '9.00']);
    expect((await gateway.setPrices(prices, { idempotencyKey: 'once' })).replayed).toBe(false);
  });

  test('time in the queue of a pooler counts against a write', async () => {
    const shop = await pooledShop(['default_pool_size = 1']);
    const pool = shop.pool();
    await pool.use((query) => query({ text: 'select' }));
    const hog = await shop.session(shop.pooler.url);
    await hog.sql('begin');
    await expect(pool.transact((query) => query(setPrice('p1', 7)))).rejects.toThrow('did not answer');
    await hog.sql('commit');
    await hog.sql('select');
    expect(await shop.prices()).toEqual(['100', '200', '300']);
  });

  test('the statements of a write and its deferred triggers share one deadline, in Postgres', async () => {
    const shop = await pooledShop();
    await shop.sql(`create function dawdle() returns trigger language plpgsql as
        $$ begin perform pg_sleep(0.5); return null; end $$;
      create constraint trigger dawdle after update on shelfgate.products initially deferred
        for each row execute function dawdle()`);
    const pause = { text: 'select pg_sleep(0.5)' };
    const outcomes = [pause, setPrice('p1', 7)].map((second) =>
      shop
        .pool()
        .transact((query) => query(pause).then(() => query(second)))
        .catch(sqlState),
    );
    expect(await Promise.all(outcomes)).toEqual(['57014', '57014']);
    expect(await shop.prices()).toEqual(['100', '200', '300']);
  });

  test('a commit that the network holds up is dead by the time that the write is reported as failed', async () => {
    const shop = await pooledShop();
    const proxy = await startProxy(shop.pooler.port);
    onTestFinished(proxy.stop);
    const write = shop
      .pool(proxy.through(shop.pooler.url))
      .transact((query) => query(setPrice('p1', 7)).then(proxy.hold));
    await expect(write).rejects.toThrow('may have been applied');
    proxy.resume();
    await shop.atRest();
    expect(await shop.prices()).toEqual(['100', '200', '300']);
  });

  test('a write can roll back and still give its result, and one that hides an error is not committed', async () => {
    const shop = await pooledShop();
    const pool = shop.pool(shop.database.url);
    const undone = pool.transact(async (query, rollBack) => {
      await query(setPrice('p1', 7));
      rollBack();
      return 'result';
    });
    expect(await undone).toBe('result');
    const careless = pool.transact(async (query) => {
      await query(setPrice('p2', 7));
      await query({ text: 'select 1 / 0' }).catch(() => {});
    });
    await expect(careless).rejects.toThrow('aborted');
    await pool.transact((query) => query(setPrice('p3', 7)));
    expect(await shop.prices()).toEqual(['100', '200', '7']);
  });

  test('behind a pooler, Postgres cancels a slow read, and no setting stays with the session', async () => {
    const shop = await pooledShop(['default_pool_size = 1']);
    const pool = shop.pool();
    expect(await pool.use((query) => query({ text: 'select pg_sleep(5)' })).catch(sqlState)).toBe('57014');
    await pool.use((query) => query({ text: 'select' }));
    await pool.transact((query) => query({ text: 'select' }));
    const session = await shop.session(shop.pooler.url);
    const changed = `select name from pg_settings where source = 'session' and name <> 'application_name'`;
    expect(await session.sql(changed)).toEqual([]);
  });

  test('under a repeatable-read default, a pooled read that waits for a reload sees the new rows', async () => {
    const shop = await pooledShop();
    await shop.sql(
      `alter database ${shop.database.name} set default_transaction_isolation = 'repeatable read'`,
    );
    const pooler = await startPgBouncer(shop.database.url);
    onTestFinished(pooler.stop);
    const gateway = await shop.addGateway({ databaseUrl: pooler.url });
    expect([await gateway.priceOf('p1'), await gateway.priceOf('new')]).toEqual(['1.00', undefined]);
    const loader = await shop.session();
    await loader.sql(`begin; truncate shelfgate.products cascade;
      insert into shelfgate.products (tenant_id, key, name) values ('acme', 'p2', 'B'), ('acme', 'new', 'A')`);
    const read = gateway.query('{ products(first: 5, sort: NAME) { nodes { key } } }');
    await until('the read to wait', async () => (await shop.blocked()).length > 0);
    await loader.sql('commit');
    expect((await read).data.products.nodes).toEqual([{ key: 'new' }, { key: 'p2' }]);
  });

  test.each(['53100', '58030', '08006'])('writes that fail with %s leave cold reads alone', async (state) => {
    const shop = await createShop({ products: someProducts(3) });
    await shop.sql(`create function fail() returns trigger language plpgsql as
        $$ begin raise exception using errcode = '${state}'; end $$;
      create trigger fail before update on shelfgate.products for each row execute function fail()`);
    await shop.addTenant('other', 'USD', someProducts(1));
    const other = await shop.as('other');
    for (let retry = 0; retry < 4; retry++) {
      const { errors } = await shop.query(setPrices, { input: { prices: [{ key: 'p1', amount: '7' }] } });
      expect(errors[0].extensions.code).toBe('UNAVAILABLE');
    }
    expect(shop.parts.database.breaker.state).toBe('closed');
    expect((await other('{ product(key: "p1") { key } }')).data).toEqual({ product: { key: 'p1' } });
  });
});
