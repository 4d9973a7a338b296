import { describe, expect, test } from 'vitest';
import { clientAddressBehind } from '../../src/http/client-address.ts';
import { tokenFor } from '../support/gateway.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

test.each([
  ['192.0.2.1:51234', '192.0.2.1'],
  ['[2001:db8::1]:51234', '2001:db8::1'],
  ['2001:db8::1:80', '2001:db8::1:80'],
  ['198.51.100.9, 192.0.2.1:1, 10.0.0.7:443', '192.0.2.1'],
])('the client of X-Forwarded-For: %s is %s', (forwarded, client) => {
  const req = { headers: { 'x-forwarded-for': forwarded }, socket: { remoteAddress: '10.0.0.1' } };
  expect(clientAddressBehind(['10.0.0.0/8'])(req)).toBe(client);
  expect(clientAddressBehind([])(req)).toBe('10.0.0.1');
});

describe.skipIf(!hasServers)('behind a proxy', () => {
  test('a client that changes its port keeps its rate limit', async () => {
    const shop = await createShop({
      products: someProducts(20),
      settings: { trustedProxies: '127.0.0.1', rateLimitClient: 3 },
      clock: { monotonic: () => 0, wall: () => Date.now() },
    });
    const read = async (number, address) => {
      const headers = { 'x-forwarded-for': `${address}:${50_000 + number}` };
      return (await shop.query(`{ product(key: "p${number}") { key } }`, undefined, { headers })).status;
    };
    for (let number = 1; number < 10; number++) await read(number, '192.0.2.1');
    expect([await read(10, '192.0.2.1'), await read(11, '192.0.2.2')]).toEqual([429, 200]);
  });

  test('HEAD is answered as GET is, in every lane, and neither writes nor stays open', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const token = { authorization: `Bearer ${await tokenFor('acme')}` };
    const ask = (method, query, headers = {}) =>
      fetch(`${shop.url}?${new URLSearchParams({ query })}`, { method, headers: { ...token, ...headers } });
    const shown = ({ status, headers }) => [status, headers.get('etag'), headers.get('content-length')];
    const read = '{ product(key: "p1") { name } }';
    const heads = [];
    for (let round = 0; round < 8; round++) heads.push(shown(await ask('HEAD', read)));
    const got = shown(await ask('GET', read));
    expect(heads).toEqual(Array(8).fill(got));
    expect((await ask('HEAD', read, { 'if-none-match': got[1] })).status).toBe(304);
    expect((await ask('HEAD', 'mutation { deleteProducts(keys: ["p1"]) { deletedKeys } }')).status).toBe(405);
    const stream = await ask('HEAD', 'subscription { productChanged(keys: ["p1"]) { key } }', {
      accept: 'text/event-stream',
    });
    expect([stream.status, stream.headers.get('content-type')]).toEqual([200, 'text/event-stream']);
  });
});
