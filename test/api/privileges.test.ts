import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { subscribe } from '../support/events.ts';
import { client, readOnly } from '../support/gateway.ts';
import { hasServers } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';
import { createWardrobe, onEveryLane } from './wardrobe.ts';

const id = (text) => Buffer.from(text).toString('base64url');
const inList = (list) => `price(list: "${list}") { amount } compareAtPrice(list: "${list}") { amount }`;
const summary =
  'totalCount facets { categories { category } attributes { values { value } } lowest { amount } highest { amount } }';

/** Each shows a secret to a token with every right. */
const forbidden = [
  '{ product(key: "coat", includeDrafts: true) { name } }',
  '{ product(slug: "coat", includeDrafts: true) { name } }',
  '{ productsByKey(keys: ["coat"], includeDrafts: true) { name } }',
  `{ products(filter: { status: DRAFT }) { nodes { name } ${summary} } }`,
  `{ product(key: "shirt") { ${inList('trade')} priceRange(list: "trade") { lowest { amount } } } }`,
  `{ product(key: "shirt") { ${inList('outlet')} } }`,
  `{ variantsByKey(keys: ["shirt-s"]) { ${inList('trade')} saleEndsAt(list: "trade") } }`,
  `{ node(id: "${id('Variant:acme:shirt-s')}") { ... on Variant { product { ${inList('gold')} } } } }`,
  `{ _entities(representations: [{ __typename: "Variant", key: "shirt-s" }]) { ... on Variant { ${inList('trade')} } } }`,
  '{ variantsByKey(keys: ["shirt-s"]) { priceHistory(list: "trade") { price { amount } } } }',
  '{ product(key: "cap") { variants { priceHistory { price { amount } } } } }',
  '{ sales { key } }',
  `{ products(list: "trade", sort: PRICE_ASC) { nodes { key } ${summary} } }`,
];

const secrets = /7|secret/i;

describe.skipIf(!hasServers)('[tenants-apart] after a token with every right has warmed each tier', () => {
  let shop;
  beforeAll(async () => {
    shop = await createWardrobe({ withRedis: true, lasting: true });
    for (const amount of ['7', '15']) await shop.setPrices([{ key: 'cap', amount }]);
    await shop.addSale('secret', 'default', 707);
  });
  afterAll(() => shop.close());

  test('a shopper is refused drafts, private prices, sales and history on every lane, by POST, GET and ETag, and through Redis', async () => {
    const elsewhere = await (await shop.addGateway()).as('acme', readOnly);
    for (const document of forbidden) {
      expect(JSON.stringify(await onEveryLane(shop.query, document)), document).toMatch(secrets);
      const byGet = (ask, headers) => ask(document, { round: 0 }, { method: 'GET', headers });
      await Promise.all([byGet(shop.query, {}), byGet(shop.query, {})]);
      const etag = (await byGet(shop.query, {})).headers.get('etag');
      expect((await byGet(shop.shopper, { 'if-none-match': etag })).status).toBe(403);
      const answers = [...(await onEveryLane(shop.shopper, document)), await elsewhere(document)];
      expect(
        answers.map(({ status }) => status),
        document,
      ).toEqual([403, 403]);
      expect(JSON.stringify(answers.map(({ data }) => data))).not.toMatch(secrets);
    }
    const { stored, compiled } = shop.parts.traffic.byLane;
    expect(Math.min(stored.requests, compiled.requests)).toBeGreaterThanOrEqual(forbidden.length);
  });

  test('a draft and a future sale exist for nobody who does not ask', async () => {
    const everything = `{
      product(key: "coat") { key } bySlug: product(slug: "coat") { key } productsByKey(keys: ["coat"]) { key }
      variantsByKey(keys: ["coat-m"]) { key }
      p: node(id: "${id('Product:acme:coat')}") { id } v: node(id: "${id('Variant:acme:coat-m')}") { id }
      _entities(representations: [{ __typename: "Product", key: "coat" }, { __typename: "Variant", key: "coat-m" }]) { __typename }
      mistyped: products(search: "secrat") { widenedTo } found: products(search: "secret") { totalCount widenedTo }
      cheap: products(filter: { maxPrice: "10" }) { totalCount }
      products(sort: PRICE_ASC) { nodes { key variants { price { amount } priorPrice { amount } saleEndsAt } } ${summary} } }`;
    for (const ask of [shop.query, shop.shopper]) {
      const [{ data }, ...others] = await onEveryLane(ask, everything);
      expect(others).toEqual([]);
      expect(JSON.stringify(data)).not.toMatch(/7|secret|coat|Z"/i);
      expect(data).toMatchObject({
        p: null,
        v: null,
        _entities: [null, null],
        found: { totalCount: 0 },
        cheap: { totalCount: 0 },
        products: {
          totalCount: 2,
          nodes: [{ key: 'cap' }, { key: 'shirt' }],
          facets: { lowest: { amount: '15.00' } },
        },
      });
      expect((await ask('mutation { recordView(key: "coat") }')).data.recordView).toBe(false);
    }
  });

  test('a token sees the lists that it names, with those beneath them and the public ones above', async () => {
    const seenBy = async (lists) => {
      const ask = client(shop.url, await shop.tokenWith(lists));
      const seen = [];
      for (const list of ['trade', 'gold', 'outlet']) {
        const answers = await onEveryLane(ask, `{ product(key: "shirt") { ${inList(list)} } }`);
        seen.push(...answers.map(({ data, codes }) => codes?.join() ?? data.product.price.amount));
      }
      return seen;
    };
    expect(await seenBy(['trade'])).toEqual(['7.77', 'FORBIDDEN', '7.77']);
    expect(await seenBy(['gold'])).toEqual(['FORBIDDEN', '7.77', 'FORBIDDEN']);
  });

  test('a stream is refused a private price', async () => {
    const document = `subscription { productChanged(keys: ["shirt"]) { product { ${inList('trade')} } } }`;
    const stream = await subscribe(shop.url, await shop.tokenWith([]), document);
    onTestFinished(stream.close);
    expect(await stream.next()).toMatchObject({
      data: { productChanged: { product: { price: null } } },
      errors: [{ extensions: { code: 'FORBIDDEN' } }, {}],
    });
  });

  test('[plain-sql] a list that is made private closes at once', async () => {
    const document = `{ product(key: "shirt") { ${inList('jordan')} } }`;
    expect(await onEveryLane(shop.shopper, document)).toMatchObject([{ status: 200 }]);
    await shop.sql("update shelfgate.price_lists set is_private = true where id = 'jordan'");
    await oneLease();
    expect((await shop.shopper(document, { round: 0 })).status).toBe(403);
    expect(await onEveryLane(shop.shopper, document)).toMatchObject([{ status: 403 }]);
  });
});
