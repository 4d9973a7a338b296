import { gql } from '@apollo/client';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { tokenFor } from '../support/gateway.ts';
import { hasServers, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';
import { apolloClient } from './apollo.ts';
import { urqlClient } from './urql.ts';

const shelf = gql`
  query Shelf($after: String) {
    products(sort: PRICE_DESC, first: 2, after: $after) {
      edges { cursor node { id key price { amount } } }
      pageInfo { hasNextPage endCursor }
    }
  }
`;
const reprice = gql`
  mutation Reprice($key: String!, $amount: Decimal!) {
    setPrices(input: { prices: [{ key: $key, amount: $amount }] }) {
      products { id price { amount } }
      userErrors { code }
    }
  }
`;
const livePrices = gql`
  subscription LivePrices($keys: [String!]!) {
    productChanged(keys: $keys) { key product { id price { amount } } }
  }
`;

/** Each client's own way to keep a listing on screen, and to page, mutate and subscribe beside it. */
const storefronts = {
  Apollo(url, token, show) {
    const client = apolloClient(url, token);
    const watched = client.watchQuery({ query: shelf });
    onTestFinished(() => client.stop());
    watched.subscribe(show);
    return {
      loadMore: (after) => watched.fetchMore({ variables: { after } }),
      mutate: (variables) => client.mutate({ mutation: reprice, variables }),
      subscribe: (variables, next) => client.subscribe({ query: livePrices, variables }).subscribe(next),
    };
  },
  urql(url, token, show) {
    const client = urqlClient(url, token);
    let watched = client.query(shelf, {}).subscribe(show);
    onTestFinished(() => watched.unsubscribe());
    return {
      loadMore(after) {
        watched.unsubscribe();
        watched = client.query(shelf, { after }).subscribe(show);
      },
      mutate: (variables) => client.mutation(reprice, variables).toPromise(),
      subscribe: (variables, next) => client.subscription(livePrices, variables).subscribe(next),
    };
  },
};

/** Says how each request so far was sent: by which method, and with the query's text, its hash or both. */
function recordRequests() {
  const { mock } = vi.spyOn(globalThis, 'fetch');
  return () =>
    mock.calls.map(([url, { method, body }]) => {
      const params = body ? JSON.parse(body) : Object.fromEntries(new URL(url).searchParams);
      const hasHash = JSON.stringify(params).includes('sha256Hash');
      return [method, params.query && 'text', hasHash && 'hash'].filter(Boolean).join(' ');
    });
}

afterEach(() => vi.restoreAllMocks());

describe.skipIf(!hasServers).each([
  ['Apollo', ['GET hash', 'POST text hash', 'GET hash', 'GET hash'], ['POST hash', 'POST text hash']],
  ['urql', ['GET text', 'GET text', 'GET text'], ['POST text']],
])('%s', (name, pagingRequests, mutationRequests) => {
  async function openStorefront() {
    const shop = await createShop({ products: someProducts(5) });
    const requests = recordRequests();
    let listing;
    const storefront = storefronts[name](shop.url, await tokenFor('acme'), ({ data }) => {
      listing = data?.products;
    });
    const shown = () => listing.edges.map(({ node }) => `${node.key} ${node.price.amount}`);
    const shows = (...rows) => expect.poll(shown, { timeout: 30_000 }).toEqual(rows);
    await shows('p5 5.00', 'p4 4.00');
    return { ...storefront, shop, requests, shows, pageInfo: () => listing.pageInfo };
  }

  test('pages through a listing over GET', async () => {
    const { loadMore, shows, pageInfo, requests } = await openStorefront();
    await loadMore(pageInfo().endCursor);
    await shows('p5 5.00', 'p4 4.00', 'p3 3.00', 'p2 2.00');
    await loadMore(pageInfo().endCursor);
    await shows('p5 5.00', 'p4 4.00', 'p3 3.00', 'p2 2.00', 'p1 1.00');
    expect(pageInfo().hasNextPage).toBe(false);
    expect(requests()).toEqual(pagingRequests);
  });

  test("a mutation's payload updates the listing in the normalised cache, with no refetch", async () => {
    const { mutate, shows, requests } = await openStorefront();
    const before = requests().length;
    const { data } = await mutate({ key: 'p4', amount: '4.5' });
    expect(data.setPrices.userErrors).toEqual([]);
    await shows('p5 5.00', 'p4 4.50');
    expect(requests().slice(before)).toEqual(mutationRequests);
  });

  test('a subscription brings a change made in SQL into the cache, and ends when asked', async () => {
    const { subscribe, shows, shop } = await openStorefront();
    const amounts = [];
    const subscription = subscribe({ keys: ['p5'] }, ({ data }) => {
      amounts.push(data.productChanged.product.price.amount);
    });
    await until('the present state', () => amounts.length > 0);
    await shop.sql(`update shelfgate.products set price_minor = 999 where key = 'p5'`);
    await shows('p5 9.99', 'p4 4.00');
    expect(amounts).toEqual(['5.00', '9.99']);

    expect(shop.parts.feed.size).toBe(1);
    subscription.unsubscribe();
    await until('the stream to end', () => shop.parts.feed.size === 0);
  });
});
