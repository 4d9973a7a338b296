import {
  adjectives,
  catalogs,
  categories,
  keyOf,
  nouns,
  sizes,
  smallTenants,
  variantKeyOf,
} from './catalogs.ts';
import {
  card,
  cart,
  facetedPage,
  listing,
  product,
  productPage,
  type Request,
  setPrices,
  shopper,
  signIn,
  variantCart,
} from './requests.ts';

/** Numbers in [0, 1), the same in every run: the Park-Miller generator. */
export function seededRandom(seed = 20_240_101) {
  let state = seed;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

export const times = <Item>(length: number, make: (index: number) => Item) =>
  Array.from({ length }, (_, index) => make(index));

const random = seededRandom();

/** Draws the nth item with a chance of about 1/n. */
export function zipf<Item>(items: Item[]) {
  const harmonic = Math.log(2 * items.length + 1);
  return () => items[Math.round(Math.exp(random() * harmonic) / 2) - 1];
}

/** Visits each of `size` keys once, far from its neighbours, before any comes again. */
const scattered = (index: number, size: number) => keyOf((index * 7919) % size);

export const hotKeys = times(10_000, (index) => scattered(index, catalogs.small.size));
const hotKey = zipf(hotKeys);
const anyKey = () => keyOf(Math.floor(random() * catalogs.small.size));

/** Much read, and written by nothing but the probe for stale reads. */
export const probeKey = hotKeys[2];
const writableKey = () => {
  const key = hotKey();
  return key === probeKey ? writableKey() : key;
};

function distinct(count: number, draw: () => string) {
  const keys = new Set<string>();
  while (keys.size < count) keys.add(draw());
  return [...keys];
}

const pages = ['NAME', 'NEWEST'].flatMap((sort) =>
  categories.map((category) => listing({ filter: { categories: [category] }, sort })),
);
const searches = nouns.map((noun, index) =>
  listing({ search: `${adjectives[index % adjectives.length]} ${noun.slice(0, 4)}`, sort: 'NAME' }),
);
const anyPage = zipf(pages);
const anySearch = zipf(searches);

const stallKeys = times(10, keyOf);
const stalls = smallTenants.map((tenant) => times(5, (holder) => signIn(tenant, holder)));
const anyStall = zipf(stalls);
const stallKey = zipf(stallKeys);

const boutiqueKeys = times(catalogs.boutique.size, (index) => scattered(index, catalogs.boutique.size));
const boutiqueKey = zipf(boutiqueKeys);
const hotVariants = boutiqueKeys.map((key, index) => variantKeyOf(key, index % catalogs.boutique.variants));
const hotVariant = zipf(hotVariants);
const facetedPages = categories.flatMap((category, index) => [
  facetedPage({ filter: { categories: [category] }, sort: 'NAME' }),
  facetedPage({
    filter: { categories: [category], attributes: [{ name: 'Size', values: [sizes[index % sizes.length]] }] },
    sort: 'NEWEST',
  }),
]);

const aliasedQuery = `query Page($key: String!, $others: [String!]!, $filter: ProductFilter) {
    main: product(key: $key) { ...Card arabic: name(locale: "ar") about: description }
    related: productsByKey(keys: $others) { ...Card }
    newest: products(filter: $filter, sort: NEWEST, first: 4) { items: nodes { ... on Product { key ...Price } } }
  }
  fragment Card on Product { __typename ${card} }
  fragment Price on Product { cost: price { amount } }`.replace(/\s+/g, ' ');

export const inCarts = (keys: string[], request: (keys: string[]) => Request = cart) =>
  times(keys.length / 250, (n) => request(keys.slice(250 * n, 250 * n + 250)));
const hotProducts = () => inCarts(hotKeys);
const allProducts = () => inCarts(times(catalogs.small.size, keyOf));

export interface Workload {
  title: string;
  /** The nth request. */
  next: (index: number) => Request;
  /** Sent once beforehand, so that a slow server starts as warm as a fast one. */
  priming?: () => Request[];
  catalog?: keyof typeof catalogs;
  /** The servers that run it beside Shelfgate. */
  peers: string[];
  /** Settings for every server. */
  env?: object;
  /** How many times the rate of the fastest packaged peer Shelfgate is to reach. */
  target?: number;
  /** A rate that meets the goal whatever the peers do. */
  sufficientRate?: number;
  writes?: boolean;
  /** Has few and short rounds, and fails if a request comes twice. */
  isCold?: boolean;
  connections?: number;
  /** How many requests are generated. They then repeat, with new prices. */
  length?: number;
}

const fastPeers = ['mercurius-cache', 'bentocache', 'lru'];
const allPeers = [...fastPeers, 'yoga-keyv', 'yoga-response-cache', 'apollo', 'ceiling'];
const plainRead = { peers: ['baseline', ...allPeers], target: 2 };
/** Tells a peer that some of its entries will come back from Redis. */
const missesMemory = { MEMORY_MISSES: 'yes' };
const fromRedis = {
  priming: allProducts,
  peers: ['mercurius-keyv', 'mercurius-cache', 'bentocache', 'yoga-keyv'],
  env: { CACHE_MEMORY_MB: 8, ...missesMemory },
  target: 2,
};
const productRead = () => product(hotKey());
const cartRead = () => cart(distinct(25, hotKey));

export const workloads: Record<string, Workload> = {
  product: { title: 'One product', next: productRead, priming: hotProducts, ...plainRead },
  cart: { title: 'Cart of 25', next: cartRead, priming: hotProducts, length: 50_000, ...plainRead },
  listing: { title: 'Listing of 24', next: anyPage, priming: () => pages, length: 20_000, ...plainRead },
  'product-page': {
    title: 'Product page, eight variants on sale',
    next: () => productPage(boutiqueKey()),
    priming: () => inCarts(boutiqueKeys),
    catalog: 'boutique',
    peers: [...fastPeers, 'yoga-response-cache'],
    target: 3,
  },
  'variant-cart': {
    title: 'Cart of 25 variants in a second list',
    next: () => variantCart(distinct(25, hotVariant), 'eur'),
    priming: () => inCarts(hotVariants, (keys) => variantCart(keys, 'eur')),
    catalog: 'boutique',
    peers: fastPeers,
    target: 3,
    length: 50_000,
  },
  'faceted-page': {
    title: 'Category page with facets',
    next: zipf(facetedPages),
    priming: () => facetedPages,
    catalog: 'boutique',
    peers: [...fastPeers, 'yoga-response-cache'],
    target: 3,
    length: 20_000,
  },
  mixed: {
    title: '98% reads, 2% price writes',
    next: () => (random() < 0.02 ? setPrices([writableKey()]) : productRead()),
    priming: hotProducts,
    peers: allPeers,
    env: missesMemory,
    target: 2,
    writes: true,
  },
  storefront: {
    title: 'Storefront mix',
    next() {
      const share = random();
      if (share < 0.5) return productRead();
      if (share < 0.75) return anyPage();
      if (share < 0.85) return anySearch();
      if (share < 0.99) return cart(distinct(1 + Math.floor(random() * 10), hotKey));
      return setPrices([writableKey()]);
    },
    priming: () => [...hotProducts(), ...pages, ...searches],
    peers: fastPeers,
    env: missesMemory,
    target: 2,
    writes: true,
  },
  persisted: {
    title: 'GET with persisted queries',
    next: () => ({ ...productRead(), isPersisted: true }),
    priming: () => [{ ...productRead(), isPersisted: true }, ...hotProducts()],
    peers: fastPeers,
  },
  tenants: {
    title: '999 tenants, 4,995 tokens',
    next: () => product(stallKey(), anyStall()[Math.floor(random() * 5)]),
    priming: () => stalls.map(([caller]) => cart(stallKeys, caller)),
    peers: fastPeers,
  },
  aliases: {
    title: 'Aliases, fragments, three root fields',
    next: () => ({
      ...shopper,
      query: aliasedQuery,
      variables: { key: hotKey(), others: distinct(4, hotKey), filter: anyPage().variables.filter },
    }),
    priming: hotProducts,
    peers: fastPeers,
  },
  redis: { title: 'One product from Redis', next: () => product(anyKey()), ...fromRedis },
  'redis-cart': {
    title: 'Cart of 25 from Redis',
    next: () => cart(distinct(25, anyKey)),
    length: 50_000,
    ...fromRedis,
  },
  cold: {
    title: 'One product from Postgres',
    next: (index) => product(scattered(index, catalogs.small.size)),
    peers: ['mercurius-keyv'],
    target: 1,
    isCold: true,
    length: 99_900,
  },
  write: {
    title: 'setPrices of one row',
    next: () => setPrices([anyKey()]),
    peers: ['mercurius-cache'],
    target: 2,
    sufficientRate: 1500,
    writes: true,
    length: 50_000,
  },
  'bulk-write': {
    title: 'setPrices of 1,000 rows',
    next: (index) => setPrices(times(1000, (row) => scattered(1000 * index + row, catalogs.small.size))),
    peers: ['mercurius-cache'],
    writes: true,
    connections: 4,
    length: 100,
  },
};

export const chartedWorkloads = ['product', 'cart', 'listing', 'mixed'];
