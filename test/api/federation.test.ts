import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { composeServices } from '@theguild/federation-composition';
import { buildSchema, parse, validate } from 'graphql';
import { describe, expect, test } from 'vitest';
import { subgraphSdl } from '../../src/graphql/federation.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';
import { createWardrobe, onEveryLane } from './wardrobe.ts';

const reviews = `
  extend schema @link(url: "https://specs.apollo.dev/federation/v2.3", import: ["@key", "@shareable"])
  type Query { reviews: [Review!]! }
  type Review { stars: Int!  bought: Variant  photo: Image }
  type Image @shareable { url: String!  alt: String }
  type Product @key(fields: "key") { key: String!  reviews: [Review!]! }
  type Variant @key(fields: "key", resolvable: false) { key: String! }`;

test('the subgraph that the command prints composes with a subgraph of reviews', () => {
  const command = fileURLToPath(new URL('../../src/cli/bin.ts', import.meta.url));
  const sdl = execFileSync(process.execPath, [command, 'schema', '--subgraph'], {
    encoding: 'utf8',
    env: {},
  });
  expect(sdl).toBe(subgraphSdl());
  const { errors, publicSdl } = composeServices([
    { name: 'catalog', typeDefs: parse(sdl) },
    { name: 'reviews', typeDefs: parse(reviews) },
  ]);
  expect(errors).toBeUndefined();
  const both = '{ product(key: "a") { reviews { stars bought { price { amount } product { name } } } } }';
  expect(validate(buildSchema(publicSdl), parse(both))).toEqual([]);
});

const entities = `query($representations: [_Any!]!) { _entities(representations: $representations) {
  ... on Product { name price { amount } } ... on Variant { sku product { name } } } }`;
const product = (key) => ({ __typename: 'Product', key });

describe.skipIf(!hasServers)('_entities', () => {
  test('gives products and variants in order on every lane, and _service gives the subgraph', async () => {
    const { shopper, parts } = await createWardrobe();
    const representations = [
      { __typename: 'Variant', key: 'shirt-m' },
      product('none'),
      { ...product('cap'), more: 1 },
    ];
    const _entities = [
      { sku: 'S-1', product: { name: 'Shirt' } },
      null,
      { name: 'Cap', price: { amount: '15.00' } },
    ];
    expect(await onEveryLane(shopper, entities, { representations })).toEqual([
      { status: 200, data: { _entities } },
    ]);
    expect(parts.traffic.byLane.compiled.requests).toBeGreaterThan(2);
    expect((await shopper('{ _service { sdl } }')).data._service.sdl).toBe(subgraphSdl());
  });

  test('100 cold products cost one statement, and a lookup has the limits of productsByKey', async () => {
    const products = someProducts(100);
    const { query } = await createShop({ products });
    const { data, extensions } = await query(entities.replace('{', '@explain {'), {
      representations: products.map(({ key }) => product(key)),
    });
    expect(data._entities.map(({ name }) => name)).toEqual(products.map(({ name }) => name));
    expect(extensions.explain.sqlCalls).toBe(1);

    const codeFor = async (...representations) =>
      (await query(entities, { representations })).errors[0].extensions.code;
    expect(await codeFor(...Array(251).fill(product('p1')))).toBe('LIMIT_EXCEEDED');
    expect(await codeFor(product('k'.repeat(201)))).toBe('LIMIT_EXCEEDED');
    for (const bad of ['p1', 5, product(1), { key: 'p1' }, { __typename: 'Sale', key: 'p1' }]) {
      expect(await codeFor(bad)).toBe('BAD_USER_INPUT');
    }
  });
});
