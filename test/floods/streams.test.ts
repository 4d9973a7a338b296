import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Seats } from '../../src/catalog/seats.ts';
import { Watch } from '../../src/catalog/watch.ts';
import { Refusal } from '../../src/domain/errors.ts';
import { subscribe } from '../support/events.ts';
import { readOnly, tokenFor } from '../support/gateway.ts';
import { hasServers, until } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';
import { post, sendRaw, tally, times, watchQuery } from './raw.ts';

async function openShop(products, settings = {}) {
  const shop = await createShop({ products, settings: { trustedProxies: 'loopback', ...settings } });
  const open = async (token, keys, { from = undefined, padding = 0 } = {}) => {
    const params = { query: watchQuery, variables: { keys, padding: 'x'.repeat(padding) } };
    const { socket, status } = sendRaw(shop.url, post(token, params, { from, accept: 'text/event-stream' }));
    onTestFinished(() => void socket.destroy());
    return status.finally(() => socket.resume());
  };
  return { ...shop, open, token: await tokenFor('acme', readOnly) };
}

test('[on-time] a key is due again when the earliest end of what it showed is reached, once', async () => {
  const watch = new Watch({ id: 'acme' }, ['a', 'b'], () => {});
  await watch.take();
  for (const [key, time] of [
    ['a', 30],
    ['a', 10],
    ['b', 20],
  ])
    watch.markAt(key, time);
  for (const now of [9, 10, 19]) watch.reach(now);
  expect(await watch.take()).toEqual(['a']);
  watch.reach(40);
  expect(await watch.take()).toEqual(['b']);
});

describe.skipIf(!hasServers)('subscriptions', () => {
  test("[neighbours] padded ones from one address leave room for the token's other holders", async () => {
    const { open, token } = await openShop([], { rateLimitClient: 0 });
    const statuses = [];
    for (const padding of [4e6, 4e6, 4e6, 2e6]) statuses.push(await open(token, ['p1'], { padding }));
    expect(statuses).toEqual([200, 429, 429, 429]);
    expect(await open(token, ['p1'], { from: '192.0.2.2', padding: 1e6 })).toBe(200);
  });

  test("[neighbours] one tenant cannot take an instance's share", async () => {
    const { open, token, addTenant } = await openShop([], { subscriptionsPerInstance: 20 });
    await addTenant('other');
    const statuses = await Promise.all(times(20, (n) => open(token, ['p1'], { from: `192.0.2.${n}` })));
    expect(tally(statuses)).toEqual({ 200: 10, 503: 10 });
    expect(await open(await tokenFor('other'), ['p1'])).toBe(200);
  });

  test('a change to the whole tenant rereads each watched product once, and wakes only for what changed', async () => {
    const { open, token, parts, sql } = await openShop(someProducts(50));
    const events = vi.spyOn(parts.feed, 'sent');
    const keys = someProducts(50).map(({ key }) => key);
    await Promise.all(times(20, () => open(token, keys)));
    await until('the present states', () => events.mock.calls.length === 1000);
    await oneLease();

    events.mockClear();
    const reads = vi.spyOn(parts.caches.product, 'peek');
    await sql(`update shelfgate.products set price_minor = 1 where key = 'p50';
      insert into shelfgate.changes (tenant_id) values ('acme')`);
    await until('the events', () => events.mock.calls.length >= 20);
    expect(tally(events.mock.calls.map(([, key]) => key))).toEqual({ p50: 20 });
    expect(reads.mock.calls.length).toBeLessThan(150);
  });

  test('[fresh] a subscriber that saw a passing price is told when the old one is back', async () => {
    const { url, token, parts, setPrices } = await openShop(someProducts(1));
    const open = async () => {
      const stream = await subscribe(url, token, watchQuery, { keys: ['p1'] });
      onTestFinished(stream.close);
      return async () => (await stream.next()).data.productChanged.product.price.amount;
    };
    // The feed hears what this subscriber saw only after the price has changed again.
    const sent = vi.spyOn(parts.feed, 'sent');
    const steady = await open();
    expect(await steady()).toBe('1.00');
    await setPrices([{ key: 'p1', amount: '2' }]);
    expect(await steady()).toBe('2.00');
    await until('both events to be noted', () => sent.mock.calls.length === 2);
    sent.mockImplementationOnce(() => {});
    const late = await open();
    expect(await late()).toBe('2.00');
    await until('its event to be noted', () => sent.mock.calls.length === 3);
    await setPrices([{ key: 'p1', amount: '1' }]);
    expect(await steady()).toBe('1.00');
    parts.feed.sent(...sent.mock.calls[2]);
    expect(await late()).toBe('1.00');
  });

  test('[fresh] a stream ends with an error when there is no room to follow what it showed', async () => {
    const { url, token, parts } = await openShop(someProducts(1));
    vi.spyOn(Seats.prototype, 'takeTopic').mockImplementationOnce(() => {
      throw new Refusal('OVERLOADED', 'No room.');
    });
    onTestFinished(() => void vi.restoreAllMocks());
    const stream = await subscribe(url, token, watchQuery, { keys: ['p1'] });
    onTestFinished(stream.close);
    expect((await stream.next()).data.productChanged.product.price.amount).toBe('1.00');
    await until('the stream to end', () => parts.feed.size === 0);
    expect((await stream.next()).errors).toMatchObject([{ extensions: { code: 'OVERLOADED' } }]);
  });

  test('an event past the limit of an answer ends the stream with that error', async () => {
    const { url, token, parts } = await openShop([{ key: 'big', description: 'x'.repeat(1e6) }]);
    const fields = times(33, (n) => `d${n}: description`).join(' ');
    const stream = await subscribe(
      url,
      token,
      `subscription { productChanged(keys: ["big"]) { product { ${fields} } } }`,
    );
    expect((await stream.next()).errors).toMatchObject([{ extensions: { code: 'LIMIT_EXCEEDED' } }]);
    expect([await stream.next(), parts.feed.size]).toEqual([undefined, 0]);
  });
});
