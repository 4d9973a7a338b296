import { hash } from 'node:crypto';
import { mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { describe, expect, onTestFinished, test } from 'vitest';
import { embeddedAddress } from '../../src/postgres/embedded/address.ts';
import { createSite } from '../attach/fixture.ts';
import { temporaryFolders } from '../support/folders.ts';
import { client, secret, tokenFor } from '../support/gateway.ts';
import { runCommand, spawnGateway } from '../support/processes.ts';
import { sqlOn } from '../support/servers/postgres.ts';
import { hasServers } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { format1, handedOut, releasedMigrations } from './format-1.ts';

const newFolder = temporaryFolders();

test('the released migrations are as they were released', () => {
  expect(hash('sha256', releasedMigrations.map(({ sql }) => sql).join(''))).toBe(
    '784c54bdad52666c4bd8397b9068d86e9cb6e57647d3ce7f983cf7b43f1ae3d3',
  );
});

async function expectWholeAndWatched(url, sql) {
  const acme = client(url, handedOut.token);
  const { data, errors } = await acme(`{
    node(id: "${handedOut.idOfLamp}") { ... on Product {
      key name ar: name(locale: "ar") slug description arabic: description(locale: "ar") imageUrl category inStock
      views status price { amount } images { url } categories variants { key priceHistory { price { amount } } } } }
    next: products(sort: PRICE_ASC, after: "${handedOut.cursorOfRug}") { nodes { key } }
    newest: products(sort: NEWEST) { nodes { key } }
    found: products(search: "مصباح", sort: NAME, locale: "ar") { nodes { key } } }`);
  expect(errors).toBeUndefined();
  expect(data).toEqual({
    node: {
      ...{ key: 'lamp', name: 'Lamp', ar: 'مصباح', slug: 'a-lamp', description: 'Bright', arabic: 'ساطع' },
      ...{ imageUrl: '/lamp.png', category: 'light', inStock: true, views: 42, status: 'ACTIVE' },
      price: { amount: '19.99' },
      images: [{ url: '/lamp.png' }],
      categories: ['light'],
      variants: [{ key: 'lamp', priceHistory: [{ price: { amount: '19.99' } }] }],
    },
    next: { nodes: [{ key: 'lamp' }] },
    newest: { nodes: [{ key: 'lamp' }, { key: 'rug' }] },
    found: { nodes: [{ key: 'lamp' }] },
  });
  const setPrice = (key, amount, more = '') => `mutation { setPrices(input: {
    prices: [{ key: "${key}", amount: "${amount}" }] ${more} }) { replayed products { name price { amount } } } }`;
  expect((await acme(setPrice('lamp', '15.00', 'idempotencyKey: "spring"'))).data.setPrices).toEqual({
    replayed: true,
    products: [{ name: 'Lamp', price: { amount: '15.00' } }],
  });

  const items = client(url, await tokenFor('items'));
  expect((await items('{ products { nodes { category name(locale: "ar") } } }')).data.products.nodes).toEqual(
    [{ category: 'desks', name: 'مكتب' }],
  );
  expect((await items(setPrice('1', '240.00'))).data.setPrices.products).toHaveLength(1);

  const writes = [
    ['acme', 'lamp', '19.99', "update shelfgate.products set price_minor = 700 where key = 'lamp'"],
    ['items', '1', '240.00', 'update "Items" set cost = 7'],
    ['north', 'a', '1.00', "update stalls_rest set cents = 700 where stall = 'north'"],
    ['south', 'a', '2.00', 'update stalls set cents = 700'],
  ];
  for (const [tenant, key, before, write] of writes) {
    const query = client(url, await tokenFor(tenant));
    const read = async () => {
      const { data, extensions } = await query(
        `query @explain { product(key: "${key}") { price { amount } } }`,
      );
      return [data.product.price.amount, extensions.explain.lookups[0].tier];
    };
    await read();
    expect(await read(), tenant).toEqual([before, 'memory']);
    await sql(write);
    await oneLease();
    expect(await read(), tenant).toEqual(['7.00', 'postgres']);
  }
}

test('an embedded folder of release 0.1.0 opens whole, and is still watched', async () => {
  const cwd = newFolder();
  const directory = join(cwd, '.shelfgate');
  mkdirSync(directory);
  const database = await PGlite.create(join(directory, 'postgres'));
  await database.exec(format1);
  await database.close();

  const gateway = await spawnGateway({ JWT_SECRET: secret }, { cwd });
  onTestFinished(() => gateway.stop());
  const { target } = embeddedAddress(openSync(join(directory, 'database.lock'), 'r'));
  await expectWholeAndWatched(gateway.url, sqlOn(target.url));
}, 120_000);

describe.skipIf(!hasServers)('a database of release 0.1.0', () => {
  const migrate = (url) => runCommand(['migrate'], { env: { DATABASE_URL: url } });

  test('is whole after migrate, and still watched', async () => {
    const site = await createSite(format1, { migrated: false });
    expect(await migrate(site.url)).toMatchObject({ code: 0, stderr: '' });
    await expectWholeAndWatched((await site.gateway()).url, site.sql);

    // Its instances answer nothing without their poll and their fills' stamp.
    for (const call of ["poll('1', '{}', null)", "fill_epoch('acme', 1, 2)"]) {
      await expect(site.sql(`select shelfgate.${call}`)).rejects.toThrow('does not exist');
    }
    const again = {
      tenant: 'north',
      table: 'stalls',
      tenantColumn: 'stall',
      currency: 'EUR',
      priceUnit: 'minor',
    };
    const { sql } = await site.attach({ ...again, column: ['key=sku', 'price=cents'] });
    expect(sql).not.toContain('trigger');
  });

  test('with an attached table that is gone, or has moved, is migrated all the same', async () => {
    const damage = 'drop table stalls; alter table "Items" alter id type text';
    const site = await createSite(`${format1} ${damage}`, { migrated: false });
    expect((await migrate(site.url)).stdout).toContain('public.stalls is served uncached until');
    const answerOf = (tenant) => site.query('{ products { totalCount } }', undefined, tenant);
    expect((await answerOf('acme')).data.products.totalCount).toBe(2);
    expect((await answerOf('north')).errors[0].message).toContain('public.stalls is gone');
    expect((await answerOf('items')).errors[0].message).toContain('was bigint, and is now text');
  });

  test('gets new triggers when their generated text has changed, and only then', async () => {
    const site = await createSite(format1, { migrated: false });
    await migrate(site.url);
    const triggers = () =>
      site.sql("select oid from pg_trigger where tgname like 'shelfgate%' order by tgrelid, tgname");
    const first = await triggers();
    await migrate(site.url);
    expect(await triggers()).toEqual(first);
    await site.sql("update shelfgate.sources set script_hash = 'of another release' where id = 2");
    await migrate(site.url);
    const renewed = (await triggers()).filter(({ oid }) => !first.some((it) => it.oid === oid));
    expect(renewed).toHaveLength(4);
  });
});
