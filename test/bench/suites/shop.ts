import { isDeepStrictEqual } from 'node:util';
import { attach } from '../../../src/postgres/attach/attach.ts';
import { presetText } from '../../../src/postgres/attach/presets.ts';
import { connect } from '../../support/servers.ts';
import { vendureRows, vendureTables } from '../../support/vendure.ts';
import { migrate } from '../catalogs.ts';
import { figure, median, medianOf, millisecondsOf, ratio } from '../figures.ts';
import { ask, card, cart, listing, signIn } from '../requests.ts';
import { inTurn, onStage, prime } from '../stage.ts';
import { seededRandom, times } from '../workloads.ts';
import { assertAllAnswered, player, recordTape } from '../wrk.ts';

const variants = 5;
const collections = 50;
const [attached, builtIn] = [signIn('vendure'), signIn('own')];

const pageQuery =
  `query Page($key: String!) { product(key: $key) { ${card.replace('id ', '')} slug categories description
  variants { key sku inStock selectedOptions { name value } price { amount } } } }`.replace(/\s+/g, ' ');
const page = (key: number, caller = attached) => ({
  ...caller,
  query: pageQuery,
  variables: { key: `${key}` },
});

/** The same catalog in the built-in tables. */
const ownRows = `insert into shelfgate.tenants values ('own', 'USD', 2);
  insert into shelfgate.products (tenant_id, key, name, slug, description, image_url, category)
    select 'own', "baseId", name, slug, description, 'preview/' || "baseId" || '.jpg', 'Department ' || "baseId" % ${collections} + 1
    from product_translation;
  insert into shelfgate.variants (tenant_id, product_key, key, sku, in_stock, position, price_minor, options)
    select 'own', "productId", 'v' || v.id, sku, true, v.id, price, jsonb_build_array(jsonb_build_object('name', 'Size', 'value', name))
    from product_variant v join product_variant_price on "variantId" = v.id join product_option_translation on "baseId" = v.id`;

/** One row of each of these is changed: the commonest writes, then a link that comes and goes. */
const writes = {
  product_variant_price: (n) => `update product_variant_price set price = price + 1 where id = ${n}`,
  stock_level: (n) => `update stock_level set "stockOnHand" = "stockOnHand" + 1 where id = ${n}`,
  product_variant: (n) => `update product_variant set sku = sku || 'x' where id = ${n}`,
  product_translation: (n) => `update product_translation set name = name || 'x' where id = ${n}`,
  product: (n) => `update product set enabled = not enabled where id = ${n}`,
  product_variant_facet_values_facet_value: (n) =>
    `insert into product_variant_facet_values_facet_value values (${n}, 1)`,
};

async function warmPages(bench, server, products: number) {
  const { rounds, seconds, warmUp } = bench.options;
  const hot = Math.min(products / 2, 5000);
  const callers = [attached, builtIn];
  const keys = times(hot, (index) => `${index + 1}`);
  const carts = times(Math.ceil(hot / 50), (n) => keys.slice(50 * n, 50 * n + 50));
  for (const caller of callers)
    await prime(
      server,
      carts.map((some) => cart(some, caller)),
    );
  const [theirs, ours] = await Promise.all(callers.map((caller) => ask(server.origin, page(7, caller))));
  for (const variant of ours.product.variants) variant.key = variant.key.slice(1);
  if (!isDeepStrictEqual(theirs, ours))
    throw new Error(`The two catalogs differ: ${JSON.stringify([theirs, ours])}`);

  const measured = new Map(callers.map((caller) => [caller, []]));
  for (let round = -1; round < rounds; round++) {
    for (const caller of inTurn(callers, round + 1)) {
      const random = seededRandom();
      const tape = recordTape(bench.scratchFolder, () => page(Math.ceil(hot ** random()), caller), 50_000);
      const before = server.cpuSeconds();
      const outcome = await player(tape, server.origin)(round < 0 ? warmUp : seconds);
      assertAllAnswered(caller.tenant, outcome);
      const cpu = (1e6 * (server.cpuSeconds() - before)) / outcome.requests;
      if (round >= 0) measured.get(caller).push({ rate: outcome.rate, cpu });
    }
  }
  return callers.map((caller) => ({
    rate: medianOf(measured.get(caller), 'rate'),
    cpu: medianOf(measured.get(caller), 'cpu'),
  }));
}

/** Each request once, so that none is answered from a cache. */
async function coldReads(server, sql, requests) {
  await sql('select pg_stat_statements_reset()');
  const elapsed = [];
  for (const request of requests) elapsed.push(await millisecondsOf(() => ask(server.origin, request)));
  const [{ calls }] = await sql(`select sum(calls)::int as calls from pg_stat_statements
    where query like '%fill_state%' and query not like '%/* background */%'`);
  return { ms: median(elapsed), statements: calls / requests.length };
}

/** The databases take turns going first. */
async function writeCosts(sessions, rounds: number) {
  const costs = [];
  for (const [table, statement] of Object.entries(writes)) {
    const elapsed = new Map(sessions.map((session) => [session, []]));
    for (let round = 1; round <= rounds; round++) {
      for (const session of inTurn(sessions, round)) {
        elapsed.get(session).push(await millisecondsOf(() => session.sql(statement(round))));
      }
    }
    const [bare, watched] = sessions.map((session) => median(elapsed.get(session)));
    costs.push({ table, bare, watched });
  }
  return costs;
}

async function pollCost(sql, sourceId: number) {
  const [{ state }] = await sql(`select shelfgate.poll_tables(${sourceId}, null) ->> 'state' as state`);
  const elapsed = [];
  for (let round = 0; round < 300; round++) {
    elapsed.push(await millisecondsOf(() => sql('select shelfgate.poll_tables($1, $2)', [sourceId, state])));
  }
  return median(elapsed);
}

async function measure(bench, { postgres, start }) {
  const { quick } = bench.options;
  const products = quick ? 1000 : 20_000;
  const loading = await connect(await postgres.copy('template0', 'copy_bare'));
  const price = '100 + abs(hashint4(p)) % 99000 + v % 5 * 150';
  await loading.sql(`${vendureTables}; ${vendureRows({ products, variants, collections, price })}`);
  await loading.sql('vacuum (freeze, analyze)');
  await loading.end();
  const url = await postgres.copy('copy_bare', 'copy_shop');
  await migrate(url);
  const [bare, shop] = [await connect(postgres.urlOf('copy_bare')), await connect(url)];
  try {
    await shop.sql(`create extension pg_stat_statements; ${ownRows}`);
    const request = {
      tenant: attached.tenant,
      currency: 'USD',
      mapping: JSON.parse(await presetText('vendure')),
    };
    const { source, indexes } = await attach(shop.client, request, { apply: true, lockTimeoutMs: 10_000 });
    // Before the indexes are built, which cost a write the same whether or not the table is attached.
    const costs = await writeCosts([bare, shop], quick ? 50 : 500);
    await shop.sql('update product set enabled = true where not enabled');
    await shop.sql(`delete from shelfgate.tenants where id = 'own'; ${ownRows}`);
    for (const statement of indexes) await shop.sql(statement);
    await shop.sql('vacuum analyze');

    const server = await start('shelfgate', { catalog: 'copy_shop' });
    const [theirs, ours] = await warmPages(bench, server, products);
    const cold = await coldReads(
      server,
      shop.sql,
      times(200, (index) => page(products - index)),
    );
    const byPrice = (index: number) =>
      listing({ filter: { categories: [`Department ${index + 1}`] }, sort: 'PRICE_ASC' }, attached);
    const listings = await coldReads(server, shop.sql, times(collections, byPrice));
    const tables = source.tables.length;
    return {
      products,
      theirs,
      ours,
      cold,
      listings,
      costs,
      tables,
      poll: await pollCost(shop.sql, source.id),
    };
  } finally {
    await Promise.all([bare.end(), shop.end()]);
  }
}

export default async function* shopSuite(bench) {
  const measured = await onStage(bench, 'shop', (stage) => measure(bench, stage));
  const { products, theirs, ours, cold, listings, costs, tables, poll } = measured;
  const worst = Math.max(...costs.map(({ bare, watched }) => watched / bare));
  yield {
    title: 'An attached shop',
    columns: ['Measure', 'Attached', 'Built-in tables, or not attached'],
    rows: [
      ['Warm product pages a second', figure(theirs.rate), figure(ours.rate)],
      ['Their CPU time, µs each', figure(theirs.cpu), figure(ours.cpu)],
      ['A cold product page, ms', figure(cold.ms), ''],
      ['A cold category page of 24 products by price, ms', figure(listings.ms), ''],
      ...costs.map(({ table, bare, watched }) => [
        `One row written to \`${table}\`, ms`,
        figure(watched),
        figure(bare),
      ]),
      [`One poll of its ${tables} tables, ms`, figure(poll), ''],
    ],
    goals: [
      {
        goal: "Warm pages within 20% of the built-in tables' rate",
        result: ratio(theirs.rate / ours.rate),
        met: theirs.rate >= 0.8 * ours.rate,
      },
      { goal: 'One statement for a cold page', result: figure(cold.statements), met: cold.statements === 1 },
      {
        goal: 'A cold category page by price in under 50 ms',
        result: `${figure(listings.ms)} ms`,
        met: listings.ms < 50,
      },
      { goal: 'A one-row write at most twice as slow', result: ratio(worst), met: worst <= 2 },
    ],
    note: `The Vendure preset on ${figure(products)} products and ${figure(products * variants)} variants in ${collections} collections, with the suggested indexes. Times are medians with their round trips. Postgres runs with fsync off, so no disk wait hides the triggers.`,
  };
}
