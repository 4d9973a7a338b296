import { deepStrictEqual } from 'node:assert';
import { sqlOn } from '../../support/servers/postgres.ts';
import { catalogs, categories, colours } from '../catalogs.ts';
import { figure, median, ratio } from '../figures.ts';
import { ask, card, shopper } from '../requests.ts';
import { onStage } from '../stage.ts';
import { times } from '../workloads.ts';

const pageSize = 24;
const request = (fields: string, variables: object) => ({
  ...shopper,
  query: `query ($filter: ProductFilter, $sort: ProductSort, $after: String) {
    products(filter: $filter, sort: $sort, first: ${pageSize}, after: $after) { ${fields} } }`,
  variables,
});
const pageFields = `nodes { ${card} } pageInfo { endCursor }`;
const facetFields = `totalCount facets {
  categories { count } attributes { name values { count } } lowest { amount } highest { amount } }`;

/** A product's price is that of its cheapest variant, whether or not that one matches. */
const cheapest =
  "(select min(price_minor) from shelfgate.variants where tenant_id = 'shop' and product_key = p.key)";
/** What each sort orders a product `p` by. */
const sorts = {
  NAME: { title: 'name', value: 'min(sort_name)', direction: 'asc' },
  PRICE_ASC: { title: 'lowest price', value: cheapest, direction: 'asc' },
  PRICE_DESC: { title: 'highest price', value: cheapest, direction: 'desc' },
};

/** `n` picks the category and the colour. */
const filters = {
  everything: () => ({}),
  'a category': (n: number) => ({ categories: [categories[n]] }),
  'an option': (n: number) => ({ attributes: [{ name: 'Colour', values: [colours[n]] }] }),
  'a category and an option': (n: number) => ({ ...filters['a category'](n), ...filters['an option'](n) }),
};

/** Selects from the matching variants `v`, each with its product `p`. */
function matching(
  sql,
  { categories: [category] = [], attributes: [option] = [], minPrice = '0' },
  columns: string,
  rest = '',
) {
  return sql(
    `select ${columns} from shelfgate.products p
      join shelfgate.variants v on (v.tenant_id, v.product_key) = (p.tenant_id, p.key)
    where p.tenant_id = 'shop' and ($1::text is null or category = $1) and options @> $2
      and v.price_minor >= 100 * $3::numeric ${rest}`,
    [category, JSON.stringify(option ? [{ name: option.name, value: option.values[0] }] : []), minPrice],
  );
}

async function timed({ server }, fields: string, variables: object) {
  const sentAt = performance.now();
  const { products } = await ask(server.origin, request(fields, variables));
  return { ms: performance.now() - sentAt, ...products };
}

/** Times a listing's first pages, each of which is new, and compares them with plain SQL. */
async function timePages(catalog, filter: object, sort: string, count: number) {
  const { value, direction } = sorts[sort];
  const order = `group by p.key order by ${value} ${direction}, p.key ${direction} limit ${count * pageSize}`;
  const pages = [];
  while (pages.length < count) {
    pages.push(await timed(catalog, pageFields, { filter, sort, after: pages.at(-1)?.pageInfo.endCursor }));
  }
  const keysOf = (products) => products.map(({ key }) => key);
  deepStrictEqual(
    keysOf(pages.flatMap(({ nodes }) => nodes)),
    keysOf(await matching(catalog.sql, filter, 'p.key', order)),
  );
  return { ms: median(pages.map(({ ms }) => ms)) };
}

async function timeFacets(catalog, filter: object) {
  const { ms, totalCount, facets } = await timed(catalog, facetFields, { filter });
  const [wanted] = await matching(
    catalog.sql,
    filter,
    `count(distinct p.key)::int, round(min(v.price_minor) / 100.0, 2) as lowest,
      round(max(v.price_minor) / 100.0, 2) as highest`,
  );
  const sum = (counts) => counts.reduce((total, { count }) => total + count, 0);
  const brands = facets.attributes.find(({ name }) => name === 'Brand').values;
  deepStrictEqual(
    [totalCount, sum(facets.categories), sum(brands), facets.lowest.amount, facets.highest.amount],
    [wanted.count, wanted.count, wanted.count, wanted.lowest, wanted.highest],
  );
  return { ms, matches: totalCount };
}

/** Each kind of request, with its samples as functions from a catalog to a timing. */
function kindsOf(isQuick: boolean) {
  const pages = Object.entries(filters).flatMap(([of, filterOf]) =>
    Object.keys(sorts).map((sort, n) => ({
      title: `Page of ${of}, by ${sorts[sort].title}`,
      samples: [(catalog) => timePages(catalog, filterOf(n), sort, isQuick ? 3 : 5)],
    })),
  );
  const fromMidPrice = {
    title: 'First page of a category from a middling minPrice, by lowest price',
    samples: times(
      5,
      (n) => (catalog) =>
        timePages(catalog, { ...filters['a category'](n), minPrice: '500' }, 'PRICE_ASC', 1),
    ),
  };
  const facets = Object.entries(filters).map(([of, filterOf]) => ({
    title: `Count and facets of ${of}`,
    // The others take seconds on the large catalog.
    samples: times(of.includes('category') ? 5 : 1, (n) => (catalog) => timeFacets(catalog, filterOf(3 + n))),
  }));
  return [...pages, fromMidPrice, ...facets];
}

async function measure({ start }, names: string[], kinds) {
  const served = [];
  for (const catalog of names) {
    const server = await start('shelfgate', { catalog });
    // Other listings open the connections, and warm the code and Postgres's buffers.
    for (const category of categories.slice(10)) {
      const sort = Object.keys(sorts)[category.at(-1) % 3];
      await timed({ server }, pageFields, { filter: { categories: [category] }, sort });
    }
    await server.settle(500);
    served.push({ server, sql: sqlOn(server.databaseUrl) });
  }
  const results = [];
  for (const { title, samples } of kinds) {
    const figures = [];
    try {
      for (const catalog of served) {
        const timings = [];
        for (const sample of samples) timings.push(await sample(catalog));
        figures.push({
          ms: median(timings.map(({ ms }) => ms)),
          matches: median(timings.map(({ matches }) => matches)),
        });
      }
    } catch (error) {
      results.push({ title, error });
      continue;
    }
    const [small, large] = figures;
    results.push({
      title,
      small: small.ms,
      large: large.ms,
      growth: large.ms / small.ms,
      matchGrowth: large.matches / small.matches,
    });
  }
  return results;
}

function goalOf({ title, large, growth, matchGrowth }) {
  return matchGrowth
    ? {
        goal: `${title} grow no faster than the matches`,
        result: `${ratio(growth)} for ${ratio(matchGrowth)}`,
        met: growth <= matchGrowth,
      }
    : {
        goal: `${title} takes under 25 ms or at most doubles`,
        result: `${figure(large)} ms, ${ratio(growth)}`,
        met: large < 25 || growth <= 2,
      };
}

export default async function* (bench) {
  const names = ['medium', bench.largeCatalog];
  for (const name of names) await bench.load(name);
  const all = await onStage(bench, 'scale', (stage) => measure(stage, names, kindsOf(bench.options.quick)));
  yield* all.filter(({ error }) => error);
  const results = all.filter(({ error }) => !error);
  yield {
    title: 'Cold pages and facets',
    columns: ['Request', ...names.map((name) => `${figure(catalogs[name].size)} products, ms`), 'Growth'],
    rows: all.map(({ title, small, large, growth, error }) =>
      error ? [title, 'failed'] : [title, figure(small), figure(large), ratio(growth)],
    ),
    goals: results.map(goalOf),
  };
}
