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

/** Compares the summary and three pages, from one end or the other. Gives how many products matched. */
async function compareListing(query, catalog, listing, random) {
  const expected = expectedProducts(catalog, listing).map((product) => ({
    key: product.key,
    price: money(productPrice(product, listing.list)),
  }));
  const [multiSelect, fromEnd] = [random.pick([true, false]), random.pick([true, false])];
  const size = random.pick([2, 7, 120]);
  let cursor;
  for (let page = 0; page < 3; page++) {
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
});
