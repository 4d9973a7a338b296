import { attach } from '../../../src/postgres/attach/attach.ts';
import { withCommandClient } from '../../../src/postgres/command-client.ts';
import { until } from '../../support/servers.ts';
import { dump, restore } from './postgres-faults.ts';
import { listOf, minor, upsertSql } from './writes.ts';

export function attachTenants(url: string, request) {
  return withCommandClient({ url, embedded: false }, async (client) => {
    for (const tenant of ['north', 'south']) {
      await attach(client, { tenant, currency: 'USD', ...request }, { apply: true, lockTimeoutMs: 20_000 });
    }
  });
}

const request = (price = 'cents') => ({
  table: 'items',
  tenantColumn: 'shop',
  priceUnit: 'minor',
  where: "status = 'ACTIVE'",
  column: ['key=key', 'name=name', 'slug=slug', 'category=category', 'inStock=stock', `price=${price}`],
});

let unattached: Buffer;

/** One partitioned table for both tenants, whose drafts are hidden by a condition on an enum. */
export const tableStorage = {
  isFlat: true,
  takesMutations: false,
  async setUp(sql, url) {
    await sql(`create type status as enum ('ACTIVE', 'DRAFT');
      create collation blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
      create table items (shop text, key text, name text, slug text, category text, status status, stock boolean,
        cents bigint, wholesale bigint default 100, primary key (shop, key)) partition by hash (key);
      create table even partition of items for values with (modulus 2, remainder 0);
      create table odd partition of items for values with (modulus 2, remainder 1);
      insert into items (shop, key, category, status, cents) values ('NORTH', 'decoy', 'alder-a', 'ACTIVE', 1)`);
    unattached = dump(url);
    await attachTenants(url, request());
  },
  sqlFor(shop: string, { kind, keys, rows }) {
    if (kind === 'delete') return `delete from items where shop = '${shop}' and key in (${listOf(keys)})`;
    const stored = rows.map(({ brand: _, variants: [{ inStock, price }], ...row }) => ({
      shop,
      ...row,
      stock: Number(inStock).toString(),
      cents: minor(price),
    }));
    return upsertSql('items', ['shop', 'key'], stored);
  },
};

/** Reads are refused until the table is put right, and attached again. */
const refusedAfter =
  (change: string, repair = 'select') =>
  ({ checker, postgres }) =>
    checker.holding(async () => {
      const refusals = () => checker.judge.failures.UNAVAILABLE ?? 0;
      const before = refusals();
      await postgres.sql(change);
      await until('refusals', () => refusals() > before + 20);
      await postgres.sql(repair);
      await attachTenants(postgres.url, request());
    });

/** No request may fail through these. The checker's own sessions have written before, and write on. */
export const quietSchemaChanges = {
  'a column renamed into the place of the price': ({ checker, postgres }) =>
    checker.holding(() =>
      postgres.sql(`alter table items drop if exists former, add next bigint; update items set next = cents;
        alter table items rename cents to former; alter table items rename next to cents`),
    ),
  'a price column given a wider type': ({ postgres }) =>
    postgres.sql('alter table items alter cents type numeric'),
};

export const schemaChanges = {
  'a tenant column that ignores case': refusedAfter(
    'alter table items alter shop type text collate blind',
    'alter table items alter shop type text collate "default"',
  ),
  'a category column that ignores case': refusedAfter(
    'alter table items alter category type text collate blind',
    'alter table items alter category type text collate "default"',
  ),
  'a boolean that becomes a number': refusedAfter(
    'alter table items alter stock type integer using case when stock then 3 else -3 end',
    'alter table items alter stock type boolean using stock > 0',
  ),
  'an enum label renamed': refusedAfter(
    "alter type status rename value 'ACTIVE' to 'LIVE'",
    "alter type status rename value 'LIVE' to 'ACTIVE'",
  ),

  // Both mappings get the same id.
  'a wrong mapping, a restore, and the right one': ({ checker, postgres }) =>
    checker.holding(async () => {
      const right = checker.shelves.map(({ state }) => state);
      const atCost = (row) => ({ ...row, variants: [{ ...row.variants[0], price: '1.00' }] });
      const wrong = right.map((state) => new Map([...state].map(([key, row]) => [key, atCost(row)])));
      for (const [states, price] of [
        [wrong, 'wholesale'],
        [right, 'cents'],
      ]) {
        const ends = checker.shelves.map((shelf, index) => shelf.begin(states[index]));
        await postgres.sql('drop schema shelfgate cascade; create schema shelfgate');
        await restore(postgres.url, unattached, '--schema=shelfgate', '--single-transaction');
        await attachTenants(postgres.url, request(price));
        for (const done of ends) done(checker.leaseMs);
        await checker.sweep();
      }
    }),
};
