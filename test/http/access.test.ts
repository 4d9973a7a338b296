import { once } from 'node:events';
import { createServer } from 'node:http';
import { getIntrospectionQuery } from 'graphql';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { describe, expect, onTestFinished, test } from 'vitest';
import { client, readOnly, secret, tokenFor } from '../support/gateway.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, movableClock, someProducts } from '../support/shop.ts';

const read = '{ product(key: "p1") { key } }';
const claims = { tenant: 'acme', scope: readOnly, exp: Math.floor(Date.now() / 1000) + 3600 };
const sign = (payload, key = Buffer.from(secret), alg = 'HS256') =>
  new SignJWT(payload).setProtectedHeader({ alg }).sign(key);
const outcome = ({ status, errors }) => `${status} ${errors?.[0].extensions.code ?? 'ok'}`;

describe.skipIf(!hasServers)('access', () => {
  test('a token that is missing, forged, expired or incomplete is refused, even for a stored answer', async () => {
    const shop = await createShop({ products: someProducts(1) });
    for (let round = 0; round < 3; round++) await shop.query(read);
    const tokens = [
      undefined,
      'a.b.c',
      new UnsecuredJWT(claims).encode(),
      await sign(claims, Buffer.from('x'.repeat(32))),
      await sign(claims, undefined, 'HS512'),
      await sign({ ...claims, exp: 1 }),
      await sign({ ...claims, tenant: 'acme:product' }),
      ...(await Promise.all(Object.keys(claims).map((claim) => sign({ ...claims, [claim]: undefined })))),
    ];
    for (const token of tokens) {
      const answer = await client(shop.url, token)(read);
      expect([outcome(answer), answer.headers.get('www-authenticate')]).toEqual([
        '401 UNAUTHENTICATED',
        'Bearer',
      ]);
    }
    expect(outcome(await (await shop.as('nobody'))(read))).toBe('403 FORBIDDEN');
    expect(outcome(await (await shop.as('acme', 'catalog:write'))(read))).toBe('403 FORBIDDEN');
  });

  test('a remembered token stops working when it expires', async () => {
    const clock = movableClock();
    const shop = await createShop({ products: someProducts(1), clock });
    const query = client(shop.url, await tokenFor('acme', readOnly, 60));
    for (let round = 0; round < 3; round++) expect(outcome(await query(read))).toBe('200 ok');
    clock.advance(61_000);
    expect(outcome(await query(read))).toBe('401 UNAUTHENTICATED');
  });

  test('a read token can neither write nor explain, however warm the document is', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const reader = await shop.as('acme', readOnly);
    const attempts = [
      ['mutation($key: String!) { setPrices(input: { prices: [{ key: $key, amount: "9" }] }) { replayed } }'],
      ['mutation($key: String!) { upsertProducts(products: [{ key: $key, price: "9" }]) { replayed } }'],
      ['mutation($key: String!) { deleteProducts(keys: [$key]) { deletedKeys } }'],
      ['query($key: String!) @explain { product(key: $key) { key } }'],
    ];
    for (const [document] of attempts) {
      for (let round = 0; round < 6; round++)
        expect(outcome(await shop.query(document, { key: 'spare' }))).toBe('200 ok');
      expect(outcome(await reader(document, { key: 'p1' }))).toBe('403 FORBIDDEN');
    }
    expect(await shop.priceOf('p1')).toBe('1.00');
  });

  test('a JWKS key works with the right issuer and audience only', async () => {
    const { publicKey, privateKey } = await generateKeyPair('ES256');
    const keys = [await exportJWK(publicKey)];
    const issuer = createServer((_, res) => res.end(JSON.stringify({ keys }))).listen(0, '127.0.0.1');
    onTestFinished(() => void issuer.close());
    await once(issuer, 'listening');
    const jwksUrl = `http://127.0.0.1:${issuer.address().port}/`;
    const { url } = await createShop({
      settings: { jwtSecret: undefined, jwksUrl, jwtIssuer: 'us', jwtAudience: 'shelf' },
    });
    const ask = async (more) =>
      outcome(await client(url, await sign({ ...claims, ...more }, privateKey, 'ES256'))(read));
    expect(await ask({ iss: 'us', aud: 'shelf' })).toBe('200 ok');
    expect(await ask({ iss: 'them', aud: 'shelf' })).toBe('401 UNAUTHENTICATED');
    expect(await ask({ iss: 'us' })).toBe('401 UNAUTHENTICATED');
    expect(outcome(await client(url, await sign({ ...claims, iss: 'us', aud: 'shelf' }))(read))).toBe(
      '401 UNAUTHENTICATED',
    );
  });
});

describe.skipIf(!hasServers)('limits', () => {
  const times = (count, item) => Array.from({ length: count }, (_, index) => item(index));
  const byKeys = 'query($keys: [String!]!) { productsByKey(keys: $keys) { key } }';
  const wide = (count) => times(count, (index) => `k${index}: key`).join(' ');
  const doubling = times(30, (n) => `fragment F${n} on Query { ...F${n + 1} ...F${n + 1} }`).join(' ');

  test('each refusal names its limit', async () => {
    const { query } = await createShop({ products: [{ key: 'big', description: 'x'.repeat(1_000_000) }] });
    for (const [limit, document, variables] of [
      ['4 MB for a request body', read, { padding: 'x'.repeat(4 * 1024 * 1024) }],
      ['250 keys in a lookup', byKeys, { keys: times(251, String) }],
      ['200 characters in a key', byKeys, { keys: ['k'.repeat(201)] }],
      ['250 rows in a page', '{ products(last: 251) { nodes { key } } }'],
      [
        '1000 rows in a mutation',
        'mutation($keys: [String!]!) { deleteProducts(keys: $keys) { deletedKeys } }',
        { keys: times(1001, String) },
      ],
      ['100 characters in an alias', `{ ${'a'.repeat(101)}: __typename }`],
      [
        '50000 for the cost',
        `{ products { facets { categories { ${times(50, (n) => `c${n}: count`)} } } } }`,
      ],
      ['50000 tokens', `{ ${'__typename '.repeat(50_001)} }`],
      ['20 for the depth', `{ __type(name: "Query") { ${'ofType { '.repeat(20)} name ${'}'.repeat(20)} } }`],
      ['20 for the depth', `{ ${'a {'.repeat(16_000)} a ${'}'.repeat(16_000)} }`],
      ['10000 fields', `{ ...F0 } ${doubling} fragment F30 on Query { __typename }`],
      ['50000 for the cost', `query($n: Int) { products(first: $n) { nodes { ${wide(200)} } } }`, { n: 250 }],
      [
        '50000 for the cost',
        `query($n: Int = 250) { ...P } fragment P on Query { products(first: $n) { nodes { ${wide(200)} } } }`,
      ],
      [
        '50000 for the cost',
        `{ ${times(50, (n) => `s${n}: products(search: "${n}") { totalCount }`).join(' ')} }`,
      ],
      ['32000000 bytes', `{ product(key: "big") { ${times(33, (n) => `d${n}: description`).join(' ')} } }`],
    ]) {
      const { errors } = await query(document, variables);
      expect(errors?.[0], limit).toMatchObject({
        message: expect.stringContaining(limit),
        extensions: { code: 'LIMIT_EXCEEDED' },
      });
    }
  });

  test('what is at a limit, and introspection, are answered', async () => {
    const { query } = await createShop();
    for (const [document, variables] of [
      [byKeys, { keys: times(250, (n) => `${n}`.padEnd(200, 'k')) }],
      [byKeys, { keys: ['😀'.repeat(200)] }],
      [`query($n: Int) { products(first: $n) { nodes { ${wide(200)} } } }`, { n: 100 }],
      [
        getIntrospectionQuery({
          specifiedByUrl: true,
          directiveIsRepeatable: true,
          inputValueDeprecation: true,
          oneOf: true,
        }),
      ],
    ]) {
      expect(outcome(await query(document, variables))).toBe('200 ok');
    }
  });

  test('a body sent in chunks is cut off at the limit too', async () => {
    const { url } = await createShop();
    const body = ReadableStream.from(times(5, () => Buffer.alloc(1024 * 1024, ' ')));
    const headers = { authorization: `Bearer ${await tokenFor('acme')}`, 'content-type': 'application/json' };
    expect((await fetch(url, { method: 'POST', headers, body, duplex: 'half' })).status).toBe(413);
  });
});
