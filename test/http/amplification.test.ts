import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { Document } from '../../src/graphql/documents.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const times = (count, item) => Array.from({ length: count }, (_, index) => item(index));

test('a literal that outlives its query does not keep the text alive', () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const heapMb = () => {
    collect();
    return process.memoryUsage().heapUsed / 1e6;
  };
  const before = heapMb();
  const slugs = times(40, (n) => {
    const { ast } = new Document(`{ product(slug: "a-rather-long-slug-${n}") { key } } #${'x'.repeat(1e6)}`);
    return ast.definitions[0].selectionSet.selections[0].arguments[0].value.value;
  });
  expect(heapMb() - before).toBeLessThan(10);
  expect(slugs.at(-1)).toBe('a-rather-long-slug-39');
});

describe.skipIf(!hasServers)('a request within the limits', () => {
  test('is weighed in memory with all that its lists depend on', async () => {
    const { query, parts } = await createShop();
    const categories = times(250, (n) => `${n}`.padEnd(250, 'c'));
    await query('query($filter: ProductFilter) { products(filter: $filter) { totalCount } }', {
      filter: { categories },
    });
    expect(parts.memory.bytes).toBeGreaterThan(250 * 250);
  });

  test('gets a bounded number of errors, and spoils no later answer', async () => {
    const { query } = await createShop({ products: someProducts(250) });
    const document = `query($locale: String) {
      bad: products(first: 250) { nodes { ${times(20, (n) => `n${n}: name(locale: $locale)`)} } }
      good: product(key: "p1") { name } }`;
    for (let round = 0; round < 8; round++) {
      expect((await query(document, { locale: '!' })).errors).toHaveLength(500);
    }
    expect((await query(document, { locale: 'en' })).data.good).toEqual({ name: 'Product 1' });
  });

  test('with very many bad values is never given to a compiled plan', async () => {
    const { query, parts } = await createShop();
    const document = 'query($keys: [String!]!) { productsByKey(keys: $keys) { key } }';
    for (let round = 0; round < 8; round++) await query(document, { keys: [`k${round}`] });
    const { requests } = parts.traffic.byLane.compiled;
    expect(requests).toBeGreaterThan(0);
    await query(document, { keys: ['k'], unused: times(10_000, () => 1) });
    expect(parts.traffic.byLane.compiled.requests).toBe(requests);
  });

  test('with a page size that is no number gets a coded error', async () => {
    const { query } = await createShop();
    const document = `query($n: Int) { products(first: $n) { nodes { ${times(200, (n) => `k${n}: key`)} } } }`;
    const { errors } = await query(document, { n: { toString: 1 } });
    expect(errors[0].extensions.code).toBe('BAD_USER_INPUT');
  });
});
