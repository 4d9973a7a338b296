import { hash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { mintToken } from '../../src/auth/tokens.ts';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { migrate } from '../../src/postgres/migrate.ts';
import { createSite, items } from '../attach/fixture.ts';
import { client, secret, startGateway, tokenFor } from '../support/gateway.ts';
import { createDatabase, hasServers } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { codes, createStore } from './fixture.ts';

const document = `mutation($input: SetPricesInput!, $list: String) { setPrices(input: $input) {
  products { key variants { price(list: $list) { amount } compareAtPrice(list: $list) { amount } } }
  userErrors { code field message } replayed changeId } }`;

/** `shown` has each variant's price and compare-at price in the list. */
async function send(query, prices, input = {} as Record<string, unknown>) {
  const { data, errors } = await query(document, { input: { prices, ...input }, list: input.list });
  expect(errors).toBeUndefined();
  const shown = data.setPrices.products.flatMap(({ key, variants }) =>
    variants.map(({ price, compareAtPrice }) =>
      [key, price?.amount ?? '-', compareAtPrice?.amount ?? []].flat().join(' '),
    ),
  );
  return { ...data.setPrices, shown };
}

describe.skipIf(!hasServers)('setPrices on variants and lists', () => {
  test('[on-time] its payload shows a sale that the same request has just started', async () => {
    const { query } = await createStore();
    const { data } = await query(`mutation {
      scheduleSale(input: { key: "now", prices: [{ key: "mug", amount: "1" }] }) { userErrors { code } }
      setPrices(input: { prices: [{ key: "mug", amount: "6" }] }) {
        products { price { amount } compareAtPrice { amount } } } }`);
    expect(data.setPrices.products).toEqual([
      { price: { amount: '1.00' }, compareAtPrice: { amount: '6.00' } },
    ]);
  });

  test('keys name variants, and each product is given once, in input order', async () => {
    const { query } = await createStore();
    const prices = [
      { key: 'm', amount: '7', compareAt: '9' },
      { key: 'mug', amount: '2' },
      { key: 's', amount: '6' },
    ];
    expect((await send(query, prices)).shown).toEqual(['shirt 6.00', 'shirt 7.00 9.00', 'mug 2.00']);
    expect((await send(query, prices)).changeId).toBeNull();
    expect((await send(query, [{ key: 'm', amount: '8' }])).shown[1]).toBe('shirt 8.00 9.00');
    expect((await send(query, [{ key: 'm', amount: '8', compareAt: null }])).shown[1]).toBe('shirt 8.00');
    expect((await send(query, [{ key: 'shirt', amount: '1' }])).userErrors).toMatchObject([
      { code: 'INVALID_VALUE', message: expect.stringContaining('has variants') },
    ]);
  });

  test('ifAmountIs means the regular price, also during a sale', async () => {
    const { query, sql, priceElsewhere } = await createStore();
    await priceElsewhere();
    await sql("update shelfgate.sales set starts_at = now() - interval '1 day'");
    expect(codes(await send(query, [{ key: 'mug', amount: '6', ifAmountIs: '0.04' }]))).toEqual([
      'PRICE_CHANGED input.prices.0.ifAmountIs',
    ]);
    expect((await send(query, [{ key: 'mug', amount: '6', ifAmountIs: '5' }])).shown).toEqual([
      'mug 0.04 6.00',
    ]);
  });

  test('a list has its own currency, dry runs, conditions and receipts', async () => {
    const { query, sql, setPrices, priceOf, column } = await createStore();
    await sql(`insert into shelfgate.price_lists (tenant_id, id, currency, digits, over_id)
      values ('acme', 'jp', 'JPY', 0, null), ('acme', 'club', 'USD', 2, 'default')`);
    await oneLease();
    const mug = [{ key: 'mug', amount: '700', compareAt: '900' }];
    expect(codes(await setPrices(mug, { list: 'mars' }))).toEqual(['NOT_FOUND input.list']);
    expect(
      codes(await setPrices([{ key: 'mug', amount: '1.5' }], { list: 'jp', currencyCode: 'USD' })),
    ).toEqual(['CURRENCY_MISMATCH input.currencyCode', 'INVALID_AMOUNT input.prices.0.amount']);
    expect(await send(query, mug, { list: 'jp', dryRun: true })).toMatchObject({
      shown: ['mug 700 900'],
      changeId: null,
    });
    expect(await column('select * from shelfgate.list_prices')).toEqual([]);

    const once = { list: 'jp', currencyCode: 'jpy', idempotencyKey: 'k' };
    const first = await send(query, mug, once);
    expect(
      (await send(query, [{ key: 'mug', amount: '600', ifAmountIs: '700' }], { list: 'jp' })).shown,
    ).toEqual(['mug 600 900']);
    expect(await send(query, mug, once)).toEqual({ ...first, shown: ['mug 700 900'], replayed: true });
    const other = [{ key: 'mug', amount: '7', compareAt: '9' }];
    expect(codes(await setPrices(other, { idempotencyKey: 'k' }))).toEqual([
      'IDEMPOTENCY_CONFLICT input.idempotencyKey',
    ]);

    const fromBeneath = () => send(query, [{ key: 'mug', amount: '4', ifAmountIs: '5' }], { list: 'club' });
    expect((await Promise.all([fromBeneath(), fromBeneath()])).flatMap(({ shown }) => shown)).toEqual([
      'mug 4.00',
    ]);
    expect(await priceOf('mug')).toBe('5.00');
  });

  test('requests that share a commit keep their own errors, actors and change ids', async () => {
    const { url, sql, column, parts, begin } = await createStore();
    await sql(`insert into shelfgate.products (tenant_id, key, price_minor) select 'acme', n, 100 from generate_series(1, 9) n;
      alter table shelfgate.products add check (price_minor <> 666)`);
    const tokens = [...'abcde'].map((subject) =>
      mintToken(secret, {
        tenant: 'acme',
        scope: 'catalog:read catalog:write',
        expiresInSeconds: 60,
        subject,
      }),
    );
    const users = (await Promise.all(tokens)).map((token) => client(url, token));

    /** Keeps the first transaction from starting until all the requests have arrived. */
    async function together(...requests) {
      const gate = Promise.withResolvers<void>();
      const run = parts.database.run.bind(parts.database);
      const [arrivals, runs] = [vi.spyOn(parts.sharedCommits, 'run'), vi.spyOn(parts.database, 'run')];
      arrivals.mockClear();
      runs.mockImplementation((id, priority, work) => gate.promise.then(() => run(id, priority, work)));
      const outcomes = requests.map((prices, index) => send(users[index], prices));
      await vi.waitUntil(() => arrivals.mock.calls.length === requests.length, {
        interval: 1,
        timeout: 5000,
      });
      runs.mockRestore();
      gate.resolve();
      return outcomes;
    }
    const to = (amount, ...keys) => keys.map((key) => ({ key: String(key), amount }));

    const holder = await begin();
    await holder.query("select from shelfgate.products where key = '5' for update");
    const [blocked, ...others] = await together(to('2', 4, 5), to('3', 1), to('4', 2, 's'), to('5', 3), [
      ...to('6', 6),
      { key: '7', amount: '6', ifAmountIs: '9' },
    ]);
    const outcomes = await Promise.all(others);
    expect(outcomes.map(codes)).toEqual([[], [], [], ['PRICE_CHANGED input.prices.1.ifAmountIs']]);
    await holder.query('commit');
    const [a, b, c, d] = [await blocked, ...outcomes].map(({ changeId }) => changeId);
    expect(
      await column(
        'select variant_key, actor, change_id from shelfgate.price_history where length(actor) = 1 order by 1',
      ),
    ).toEqual([`1 b ${b}`, `2 c ${c}`, `3 d ${d}`, `4 a ${a}`, `5 a ${a}`, `s c ${c}`]);
    expect(new Set([a, b, c, d]).size).toBe(4);

    const withRule = await Promise.all(
      await together(to('7', 1), to('7', 2), to('6.66', 3), to('7', 8, 'gone'), to('7', 4)),
    );
    expect(withRule.map(codes)).toEqual([
      [],
      [],
      ['PRICE_NOT_STORABLE input.prices'],
      ['NOT_FOUND input.prices.1.key'],
      [],
    ]);
    expect(await column('select key from shelfgate.products where price_minor = 700 order by 1')).toEqual([
      '1',
      '2',
      '4',
    ]);
  });

  test('a shared commit that cannot begin does not hold up the requests behind it', async () => {
    const { query, parts } = await createStore();
    const gate = Promise.withResolvers<void>();
    const run = parts.database.run.bind(parts.database);
    const runs = vi.spyOn(parts.database, 'run');
    runs.mockImplementationOnce((id, priority, work) => gate.promise.then(() => run(id, priority, work)));
    const isWrite = ([, priority]) => priority === 'write';
    const stuck = send(query, [{ key: 'mug', amount: '1' }]);
    await vi.waitUntil(() => runs.mock.calls.some(isWrite), { interval: 1 });
    const behind = send(query, [{ key: 'mug', amount: '2' }]);
    try {
      await vi.waitUntil(() => runs.mock.calls.filter(isWrite).length === 2, { timeout: 5000 });
      expect((await behind).shown).toEqual(['mug 2.00']);
    } finally {
      gate.resolve();
    }
    expect((await stuck).shown).toEqual(['mug 1.00']);
  });

  test('on an attached table, a row that a trigger skips or alters stops the whole change', async () => {
    const site = await createSite(`${items}
      create function meddle() returns trigger language plpgsql as $$ begin
        if new.cost = 8 then new.cost := 7.99; end if;
        return case when new.cost <> 7 then new end;
      end $$;
      create trigger meddle before update on items for each row execute function meddle()`);
    await site.attach({ writable: true, where: 'cost > 0' });
    for (const amount of ['7', '8']) {
      const outcome = await send(site.query, [
        { key: 'a', amount: '1' },
        { key: 'b', amount },
      ]);
      expect(codes(outcome)).toEqual(['PRICE_NOT_STORABLE input.prices.1.amount']);
    }
    expect(codes(await send(site.query, [{ key: 'a', amount: '1', compareAt: '2' }]))).toEqual([
      'PRICE_NOT_STORABLE input.prices.0.compareAt',
    ]);
    expect(await site.prices(['a', 'b'])).toEqual(['10.00', '20.00']);
    expect(await send(site.query, [{ key: 'a', amount: '0' }])).toMatchObject({
      shown: ['a 0.00'],
      changeId: null,
    });
    expect(await site.prices(['a'])).toEqual([undefined]);
  });

  test('a receipt that 0.1.0 stored is replayed after the upgrade', async () => {
    const database = await createDatabase({ migrated: false });
    onTestFinished(() => database.drop());
    await database.sql('create schema shelfgate; create table shelfgate.migrations (name text primary key)');
    for (const name of ['001-catalog.sql', '002-change-log.sql', '003-freshness.sql', '004-attach.sql']) {
      await database.sql(await readFile(new URL(`../../schema/migrations/${name}`, import.meta.url), 'utf8'));
      await database.sql('insert into shelfgate.migrations values ($1)', [name]);
    }
    const texts = { slug: null, name: 'Tea', names: { ar: 'شاي' }, description: null, descriptions: null };
    const tea = { key: 'tea', ...texts, imageUrl: 'u', category: 'Drinks', inStock: true, priceMinor: '250' };
    await database.sql("insert into shelfgate.tenants values ('acme', 'USD', 2)");
    await database.sql("insert into shelfgate.idempotency_keys values ('acme', 'k', $1, $2)", [
      hash('sha256', '[["tea","250",null]]'),
      JSON.stringify([tea]),
    ]);
    await withCommandClient({ url: database.url, embedded: false }, migrate);
    const gateway = await startGateway({ databaseUrl: database.url });
    onTestFinished(() => gateway.close());
    const { data } = await client(
      gateway.url,
      await tokenFor('acme'),
    )(`mutation {
      setPrices(input: { prices: [{ key: "tea", amount: "2.5" }], idempotencyKey: "k" }) { replayed products {
        name(locale: "ar") imageUrl category inStock status attributes { name } price { amount } variants { key } } } }`);
    expect(data.setPrices).toEqual({
      replayed: true,
      products: [
        {
          name: 'شاي',
          imageUrl: 'u',
          category: 'Drinks',
          inStock: true,
          status: 'ACTIVE',
          attributes: [],
          price: { amount: '2.50' },
          variants: [{ key: 'tea' }],
        },
      ],
    });
  });
});
