import { deepStrictEqual } from 'node:assert';
import { colours } from '../catalogs.ts';
import { decimal, priceIn, variantsOf } from './goods.ts';
import type { Step } from './scene.ts';

export const activeOf = (goods) => goods.filter(({ isDraft }) => !isDraft);
export const keysOf = (items) => items.map(({ key }) => key);
export const money = (minor: number) => ({ amount: decimal(minor) });
/** The `sample`th run of `count` items. */
export const some = (items, count: number, sample: number) =>
  items.slice(count * sample, count * (sample + 1));

const inAisle = (sample: number) => ({ categories: [`Aisle ${sample}`] });
const isInAisle = (good, { categories }) => !categories || categories.includes(good.category);

/** A first page by price. Its size differs with the sample, so that no two are the same. */
export const pageByPrice = (
  title: string,
  list: string,
  filterOf = (_sample: number) => ({}),
  sort = 'PRICE_ASC',
): Step => ({
  title: `Page by price ${title}`,
  samples: 5,
  async run({ api, goods }, sample) {
    const [filter, first] = [filterOf(sample), 22 + sample];
    const { nodes } = await api(
      `query ($list: String, $filter: ProductFilter, $first: Int) {
        products(list: $list, filter: $filter, sort: ${sort}, first: $first) { nodes { key price(list: $list) { amount } } } }`,
      { list, filter, first },
    );
    const wanted = activeOf(goods)
      .filter((good) => isInAisle(good, filter))
      .map(({ key, variants }) => ({ key, prices: variants.map((variant) => priceIn(list, variant)) }))
      .filter(({ prices }) => Math.max(...prices) >= 100 * (filter.minPrice ?? 0))
      .map(({ key, prices }) => ({ key, lowest: Math.min(...prices) }))
      .sort((a, b) => a.lowest - b.lowest || (a.key < b.key ? -1 : 1));
    if (sort === 'PRICE_DESC') wanted.reverse();
    deepStrictEqual(
      nodes,
      wanted.slice(0, first).map(({ key, lowest }) => ({ key, price: money(lowest) })),
    );
  },
});

/** With `multiSelect` and a colour chosen, in the largest categories or in all. */
export const facets = (title: string, list: string, filterOf = (_sample: number) => ({})): Step => ({
  title: `Count and multiSelect facets ${title}`,
  grows: true,
  samples: 3,
  async run({ api, goods }, sample) {
    const filter = { ...filterOf(sample), attributes: [{ name: 'Colour', values: [colours[sample]] }] };
    const { totalCount, facets } = await api(
      `query ($list: String, $filter: ProductFilter) { products(list: $list, filter: $filter) { totalCount
        facets(multiSelect: true) { categories { count } attributes { name values { value count } } lowest { amount } } } }`,
      { list, filter },
    );
    const within = activeOf(goods).filter((good) => isInAisle(good, filter));
    const hasColour = (colour: string) => (variant) => variant.options.Colour === colour;
    const counted = (among, colour: string) =>
      among.filter((it) => it.variants.some(hasColour(colour))).length;
    const prices = variantsOf(within).flatMap((it) =>
      hasColour(colours[sample])(it) ? priceIn(list, it) : [],
    );
    const shown = facets.attributes.find(({ name }) => name === 'Colour').values;
    deepStrictEqual(
      [totalCount, facets.categories.reduce((sum, { count }) => sum + count, 0), facets.lowest],
      [
        counted(within, colours[sample]),
        counted(activeOf(goods), colours[sample]),
        money(Math.min(...prices)),
      ],
    );
    deepStrictEqual(
      Object.fromEntries(shown.map(({ value, count }) => [value, count])),
      Object.fromEntries(colours.map((colour) => [colour, counted(within, colour)])),
    );
  },
});

export const reads: Step[] = [
  {
    title: '`product` by slug',
    samples: 15,
    async run({ api, goods }, sample) {
      const { key } = activeOf(goods).at(-1 - sample);
      const query = 'query ($slug: String) { product(slug: $slug) { key } }';
      deepStrictEqual(await api(query, { slug: `at-${key}` }), { key });
    },
  },
  {
    title: '`variantsByKey` of 250, in a second list',
    samples: 5,
    async run({ api, goods }, sample) {
      const variants = some(activeOf(goods), 250, sample).map((good) => good.variants.at(-1));
      const query =
        'query ($keys: [String!]!) { variantsByKey(keys: $keys) { price(list: "eur") { amount } } }';
      deepStrictEqual(
        await api(query, { keys: keysOf(variants) }),
        variants.map(({ prices }) => ({ price: money(prices.eur) })),
      );
    },
  },
  {
    title: '`priceRange` of 100 products, in a list over another',
    samples: 5,
    async run({ api, goods }, sample) {
      const products = some(activeOf(goods).reverse(), 100, sample + 1);
      const query = `query ($keys: [String!]!) {
        productsByKey(keys: $keys) { priceRange(list: "trade") { lowest { amount } highest { amount } } } }`;
      deepStrictEqual(
        (await api(query, { keys: keysOf(products) })).map(({ priceRange }) => priceRange),
        products
          .map(({ variants }) => variants.map((variant) => priceIn('trade', variant)))
          .map((prices) => ({ lowest: money(Math.min(...prices)), highest: money(Math.max(...prices)) })),
      );
    },
  },
  {
    title: 'Page and count of drafts',
    grows: true,
    async run({ api, goods }) {
      const drafts = keysOf(goods.filter(({ isDraft }) => isDraft)).sort();
      const page = await api(
        '{ products(filter: { status: DRAFT }, sort: KEY) { totalCount nodes { key } } }',
      );
      deepStrictEqual([page.totalCount, keysOf(page.nodes)], [drafts.length, drafts.slice(0, 24)]);
    },
  },
  pageByPrice('in a second list', 'eur'),
  pageByPrice('of a category in a second list', 'eur', inAisle),
  pageByPrice('in a list over another', 'trade'),
  pageByPrice('of a category in a list over another', 'trade', inAisle),
  pageByPrice('from a low `minPrice`', 'default', (n) => ({ minPrice: `3.${n}` })),
  pageByPrice('from a middling `minPrice`, in a list over another', 'trade', (n) => ({
    minPrice: `${100 + n}`,
  })),
  facets('of a colour', 'default'),
  facets('of a colour, in a list over another', 'trade'),
  facets('of a category and a colour, in a second list', 'eur', inAisle),
];
