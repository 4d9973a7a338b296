import { describe, expect, onTestFinished, test } from 'vitest';
import { migratedServer } from '../freshness/private-shop.ts';
import { connect } from '../support/servers/postgres.ts';
import { createDatabase, hasServers, until } from '../support/servers.ts';

/** The keys whose stored words are missing, left over, or not what their rows give now. */
const wrongSql = `select key from shelfgate.products p full join shelfgate.search_documents d using (tenant_id, key)
  where p.created_at is null or strip(d.words) is distinct from strip(shelfgate.product_words(tenant_id, key, name, names, attributes))`;

async function createCatalog() {
  const database = await createDatabase();
  onTestFinished(database.drop);
  await database.sql(`insert into shelfgate.tenants values ('a', 'USD', 2), ('b', 'USD', 2);
    insert into shelfgate.products (tenant_id, key, name) values ('a', 'p', 'Lamp'), ('a', 'q', 'Desk'), ('b', 'p', 'Mug');
    insert into shelfgate.variants (tenant_id, key, product_key, sku) values ('a', 'v1', 'p', 'one'), ('a', 'v2', 'p', 'two')`);
  const session = async () => {
    const client = await connect(database.url);
    onTestFinished(() => client.end());
    return client;
  };
  return { ...database, session };
}

describe.skipIf(!hasServers)('stored words', () => {
  test('follow every kind of plain SQL', async () => {
    const { sql } = await createCatalog();
    for (const statement of [
      `update shelfgate.products set name = 'Chair', names = '{"de": "Stuhl"}' where key = 'q'`,
      `update shelfgate.products set attributes = '[{"name": "brand", "value": "Acme"}]'`,
      `update shelfgate.variants set sku = sku || 'x', options = '[{"name": "size", "value": "XL"}]'`,
      "update shelfgate.variants set product_key = 'q' where key = 'v2'",
      "update shelfgate.products set key = 'r' where key = 'q'",
      "insert into shelfgate.products (tenant_id, key, name) values ('a', 'p', 'Vase'), ('a', 's', null) on conflict (tenant_id, key) do update set name = excluded.name",
      "set session_replication_role = replica; update shelfgate.products set name = 'Rug' where key = 'p'; reset all",
      "delete from shelfgate.variants where key = 'v1'",
      'truncate shelfgate.variants',
      "delete from shelfgate.products where key = 'r'",
      'delete from shelfgate.search_documents',
      "delete from shelfgate.tenants where id = 'b'",
      'truncate shelfgate.products',
    ]) {
      await sql(statement);
      expect([statement, await sql(wrongSql)]).toEqual([statement, []]);
    }
  });

  test('are left alone by a change of price or stock', async () => {
    const { sql } = await createCatalog();
    const versions = () =>
      sql('select xmin::text, xmax::text from shelfgate.search_documents order by tenant_id, key');
    const before = await versions();
    await sql(`update shelfgate.products set price_minor = 5, in_stock = true, name = name where key = 'q';
      update shelfgate.variants set price_minor = 5, in_stock = true`);
    expect(await versions()).toEqual(before);
  });

  test('have the changes of two writers of one product, who hold up no other product', async () => {
    const { sql, session } = await createCatalog();
    const [first, second] = [await session(), await session()];
    await first.sql("begin; update shelfgate.variants set sku = 'three' where key = 'v1'");
    const waiting = second.sql(
      "update shelfgate.products set name = 'Torch' where tenant_id = 'a' and key = 'p'",
    );
    await until('the second writer to wait', async () => {
      const rows = await sql(
        "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'",
      );
      return rows.length > 0;
    });
    await sql("set lock_timeout = 1000; update shelfgate.products set name = 'Torch' where key = 'q'");
    await first.sql('commit');
    await waiting;
    expect(await sql(wrongSql)).toEqual([]);
  });

  test('fail no write, however much text it has', async () => {
    const { sql } = await createCatalog();
    const text = (first) =>
      `(select string_agg(chr(${first} + n % 20000), '') from generate_series(1, 70000) n)`;
    await sql(`update shelfgate.products set name = repeat('ﷺ x1', 9000) || ${text(0x20000)},
        attributes = jsonb_build_array(jsonb_build_object('name', 'n', 'value', ${text(0x24000)})) where key = 'p';
      update shelfgate.variants set sku = ${text(0x28000)};
      update shelfgate.products set name = repeat('𐐀', 4000) || E' \\\\ '' : \\x1e ' || repeat('9', 3000) where key = 'q'`);
    expect(await sql(wrongSql)).toEqual([]);
  });
});

describe.skipIf(!hasServers)('stored words on another server', () => {
  test('are derived by a logical subscriber, whatever the publisher sends of its own', async () => {
    const [publisher, subscriber] = await Promise.all([
      migratedServer({ wal_level: 'logical' }),
      migratedServer(),
    ]);
    await publisher.sql(`insert into shelfgate.tenants values ('a', 'USD', 2);
      insert into shelfgate.products (tenant_id, key, name) values ('a', 'p', 'Lamp');
      insert into shelfgate.variants (tenant_id, key, product_key, sku) values ('a', 'v', 'p', 'one');
      create publication shop for table shelfgate.tenants, shelfgate.products, shelfgate.variants, shelfgate.search_documents`);
    await subscriber.sql(`create subscription shop connection '${publisher.url}' publication shop`);
    const words =
      "select string_agg(key || strip(words)::text, ' ' order by key) as all from shelfgate.search_documents";
    for (const statement of [
      'select',
      "insert into shelfgate.products (tenant_id, key, name) values ('a', 'q', 'Desk'), ('a', 'r', 'Mug')",
      "update shelfgate.variants set sku = 'two'; update shelfgate.products set key = 's', name = 'Rug' where key = 'q'",
      "delete from shelfgate.variants; delete from shelfgate.products where key = 'r'",
    ]) {
      await publisher.sql(statement);
      const [{ all }] = await publisher.sql(words);
      await until(`the words after ${statement}`, async () => (await subscriber.sql(words))[0].all === all);
    }
    expect(await subscriber.sql(wrongSql)).toEqual([]);
  });
});
