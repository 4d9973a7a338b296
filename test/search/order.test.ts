import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { createShop } from '../support/shop.ts';

const listing = `query($search: String, $sort: ProductSort, $locale: String, $first: Int, $after: String, $last: Int,
  $before: String) { products(search: $search, sort: $sort, locale: $locale, first: $first, after: $after, last: $last,
  before: $before) { nodes { key name } pageInfo { startCursor endCursor hasNextPage hasPreviousPage } } }`;

async function walk(shop, variables, size, isBackwards = false) {
  const nodes = [];
  for (let cursor = null, hasMore = true; hasMore; ) {
    const range = isBackwards ? { last: size, before: cursor } : { first: size, after: cursor };
    const { nodes: page, pageInfo } = (await shop.query(listing, { ...variables, ...range })).data.products;
    nodes.splice(isBackwards ? 0 : nodes.length, 0, ...page);
    [cursor, hasMore] = isBackwards
      ? [pageInfo.startCursor, pageInfo.hasPreviousPage]
      : [pageInfo.endCursor, pageInfo.hasNextPage];
  }
  return nodes;
}

describe.skipIf(!hasServers)('order', () => {
  test('names sort by the value of their numbers, and by the alphabet of the locale', async () => {
    const orders = [
      [
        undefined,
        [
          'Size 0.25',
          'size 0.5',
          'Size 2',
          'Size 2.5',
          'Size 007',
          'Size 10',
          'Size 999999999',
          'Size 10000000000',
        ],
      ],
      ['de', ['Äpfel', 'Birne', 'Öl', 'Zebra']],
      ['sv-SE', ['Apa', 'Zebra', 'Ål', 'Ärta', 'Öl']],
      ['da', ['Zebra', 'Æble', 'Øl', 'Ål']],
      ['es', ['Nube', 'Ñandú', 'Oso']],
      ['cs', ['Cukr', 'Čaj', 'Hrnek', 'Chléb', 'Inkoust']],
      ['tr', ['Havlu', 'Işık', 'İğne']],
      ['uk', ['Гуска', 'Ґудзик', 'Зошит', 'Іграшка', 'Йогурт', 'Кава']],
    ];
    const names = [...new Set(orders.flatMap(([, sorted]) => sorted))].reverse();
    const shop = await createShop({ products: names.map((name, index) => ({ key: `p${index}`, name })) });
    for (const [locale, sorted] of orders) {
      const found = (await walk(shop, { sort: 'NAME', locale }, 11)).map(({ name }) => name);
      expect(found.filter((name) => sorted.includes(name))).toEqual(sorted);
    }
  });

  test('a broad search pages in the same order as a narrow one would, both ways', async () => {
    // In the order of relevance. The first and the last are too rare for a walk to meet.
    const kinds = [
      ['Lamp of the finest brass', 3],
      ['Oak lamp', 260],
      ['Tall oak lamp', 30],
      ['Lampshade', 5],
      ['Paper lampion', 2],
    ];
    const wanted = kinds.flatMap(([name, count], kind) =>
      Array.from({ length: count }, (_, index) => ({ key: `k${9 - kind}-${1000 + index}`, name })),
    );
    const others = Array.from({ length: 4100 }, (_, index) => ({ key: `z${index}`, name: 'A plain chair' }));
    const shop = await createShop({ products: [...others, ...wanted] });
    expect(await walk(shop, { search: 'lamp' }, 47)).toEqual(wanted);
    expect(await walk(shop, { search: 'lamp' }, 47, true)).toEqual(wanted);
    expect(await walk(shop, { search: 'lamp oka' }, 120)).toEqual(wanted.slice(3, 293));
  });
});
