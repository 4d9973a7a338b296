// Random catalogs and listings, and what a listing must answer, worked out with plain array methods.

const categories = ['lamps', 'desks', 'rugs', "kid's, {toys}"];
const valuesByName = {
  Size: ['S', 'M', 'L'],
  Colour: ['red', 'blue'],
  // An attribute of some products, and an option of others.
  Material: ['oak', 'brass', 'say "wool"'],
  Brand: ['Acme', 'Bolt', 'Rare'],
};

/** Sales by key, with the list that each is in and whether it runs now. */
export const sales = {
  running: { list: 'default', starts: '-1 day', ends: '1 day', isRunning: true },
  coming: { list: 'default', starts: '1 day', ends: '2 days', isRunning: false },
  past: { list: 'default', starts: '-2 days', ends: '-1 day', isRunning: false },
  abroad: { list: 'euro', starts: '-1 day', ends: '1 day', isRunning: true },
};
const chains = { default: ['default'], euro: ['euro'], trade: ['trade', 'default'] };

const some = ({ below }, items, oneIn = 2) => items.filter(() => below(oneIn) === 0);

function randomVariant(random, key, names) {
  const { below, pick } = random;
  const amount = () => 100 * (1 + below(30));
  return {
    key,
    options: names.map((name) => ({ name, value: pick(valuesByName[name]) })),
    inStock: pick([true, true, false, null]),
    /** Minor units by list, and by sale. */
    prices: Object.fromEntries(
      [...(below(8) > 0 ? ['default'] : []), ...some(random, ['euro', 'trade'], 3)].map((list) => [
        list,
        amount(),
      ]),
    ),
    sales: Object.fromEntries(some(random, Object.keys(sales), 4).map((sale) => [sale, amount()])),
  };
}

export function randomCatalog(random, size) {
  const { below, pick } = random;
  return Array.from({ length: size }, (_, index) => {
    const key = `p${index}`;
    const hasVariants = below(4) > 0;
    const names = ['Size', ...some(random, ['Colour', 'Material'])];
    const brand = below(40) === 0 ? 'Rare' : pick(['Acme', 'Bolt']);
    return {
      key,
      name: pick([null, 'ash', 'birch', 'cedar', 'elm', 'fir']),
      isDraft: below(8) === 0,
      categories: below(2) === 0 ? some(random, categories) : some(random, categories).reverse(),
      attributes: [
        ...some(random, [{ name: 'Brand', value: brand }]),
        ...some(random, valuesByName.Material, 5).map((value) => ({ name: 'Material', value })),
      ],
      hasVariants,
      variants: hasVariants
        ? Array.from({ length: 1 + below(6) }, (_, place) => randomVariant(random, `${key}-${place}`, names))
        : [randomVariant(random, key, [])],
    };
  });
}

export function randomListing(random, lists = Object.keys(chains)) {
  const { below, pick } = random;
  const sometimes = (oneIn, value) => (below(oneIn) === 0 ? value : undefined);
  return {
    list: pick(['default', ...lists]),
    sort: pick(['KEY', 'NAME', 'PRICE_ASC', 'PRICE_ASC', 'PRICE_DESC']),
    filter: {
      categories: sometimes(3, [pick(categories), ...some(random, categories, 4)]),
      minPrice: sometimes(4, String(below(31))),
      maxPrice: sometimes(4, String(below(31))),
      inStock: sometimes(4, pick([true, false])),
      status: sometimes(8, 'DRAFT'),
      attributes: some(random, Object.keys(valuesByName), 4).map((name) => ({
        name,
        values: [pick(valuesByName[name]), ...some(random, valuesByName[name], 3)],
      })),
    },
  };
}

const lowest = (amounts) => (amounts.length > 0 ? Math.min(...amounts) : null);

function variantPrice(variant, list) {
  const running = Object.keys(variant.sales).filter(
    (key) => sales[key].isRunning && chains[list].includes(sales[key].list),
  );
  return lowest([
    ...chains[list].flatMap((id) => variant.prices[id] ?? []),
    ...running.map((key) => variant.sales[key]),
  ]);
}

export const productPrice = (product, list) =>
  lowest(product.variants.flatMap((it) => variantPrice(it, list) ?? []));

function matchingVariants(product, { minPrice, maxPrice, inStock, attributes }, list) {
  return product.variants.filter((variant) => {
    const price = variantPrice(variant, list);
    const pairs = [...product.attributes, ...variant.options];
    return (
      attributes.every(({ name, values }) =>
        pairs.some((it) => it.name === name && values.includes(it.value)),
      ) &&
      (inStock === undefined || variant.inStock === inStock) &&
      (minPrice === undefined || (price !== null && price >= 100 * minPrice)) &&
      (maxPrice === undefined || (price !== null && price <= 100 * maxPrice))
    );
  });
}

const matching = (catalog, filter, list) =>
  catalog.filter(
    (product) =>
      product.isDraft === (filter.status === 'DRAFT') &&
      (!filter.categories || product.categories.some((category) => filter.categories.includes(category))) &&
      matchingVariants(product, filter, list).length > 0,
  );

const compare = (a, b) => Number(a > b) - Number(a < b);

export function expectedProducts(catalog, { filter, list, sort }) {
  const sortValue = (product) =>
    sort === 'KEY' ? 0 : sort === 'NAME' ? product.name : productPrice(product, list);
  const sign = sort === 'PRICE_DESC' ? -1 : 1;
  return matching(catalog, filter, list)
    .map((product) => ({ product, value: sortValue(product) }))
    .sort(
      (a, b) =>
        compare(a.value === null, b.value === null) ||
        sign * (compare(a.value, b.value) || compare(a.product.key, b.product.key)),
    )
    .map(({ product }) => product);
}

/** Each text with how often it stands, commonest first. */
const tally = (texts) =>
  [...Map.groupBy(texts, (text) => text)]
    .map(([text, { length }]) => [text, length])
    .sort((a, b) => b[1] - a[1] || compare(a[0], b[0]));

export const money = (minor) => (minor === null ? null : { amount: (minor / 100).toFixed(2) });

export function expectedFacets(catalog, { filter, list }, multiSelect) {
  const without = (own) => (multiSelect ? { ...filter, ...own } : filter);
  const anyPrice = without({ minPrice: undefined, maxPrice: undefined });
  const prices = matching(catalog, anyPrice, list)
    .flatMap((product) => matchingVariants(product, anyPrice, list))
    .flatMap((variant) => variantPrice(variant, list) ?? []);
  const attributes = Object.keys(valuesByName)
    .sort()
    .map((name) => {
      const others = without({ attributes: filter.attributes.filter((it) => it.name !== name) });
      const values = matching(catalog, others, list).flatMap((product) => {
        const pairs = [
          ...product.attributes,
          ...matchingVariants(product, others, list).flatMap((it) => it.options),
        ];
        return [...new Set(pairs.filter((it) => it.name === name).map(({ value }) => value))];
      });
      return { name, values: tally(values).map(([value, count]) => ({ value, count })) };
    });
  const listed = matching(catalog, without({ categories: undefined }), list).flatMap((it) => it.categories);
  return {
    categories: tally(listed).map(([category, count]) => ({ category, count })),
    attributes: attributes.filter(({ values }) => values.length > 0),
    lowest: money(lowest(prices)),
    highest: money(prices.length > 0 ? Math.max(...prices) : null),
  };
}
