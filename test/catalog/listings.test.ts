import { describe, expect, test } from 'vitest';
import { createSite } from '../attach/fixture.ts';
import { seeded } from '../freshness/checker/random.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease } from '../support/shop.ts';
import { joinedDdl, joinedMapping } from './joined-shop.ts';
import {
  expectedFacets,
  expectedProducts,
  money,
  productPrice,
  randomCatalog,
  randomListing,
} from './reference.ts';
import { storeBuiltIn, storeJoined } from './stores.ts';

/** `LISTING_RUNS=20 npx vitest run test/catalog/listings` tries that many times more. */
const runs = Number(process.env.LISTING_RUNS ?? 1);

const listingQuery = `query ($list: String, $sort: ProductSort, $filter: ProductFilter, $multiSelect: Boolean,
    $first: Int, $after: String, $last: Int, $before: String, $isSummed: Boolean!) {
  products(list: $list, sort: $sort, filter: $filter, first: $first, after: $after, last: $last, before: $before) {
    nodes { key price(list: $list) { amount } }
    pageInfo { startCursor endCursor hasNextPage hasPreviousPage }
    totalCount @include(if: $isSummed)
    facets(multiSelect: $multiSelect) @include(if: $isSummed) {
      categories { category count } attributes { name values { value count } } lowest { amount } highest { amount }
    }
  }
}`;

/** Compares the summary and some pages, from one end or the other. Gives how many products matched. */
async function compareListing(query, catalog, listing, random, { pages = 3, sizes = [2, 7, 120] } = {}) {
  const expected = expectedProducts(catalog, listing).map((product) => ({
    key: product.key,
    price: money(productPrice(product, listing.list)),
  }));
  const [multiSelect, fromEnd] = [random.pick([true, false]), random.pick([true, false])];
  const size = random.pick(sizes);
  let cursor;
  for (let page = 0; page < pages; page++) {
    const paging = fromEnd ? { last: size, before: cursor } : { first: size, after: cursor };
    const variables = { ...listing, ...paging, multiSelect, isSummed: page === 0 };
    const { data, errors } = await query(listingQuery, variables);
    const about = JSON.stringify(variables);
    expect(errors, about).toBeUndefined();
    const { nodes, pageInfo, totalCount, facets } = data.products;
    const start = fromEnd ? expected.length - (page + 1) * size : page * size;
    expect(nodes, about).toEqual(expected.slice(Math.max(0, start), start + size));
    if (page === 0) {
      expect({ totalCount, facets }, about).toEqual({
        totalCount: expected.length,
        facets: expectedFacets(catalog, listing, multiSelect),
      });
    }
    const hasMore = fromEnd ? pageInfo.hasPreviousPage : pageInfo.hasNextPage;
    expect(hasMore, about).toBe((page + 1) * size < expected.length);
    if (!hasMore) break;
    cursor = fromEnd ? pageInfo.startCursor : pageInfo.endCursor;
  }
  return expected.length;
}

/** Every page of listings whose minimum has many price rows on each side, so that products below it are swept for. */
async function compareFromMinimum(query, catalog, lists, random) {
  for (const list of lists) {
    for (const sort of ['PRICE_ASC', 'PRICE_DESC']) {
      const categories = ['lamps', 'desks', 'rugs'];
      for (const filter of [{ minPrice: '13' }, { minPrice: '26', categories, maxPrice: '29' }]) {
        const listing = { list, sort, filter: { ...filter, attributes: [] } };
        const paging = { pages: Infinity, sizes: [250] };
        expect(await compareListing(query, catalog, listing, random, paging)).toBeGreaterThan(100);
      }
    }
  }
}

describe.skipIf(!hasServers)('listings, counts and facets equal a plain filter', () => {
  // The largest is past the sizes at which pages stop pricing every match and walk the price rows instead.
  test.each([
    [8, 25],
    [80, 40],
    [2400, 20],
  ])(
    'over %i random products',
    async (size, listings) => {
      const random = seeded(`catalog of ${size}`);
      const catalog = randomCatalog(random, size);
      const shop = await createShop();
      await shop.addTenant('other');
      await storeBuiltIn(shop.sql, 'acme', catalog);
      await storeBuiltIn(shop.sql, 'other', randomCatalog(random, 30));
      await shop.sql('analyze');
      await oneLease();
      let matched = 0;
      for (let count = 0; count < listings * runs; count++) {
        matched += await compareListing(shop.query, catalog, randomListing(random), random);
      }
      expect(matched).toBeGreaterThan((size * listings) / 10);
    },
    60_000 * runs,
  );

  test.each([
    [60, 30],
    [900, 12],
  ])(
    'over %i random products in joined tables',
    async (size, listings) => {
      const random = seeded(`joined catalog of ${size}`);
      const catalog = randomCatalog(random, size);
      for (const variant of catalog.flatMap(({ variants }) => variants)) variant.inStock ??= false;
      const site = await createSite(joinedDdl);
      await storeJoined(site.sql, 'shop', catalog);
      await site.sql('analyze');
      await site.attach({ mapping: joinedMapping });
      let matched = 0;
      for (let count = 0; count < listings * runs; count++) {
        const listing = randomListing(random, ['euro']);
        const query = (text, variables) =>
          site.query(text, { ...variables, list: listing.list.replace('euro', 'eur') });
        matched += await compareListing(query, catalog, listing, random);
      }
      expect(matched).toBeGreaterThan((size * listings) / 10);
    },
    60_000 * runs,
  );

  test.each([
    ['with sales', ['trade'], true],
    ['without sales', ['default'], false],
  ])(
    'from a minimum price, through all pages, %s',
    async (title, lists, hasSales) => {
      const random = seeded(title);
      const catalog = randomCatalog(random, 2400);
      if (!hasSales) for (const variant of catalog.flatMap(({ variants }) => variants)) variant.sales = {};
      const shop = await createShop();
      await storeBuiltIn(shop.sql, 'acme', catalog);
      if (!hasSales) await shop.sql('delete from shelfgate.sales');
      await shop.sql('analyze');
      await oneLease();
      await compareFromMinimum(shop.query, catalog, lists, random);
    },
    60_000,
  );

  test('from a minimum price, through all pages, in joined tables', async () => {
    const random = seeded('joined minimum');
    const catalog = randomCatalog(random, 900);
    const site = await createSite(joinedDdl);
    await storeJoined(site.sql, 'shop', catalog);
    await site.sql('analyze');
    await site.attach({ mapping: joinedMapping });
    await compareFromMinimum(site.query, catalog, ['default'], random);
  }, 60_000);

  test('whichever facets are asked for together', async () => {
    const random = seeded('some facets');
    const catalog = randomCatalog(random, 40);
    const shop = await createShop();
    await storeBuiltIn(shop.sql, 'acme', catalog);
    await oneLease();
    const fields = {
      categories: '{ category count }',
      attributes: '{ name values { value count } }',
      highest: '{ amount }',
    };
    const filter = { categories: ['lamps'], minPrice: '5', attributes: [{ name: 'Size', values: ['M'] }] };
    for (const multiSelect of [false, true]) {
      const all = expectedFacets(catalog, { list: 'default', filter }, multiSelect);
      for (let bits = 0; bits < 8; bits++) {
        const names = Object.keys(fields).filter((_, place) => bits & (1 << place));
        const { data } = await shop.query(
          `query ($filter: ProductFilter) { products(filter: $filter) {
            facets(multiSelect: ${multiSelect}) { __typename ${names.map((name) => `${name} ${fields[name]}`)} } } }`,
          { filter },
        );
        const wanted = Object.fromEntries(names.map((name) => [name, all[name]]));
        expect(data.products.facets).toEqual({ __typename: 'Facets', ...wanted });
      }
    }
  });
});
