import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { migrate } from '../../src/postgres/migrate.ts';
import { newAuthor, signature, signedByVariantSql } from '../../src/postgres/prices/author.ts';
import { statementFor } from '../../src/postgres/statement.ts';
import { createDatabase, hasServers, startPostgres, until } from '../support/servers.ts';

async function openDatabase() {
  const database = await createDatabase();
  const client = new pg.Client(database.url);
  await client.connect();
  onTestFinished(() => client.end().then(database.drop));
  const sql = async (text, values = undefined) => (await client.query(text, values)).rows;
  await sql(`set search_path = shelfgate; insert into tenants values ('acme', 'USD', 2);
    insert into price_lists values ('acme', 'eu', 'EUR', 2)`);
  let seen = 0;
  /** What a script adds to the history. */
  async function recordsOf(script) {
    await sql(script);
    const rows = await sql(
      `select id, concat_ws(' ', variant_key, coalesce(sale_key, list_id), coalesce(price_minor::text, 'gone'),
        compare_at_minor, extract(year from ends_at)) as told from price_history where id > $1 order by id`,
      [seen],
    );
    seen = rows.at(-1)?.id ?? seen;
    return [...new Set(rows.map(({ told }) => told))].sort();
  }
  return { sql, recordsOf };
}

const stock = `insert into products (tenant_id, key, price_minor) values ('acme', 'a', 100), ('acme', 'b', null);
  insert into variants (tenant_id, key, product_key, price_minor) values ('acme', 'b1', 'b', 200);
  insert into list_prices values ('acme', 'eu', 'a', 'a', 90, 95);
  insert into sales (tenant_id, key, ends_at) values ('acme', 'sale', '2100-06-01');
  insert into sale_prices values ('acme', 'sale', 'b', 'b1', 150)`;

describe.skipIf(!hasServers)('the price history', () => {
  test.each(['origin', 'replica'])('every write of a price is recorded, in the role %s', async (role) => {
    const { sql, recordsOf } = await openDatabase();
    await sql(`set session_replication_role = ${role}`);
    expect(await recordsOf(stock)).toEqual([
      'a default 100',
      'a eu 90 95',
      'b1 default 200',
      'b1 sale 150 2100',
    ]);
    expect(await recordsOf("update products set name = 'x'; update sales set key = key")).toEqual([]);
    expect(await recordsOf('update variants set compare_at_minor = 300')).toEqual(['b1 default 200 300']);
    expect(await recordsOf("update sales set ends_at = '2101-06-01'")).toEqual(['b1 sale 150 2101']);
    expect(await recordsOf('delete from sales')).toEqual(['b1 sale gone']);
    expect(await recordsOf('delete from list_prices')).toEqual(['a eu gone']);
    expect(await recordsOf("update products set key = 'c' where key = 'a'")).toEqual([
      'a default gone',
      'c default 100',
    ]);
    expect(await recordsOf('truncate products, variants')).toEqual(['b1 default gone', 'c default gone']);
  });

  test('a removed tenant or list leaves no prices in the history', async () => {
    const { sql } = await openDatabase();
    await sql(`${stock}; update sales set list_id = 'eu'; delete from price_lists`);
    expect(await sql("select from price_history where list_id = 'eu' and price_minor is not null")).toEqual(
      [],
    );
    expect(await sql('select from sales')).toEqual([]);
    await sql(`insert into sales (tenant_id, key) values ('acme', 'sale');
    insert into sale_prices values ('acme', 'sale', 'b', 'b1', 150); delete from tenants`);
    expect(await sql('select from price_history')).toEqual([]);
  });

  test('a record has its signature, or else the role and an id for its transaction', async () => {
    const { sql } = await openDatabase();
    const latest = () =>
      sql(`select distinct on (variant_key) change_id as "changeId", actor from price_history
      order by variant_key, id desc`);
    const [ann, bob] = [newAuthor('ann'), newAuthor('bob')];
    const signed = signature(ann);
    await sql('begin');
    await sql(signed.text, signed.values);
    await sql(
      "insert into products (tenant_id, key, price_minor) values ('acme', 'a', 1), ('acme', 'b', 1); commit",
    );
    expect(await latest()).toEqual([ann, ann]);

    const both = statementFor(
      'acme',
      (bind) => `update products set price_minor = 2
      where tenant_id = $1 and ${signedByVariantSql(Object.entries({ a: bob, b: ann }), bind)}`,
    );
    await sql(both.text, both.values);
    expect(await latest()).toEqual([bob, ann]);

    await sql('begin; update products set price_minor = 3');
    const [own] = await sql('select change_id() as "changeId", session_user as actor');
    await sql('commit');
    expect(await latest()).toEqual([own, own]);
  });

  test('a long transaction is timed at its commit', async () => {
    const { sql } = await openDatabase();
    await sql(`begin; ${stock}`);
    await sleep(30);
    const [{ before }] = await sql('select clock_timestamp()::text as before');
    await sql('commit');
    const timed =
      'select distinct committed_at > $1 as late from price_history left join slow_commits using (began_at)';
    expect(await sql(timed, [before])).toEqual([{ late: true }]);
  });

  test("a logical subscriber has the publisher's records, and adds none", async () => {
    const [publisher, subscriber] = await Promise.all([
      startPostgres({ settings: { wal_level: 'logical' } }),
      startPostgres(),
    ]);
    for (const { url, stop } of [publisher, subscriber]) {
      onTestFinished(stop);
      await withCommandClient({ url, embedded: false }, migrate);
    }
    await publisher.sql(`set local search_path = shelfgate; insert into tenants values ('acme', 'USD', 2);
    insert into products (tenant_id, key, price_minor) values ('acme', 'a', 1);
    create publication shop for table tenants, products, price_history, slow_commits`);
    await subscriber.sql(`create subscription shop connection '${publisher.url}' publication shop`);
    const unready = "select from pg_subscription_rel where srsubstate not in ('s', 'r')";
    await until('the first copy', async () => (await subscriber.sql(unready)).length === 0);
    await publisher.sql('update shelfgate.products set price_minor = 2; truncate shelfgate.products');
    await until(
      'replication',
      async () => (await subscriber.sql('select from shelfgate.products')).length === 0,
    );

    const history = 'select price_minor from shelfgate.price_history order by id';
    expect((await subscriber.sql(history)).map(({ price_minor }) => price_minor)).toEqual(['1', '2', null]);
  });
});

test.skipIf(!hasServers)(
  'products can be truncated together with their history, and loaded again at once',
  async () => {
    const { sql } = await openDatabase();
    const load =
      "insert into products (tenant_id, key, price_minor) select 'acme', n, n from generate_series(1, 600) n";
    await sql(load);
    await sql(`truncate products, variants, price_history; ${load}`);
    expect(await sql('select from price_history')).toHaveLength(600);
  },
);
