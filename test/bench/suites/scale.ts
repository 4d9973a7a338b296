import { deepStrictEqual } from 'node:assert';
import { Listing } from '../../../src/catalog/listing.ts';
import { sqlOn } from '../../support/servers/postgres.ts';
import { catalogSizes, categories, keyOf, nouns } from '../catalogs.ts';
import { figure, median, ratio } from '../figures.ts';
import { ask, card, cart, shopper } from '../requests.ts';
import { onStage } from '../stage.ts';

const request = (fields: string, variables: object) => ({
  ...shopper,
  query: `query ($search: String, $filter: ProductFilter, $sort: ProductSort, $locale: String, $first: Int,
    $after: String) { products(search: $search, filter: $filter, sort: $sort, locale: $locale, first: $first,
    after: $after) { ${fields} } }`,
  variables,
});

const sorts = [
  { input: { sort: 'KEY' }, value: 'key' },
  { input: { sort: 'NAME' }, value: 'sort_name' },
  {
    input: { sort: 'NAME', locale: 'ar' },
    value: `coalesce(shelfgate.name_key(names ->> 'ar'), sort_name) collate "C"`,
  },
  { input: { sort: 'NEWEST' }, value: 'created_at', direction: 'desc' },
  { input: { sort: 'PRICE_ASC' }, value: 'price_minor' },
  { input: { sort: 'PRICE_DESC' }, value: 'price_minor', direction: 'desc' },
];

/**
 * Pages that were never asked for, each with the keys that it must hold. First pages differ in size, around
 * 24. Deep ones follow each other, three quarters of the way through.
 */
async function pageCases({ sql, size }, { input, value, direction = 'asc' }, category, isDeep, samples) {
  const listing = { ...input, filter: category ? { categories: [category] } : undefined };
  const offset = isDeep ? 0.75 * (category ? size / categories.length : size) : 0;
  const rows = await sql(
    `select to_json(value) #>> '{}' as value, key from (
      select ${value} as value, key from shelfgate.products
      where tenant_id = 'shop' and ($1::text is null or category = $1)
      order by 1 ${direction}, 2 ${direction} offset ${offset} limit ${25 * (samples + 1)}) page`,
    [category],
  );
  const cursors = new Listing({ id: 'shop', digits: 2, locales: ['ar'] }, listing);
  return Array.from({ length: samples }, (_, sample) => {
    const first = isDeep ? 24 : 24 - (samples >> 1) + sample;
    const from = isDeep ? 25 * sample + 1 : 0;
    const before = rows[from - 1];
    const after = before && cursors.cursorOf([input.sort === 'KEY' ? null : before.value, before.key]);
    return {
      request: request(`nodes { ${card} }`, { ...listing, first, after }),
      check: ({ nodes }) =>
        deepStrictEqual(
          nodes.map(({ key }) => key),
          rows.slice(from, from + first).map(({ key }) => key),
        ),
    };
  });
}

function searchCase(search: string) {
  const words = search.toLowerCase().split(' ');
  const matches = ({ key, name }) => words.every((word) => `${key} ${name}`.toLowerCase().includes(word));
  return {
    request: request(`nodes { ${card} }`, { search }),
    check: ({ nodes }) =>
      deepStrictEqual(nodes.length > 0 && nodes.every(matches), true, `Search for ${search}`),
  };
}

function facetCase(sql, { search, filter }) {
  return {
    request: request('totalCount facets { categories { count } lowest { amount } }', { search, filter }),
    async check({ totalCount, facets }) {
      const [{ count }] = await sql(
        `select count(*)::int from shelfgate.products where tenant_id = 'shop'
          and ($1::text is null or name ~ ('\\m' || $1))
          and ($2::text[] is null or category = any ($2))`,
        [search, filter?.categories],
      );
      const inFacets = facets?.categories.reduce((sum, category) => sum + category.count, 0);
      deepStrictEqual([totalCount, inFacets], [count, count]);
    },
  };
}

/** Each kind of request, as a function from a catalog to its samples. */
function kindsOf(samples: number) {
  const pages = [undefined, categories[0]].flatMap((category) =>
    sorts.flatMap((sort) =>
      [false, true].map((isDeep) => ({
        title: [Object.values(sort.input).join(' in '), category && 'one category', isDeep ? 'deep' : 'first']
          .filter(Boolean)
          .join(', '),
        isPage: true,
        cases: (catalog) => pageCases(catalog, sort, category, isDeep, samples),
      })),
    ),
  );
  const few = (title: string, make) => ({
    title,
    cases: ({ sql }) => nouns.slice(0, Math.min(samples, 5)).map((noun, index) => make(noun, index, sql)),
  });
  return [
    ...pages,
    few('Search for a key', (_, index) => searchCase(keyOf(54_321 + index))),
    few('Search, two words (0.1% match)', (noun) => searchCase(`nordic ${noun}`)),
    few('Search, one word (2.5% match)', (noun) => searchCase(noun)),
    few('Search, one letter', (_, index) => searchCase('cbmpw'[index])),
    few('Count and facets of a search', (search, _, sql) => facetCase(sql, { search })),
    few('Count and facets of a category', (_, n, sql) =>
      facetCase(sql, { filter: { categories: [categories[n]] } }),
    ),
    // The bound excludes nothing, and makes the request a new one.
    few('Count and facets of everything', (_, n, sql) =>
      facetCase(sql, { filter: { maxPrice: `${5000 + n}` } }),
    ),
  ];
}

async function measure({ start }, kinds) {
  const catalogs = [];
  for (const [catalog, size] of Object.entries(catalogSizes)) {
    // Both serve a tenant of the same name from one Redis.
    const server = await start('shelfgate', { catalog, env: { REDIS_PREFIX: `${catalog}:` } });
    await ask(server.origin, cart([keyOf(0)]));
    for (let n = 0; n < 100; n++) {
      await ask(
        server.origin,
        request(`nodes { ${card} }`, { sort: 'KEY', filter: { maxPrice: `${2000 + n}` } }),
      );
    }
    await server.settle(1000);
    catalogs.push({ server, size, sql: sqlOn(server.databaseUrl) });
  }
  const results = [];
  for (const kind of kinds) {
    const cases = await Promise.all(catalogs.map(kind.cases));
    const timings = catalogs.map(() => []);
    for (const sample of cases[0].keys()) {
      for (const [index, { server }] of catalogs.entries()) {
        const sentAt = performance.now();
        const { products } = await ask(server.origin, cases[index][sample].request);
        timings[index].push(performance.now() - sentAt);
        await cases[index][sample].check(products);
      }
    }
    const [small, large] = timings.map(median);
    results.push({ ...kind, small, large, growth: large / small });
  }
  return results;
}

export default async function* (bench) {
  await bench.load('large');
  const results = await onStage(bench, 'scale', (stage) =>
    measure(stage, kindsOf(bench.options.quick ? 3 : 15)),
  );
  const [worst] = results.filter(({ isPage }) => isPage).sort((a, b) => b.growth - a.growth);
  yield {
    title: 'Cold listings, search and facets',
    columns: ['Request', '100,000 products, ms', '1,000,000 products, ms', 'Growth'],
    rows: results.map(({ title, small, large, growth }) => [
      title,
      figure(small),
      figure(large),
      ratio(growth),
    ]),
    goals: [
      {
        goal: 'Every listing page takes at most twice as long on ten times the products',
        result: `${ratio(worst.growth)} at worst (${worst.title})`,
        met: worst.growth <= 2,
      },
    ],
  };
}
