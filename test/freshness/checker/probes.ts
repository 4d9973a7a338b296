import { isDeepStrictEqual } from 'node:util';
import { brands, colours, priceOf, type Shelf, sizes } from './shelf.ts';

// A probe is a query, and the facts in its answer. An answer is not one snapshot, so each fact is judged
// by itself: it must hold in one of the states that the read may show.

const variantFields = 'key selectedOptions { value } inStock price { amount }';
const fields = `{ key name slug category status attributes { values } variants { ${variantFields} } }`;
const compare = (a, b) => Number(a > b) - Number(a < b);
const orders = {
  KEY: (a, b) => compare(a.key, b.key),
  NAME: (a, b) => compare(a.name, b.name) || compare(a.key, b.key),
  PRICE_ASC: (a, b) => compare(priceOf(a), priceOf(b)) || compare(a.key, b.key),
};

const isSame = (seen, expected) => isDeepStrictEqual(seen, expected);
const fact = (about: string, seen, expected, agree = isSame) => ({ about, seen, expected, agree });

const asVariant = ({ key, selectedOptions, inStock, price }) => ({
  key,
  size: selectedOptions[0]?.value ?? null,
  inStock,
  price: price?.amount,
});

function productFact(key: string, product) {
  const { attributes, variants, ...own } = product ?? {};
  const row = product && {
    ...own,
    brand: attributes[0]?.values[0] ?? null,
    variants: variants.map(asVariant),
  };
  return fact(product ? 'product' : 'absence', row, (state) => state.get(key) ?? null);
}

/** A page leaves out a product that was deleted between the reading of its keys and of its products. */
function isPageOf(seenKeys, keys, states) {
  const kept = keys.filter((key) => seenKeys.includes(key) || states.every((state) => state.has(key)));
  return isDeepStrictEqual(seenKeys, kept);
}

function keyProbe(key: string) {
  return {
    key,
    selection: `product(key: "${key}") ${fields}`,
    facts: ({ product }) => [productFact(key, product)],
  };
}

function slugProbe(slug: string) {
  const owner = (state) => [...state.values()].sort(orders.KEY).find((row) => row.slug === slug);
  const keysOf = (row) => (row ? [row.key] : []);
  return {
    selection: `product(slug: "${slug}") ${fields}`,
    facts: ({ product }) => [
      fact('slug', keysOf(product), (state) => keysOf(owner(state)), isPageOf),
      ...(product ? [productFact(product.key, product)] : []),
    ],
  };
}

function cartProbe(keys: string[]) {
  return {
    selection: `productsByKey(keys: ${JSON.stringify(keys)}) ${fields}`,
    facts: ({ productsByKey }) =>
      keys.map((key, index) => ({ ...productFact(key, productsByKey[index]), about: 'cart' })),
  };
}

function variantsProbe({ keys, richKeys }: Shelf) {
  const wanted = [...keys, ...richKeys.flatMap((key) => [`${key}.1`, `${key}.2`])];
  const find = (state, key) =>
    [...state.values()].flatMap((row) => row.variants).find((it) => it.key === key) ?? null;
  return {
    selection: `variantsByKey(keys: ${JSON.stringify(wanted)}) { ${variantFields} }`,
    facts: ({ variantsByKey }) =>
      wanted.map((key, index) =>
        fact('variant', variantsByKey[index] && asVariant(variantsByKey[index]), (state) => find(state, key)),
      ),
  };
}

/** How often each text stands, under the member `name`, commonest first. */
function counted(texts, name: string) {
  return [...Map.groupBy(texts, (text) => text)]
    .map(([text, { length }]) => ({ [name]: text, count: length }))
    .sort((a, b) => b.count - a.count || compare(a[name], b[name]));
}

function attributeCounts(rows) {
  const values = {
    Brand: rows.map((row) => row.brand),
    Size: rows.flatMap((row) => row.matching.map(({ size }) => size)),
  };
  return Object.entries(values)
    .map(([name, texts]) => ({ name, values: counted(texts.filter(Boolean), 'value') }))
    .filter(({ values }) => values.length > 0);
}

/** A page, a count and facets. Each has a probe of its own, so that a stored answer depends on it alone. */
function listProbes(about: string, args: string, matches, sort = 'KEY') {
  const size = 3;
  const rowsOf = (state) =>
    [...state.values()]
      .map((row) => ({ ...row, matching: row.variants.filter((variant) => matches(row, variant)) }))
      .filter(({ matching }) => matching.length > 0)
      .sort(orders[sort]);
  const pricesOf = (state) =>
    rowsOf(state)
      .flatMap((row) => row.matching.map(({ price }) => price))
      .sort();
  const probe = (inner: string, facts) => ({
    selection: `products(${args}, sort: ${sort}, first: ${size}) { ${inner} }`,
    facts: ({ products }) => facts(products),
  });
  const keysOf = (rows) => rows.slice(0, size).map(({ key }) => key);
  return [
    probe(`nodes ${fields} pageInfo { hasNextPage }`, ({ nodes, pageInfo }) => [
      fact(about, keysOf(nodes), (state) => keysOf(rowsOf(state)), isPageOf),
      fact(about, pageInfo.hasNextPage, (state) => rowsOf(state).length > size),
      ...nodes.map((node) => productFact(node.key, node)),
    ]),
    probe('totalCount', ({ totalCount }) => [fact('count', totalCount, (state) => rowsOf(state).length)]),
    probe('facets { categories { category count } lowest { amount } highest { amount } }', ({ facets }) => [
      fact('facets', facets.categories, (state) =>
        counted(
          rowsOf(state).map((row) => row.category),
          'category',
        ),
      ),
      fact('facets', facets.lowest?.amount, (state) => pricesOf(state).at(0)),
      fact('facets', facets.highest?.amount, (state) => pricesOf(state).at(-1)),
    ]),
    probe('facets { attributes { name values { value count } } }', ({ facets }) => [
      fact('attributes', facets.attributes, (state) => attributeCounts(rowsOf(state))),
    ]),
  ];
}

/** The tenant's whole catalog, which other shelves' writers change too. Only this shelf's part is judged. */
function catalogProbe({ keys }: Shelf) {
  const keysOf = (rows) => rows.map(({ key }) => key).filter((key) => keys.includes(key));
  return {
    selection: 'products(sort: PRICE_ASC, first: 100) { nodes { key } }',
    facts: ({ products }) => [
      fact(
        'listing',
        keysOf(products.nodes),
        (state) => keysOf([...state.values()].sort(orders.PRICE_ASC)),
        isPageOf,
      ),
    ],
  };
}

export function probesOf(shelf: Shelf) {
  const [a, b] = shelf.categories;
  const [colour] = colours;
  const within = (categories, more = '') => `filter: { categories: ${JSON.stringify(categories)} ${more} }`;
  const middle = '50000000.00';
  return [
    ...shelf.keys.map(keyProbe),
    ...shelf.slugs.map(slugProbe),
    cartProbe(shelf.keys),
    variantsProbe(shelf),
    catalogProbe(shelf),
    ...listProbes('listing', within([a]), (row) => row.category === a, 'PRICE_ASC'),
    ...listProbes(
      'listing',
      within([b], 'inStock: true'),
      (row, { inStock }) => row.category === b && inStock,
      'NAME',
    ),
    ...listProbes('listing', within([a, b], `minPrice: "${middle}"`), (_, { price }) => price >= middle),
    ...listProbes(
      'listing',
      within(
        [a, b],
        `attributes: [{ name: "Brand", values: ["${brands[0]}"] }, { name: "Size", values: ["${sizes[0]}"] }]`,
      ),
      ({ brand }, { size }) => brand === brands[0] && size === sizes[0],
      'PRICE_ASC',
    ),
    ...listProbes('search', `search: "${colour}", ${within([a, b])}`, (row) => row.name.startsWith(colour)),
  ].map((probe) => ({ ...probe, shelf }));
}
