import { connect } from 'node:net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { subscribe } from '../support/events.ts';
import { readOnly, tokenFor } from '../support/gateway.ts';
import { hasServers, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const document =
  'subscription($keys: [String!]!) { productChanged(keys: $keys) { key product { price { amount } } } }';

async function watch(url, keys, token = undefined) {
  const stream = await subscribe(url, token ?? (await tokenFor('acme', readOnly)), document, { keys });
  onTestFinished(stream.close);
  const nextPrice = async () => {
    const { key, product } = (await stream.next()).data.productChanged;
    return `${key} ${product?.price.amount ?? 'absent'}`;
  };
  return { ...stream, nextPrice };
}

describe.skipIf(!hasServers)('productChanged', () => {
  test('[plain-sql] sends the present state, then changes from other instances and from SQL', async () => {
    const shop = await createShop({ products: someProducts(3) });
    await shop.addTenant('other', 'USD', someProducts(1));
    const { nextPrice } = await watch(shop.url, ['p1', 'new', '', 'p1']);
    expect([await nextPrice(), await nextPrice(), await nextPrice()]).toEqual([
      ' absent',
      'p1 1.00',
      'new absent',
    ]);

    await shop.sql("update shelfgate.products set price_minor = 1 where tenant_id = 'other' or key = 'p2'");
    await shop.sql("insert into shelfgate.changes (tenant_id) values ('acme')");
    await (await shop.addGateway()).setPrices([{ key: 'p1', amount: '5' }]);
    expect(await nextPrice()).toBe('p1 5.00');
    await shop.sql("insert into shelfgate.products (tenant_id, key, price_minor) values ('acme', 'new', 7)");
    expect(await nextPrice()).toBe('new 0.07');
    await shop.sql("delete from shelfgate.products where key = 'p1'");
    expect(await nextPrice()).toBe('p1 absent');
  });

  test('ends when the token expires', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const stream = await watch(shop.url, ['p1'], await tokenFor('acme', readOnly, 3));
    await stream.next();
    expect((await stream.next()).errors).toMatchObject([{ extensions: { code: 'UNAUTHENTICATED' } }]);
    expect(await stream.next()).toBeUndefined();
    expect(shop.parts.feed.size).toBe(0);
  });

  test('ends when the instance drains', async () => {
    const shop = await createShop({ products: someProducts(1) });
    const stream = await watch(shop.url, ['p1']);
    await stream.next();
    shop.drain();
    expect((await stream.next()).errors).toMatchObject([{ extensions: { code: 'UNAVAILABLE' } }]);
    expect(await stream.next()).toBeUndefined();
  });

  test('a token holds a bounded number, and hanging up frees one', async () => {
    const shop = await createShop({ products: someProducts(1), settings: { subscriptionsPerToken: 1 } });
    const token = await tokenFor('acme', readOnly);
    const first = await watch(shop.url, ['p1'], token);
    const second = await watch(shop.url, ['p1'], token);
    expect(second.response.status).toBe(429);
    expect((await second.next()).errors[0].message).toBe(
      'The limit is 1 subscriptions for a token, at 1 KB each.',
    );
    first.close();
    await until('the subscription to end', () => shop.parts.feed.size === 0);
    expect(await (await watch(shop.url, ['p1'], token)).nextPrice()).toBe('p1 1.00');
  });

  test('a large request counts as many subscriptions', async () => {
    const shop = await createShop({ products: someProducts(1), settings: { subscriptionsPerToken: 10 } });
    const token = await tokenFor('acme', readOnly);
    const padded = () => subscribe(shop.url, token, `${document} #${'x'.repeat(6000)}`, { keys: ['p1'] });
    const [first, second] = [await padded(), await padded()];
    onTestFinished(first.close);
    expect((await first.next()).data.productChanged.key).toBe('p1');
    expect((await second.next()).errors[0].extensions.code).toBe('RATE_LIMITED');
  });

  test('a consumer that stops reading is sent nothing more, and then skips to the latest state', async () => {
    const shop = await createShop({
      products: [{ key: 'big', price_minor: 0, description: 'x'.repeat(1_000_000) }],
    });
    const events = vi.spyOn(shop.parts.feed, 'sent');
    const query =
      'subscription { productChanged(keys: ["big"]) { product { description price { amount } } } }';
    const socket = connect(new URL(shop.url).port, '127.0.0.1');
    onTestFinished(() => void socket.destroy());
    socket.write(`GET /graphql?query=${encodeURIComponent(query)} HTTP/1.1\r\nhost: localhost\r\n`);
    socket.write(`accept: text/event-stream\r\nauthorization: Bearer ${await tokenFor('acme')}\r\n\r\n`);
    await until('the subscription', () => shop.parts.feed.size === 1);

    const changes = 40;
    for (let amount = 1; amount <= changes; amount++)
      await shop.setPrices([{ key: 'big', amount: `${amount}` }]);
    // The kernel's socket buffers take the first few.
    expect(events.mock.calls.length).toBeLessThan(changes / 2);
    let tail = '';
    for await (const chunk of socket) {
      tail = tail.slice(-100) + chunk;
      if (tail.includes(`"${changes}.00"`)) break;
    }
    expect(tail).toContain(`"${changes}.00"`);
  });
});
