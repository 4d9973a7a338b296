import { describe, expect, onTestFinished, test } from 'vitest';
import { Snapshot } from '../../src/domain/stamp.ts';
import { KnownChanges } from '../../src/freshness/known-changes.ts';
import { connect, hasServers } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';

/** A product's price and the tier that gave it. */
async function sourceOf(query, key = 'p1') {
  await oneLease();
  const { data, extensions } = await query(`query @explain { product(key: "${key}") { price { amount } } }`);
  return `${data.product?.price.amount} from ${extensions.explain.lookups[0].tier}`;
}

/** The log rows that as many single updates leave, without the time that those would take. */
const manyChanges = (count) => `insert into shelfgate.changes (source_id, tenant_id, scopes, weight)
  select 1, 'acme', array['key:other' || n, 'lists:price[]'], 7 from generate_series(1, ${count}) n`;

describe.skipIf(!hasServers)('[neighbours] the change log', () => {
  test('a statement of thousands of rows leaves the other products warm', async () => {
    const shop = await createShop({ products: someProducts(3001) });
    await sourceOf(shop.query);
    await sourceOf(shop.query, 'p2');
    await shop.sql("update shelfgate.products set price_minor = 7 where key <> 'p1'");
    expect(await sourceOf(shop.query)).toBe('1.00 from memory');
    expect(await sourceOf(shop.query, 'p2')).toBe('0.07 from postgres');
  });

  test('a poll reads no row of a transaction that is still open', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const [open, poller] = await Promise.all([connect(shop.database.url), connect(shop.database.url)]);
    onTestFinished(() => Promise.all([open.end(), poller.end()]));
    const poll = async ({ xmax, inProgress }) => {
      await poller.sql('begin');
      const rowsRead = `select pg_stat_get_xact_tuples_returned(indexrelid)::int as count
        from pg_index where indrelid = 'shelfgate.changes'::regclass`;
      const [before] = await poller.sql(rowsRead);
      const [{ found }] = await poller.sql('select shelfgate.poll_changes($1, $2, null) as found', [
        xmax,
        inProgress,
      ]);
      const [after] = await poller.sql(rowsRead);
      await poller.sql('commit');
      return { snapshot: Snapshot.parse(found.snapshot), read: after.count - before.count };
    };

    let { snapshot } = await poll(Snapshot.empty);
    await open.sql(`begin; ${manyChanges(5000)}`);
    for (let price = 1; price <= 3; price++) {
      await shop.sql(`update shelfgate.products set price_minor = ${price}`);
      const next = await poll(snapshot);
      expect(next.read).toBeLessThan(10);
      ({ snapshot } = next);
    }
    await open.sql('commit');
    expect((await poll(snapshot)).read).toBeGreaterThanOrEqual(5000);
  });

  test("a transaction too large for a poll empties its own tenant's cache alone", async () => {
    const shop = await createShop({ products: someProducts(2) });
    await shop.addTenant('quiet', 'USD', someProducts(2));
    const quiet = await shop.as('quiet');
    for (const query of [shop.query, quiet]) for (const key of ['p1', 'p2']) await sourceOf(query, key);

    await shop.sql(`update shelfgate.products set price_minor = 7 where key = 'p2'; ${manyChanges(25_000)}`);
    expect(await sourceOf(quiet)).toBe('1.00 from memory');
    expect(await sourceOf(quiet, 'p2')).toBe('0.07 from postgres');
    expect(await sourceOf(shop.query, 'p2')).toBe('0.07 from postgres');
    expect(await sourceOf(shop.query)).toBe('1.00 from postgres');
  });

  test('[plain-sql] its rows cannot be deleted or altered by hand, and emptying it is noticed', async () => {
    const shop = await createShop({ products: someProducts(1) });
    await sourceOf(shop.query);
    await shop.sql('update shelfgate.products set price_minor = 7');
    for (const statement of [
      'delete from shelfgate.changes',
      "update shelfgate.changes set tenant_id = 'x'",
    ]) {
      await expect(shop.sql(statement)).rejects.toThrow('may still need these rows');
      await expect(shop.sql(`set session_replication_role = replica; ${statement}`)).rejects.toThrow(
        'may still need',
      );
    }
    await shop.sql('truncate shelfgate.changes');
    expect(await sourceOf(shop.query)).toBe('0.07 from postgres');
  });

  test.each(["delete from shelfgate.tenants where id = 'acme'", 'truncate shelfgate.tenants'])(
    "[tenants-apart] a tenant's products do not come back under a new tenant of its id after: %s",
    async (removal) => {
      const shop = await createShop({ products: someProducts(1), currency: 'EUR' });
      await sourceOf(shop.query);
      await shop.sql(removal);
      await shop.addTenant('acme', 'JPY');
      expect(await sourceOf(shop.query)).toMatch(/^undefined/);
    },
  );
});

describe('[neighbours] what an instance remembers', () => {
  const stamp = { epoch: 'e', snapshot: new Snapshot(1, []) };

  function learner(capacity) {
    const known = new KnownChanges(capacity);
    let xid = 0;
    for (const tenant of ['busy', 'quiet']) known.setEpoch(tenant, 'e');
    const learn = (tenantId, scopes) => {
      const changes = [{ xid: ++xid, tenantId, scopes }];
      known.apply({ run: '', snapshot: new Snapshot(xid + 1, []), now: 0, changes, omitted: [] });
    };
    return { known, learn };
  }

  test('a scope takes one place however often it changes', () => {
    const { known, learn } = learner(10);
    for (let times = 0; times < 1000; times++) learn('busy', [`key:${times % 5}`]);
    expect(known.isCurrent('busy', ['key:untouched'], stamp)).toBe(true);
  });

  test('the tenant that takes most room is the one to be forgotten', () => {
    const { known, learn } = learner(10);
    learn('quiet', ['key:0']);
    for (let times = 0; times < 1000; times++) learn('busy', [`key:${times}`]);
    expect(known.size).toBeLessThanOrEqual(10);
    expect(known.isCurrent('quiet', ['key:1'], stamp)).toBe(true);
    expect(known.isCurrent('quiet', ['key:0'], stamp)).toBe(false);
    expect(known.isCurrent('busy', ['key:0'], stamp)).toBe(false);
  });
});
