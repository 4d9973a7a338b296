import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Budget, Hold, halfOfRoom } from '../../src/guard/budget.ts';
import { stallMs } from '../../src/http/delivery.ts';
import { readOnly, tokenFor } from '../support/gateway.ts';
import { hasServers, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';
import { post, sendRaw, tally, times, wideQuery } from './raw.ts';

const megabyte = 2 ** 20;
const unlimited = { rateLimitClient: 0, rateLimitTenant: 0 };
const stillClock = { wall: Date.now, monotonic: () => 0 };

/** A shop whose every product has a description of 100 KB, and a neighbour. */
async function openShop(settings = unlimited) {
  const shop = await createShop({
    products: someProducts(10, () => ({ description: 'x'.repeat(100_000) })),
    settings: { trustedProxies: 'loopback', ...settings },
  });
  await shop.addTenant('other', 'USD', someProducts(1));
  const token = await tokenFor('acme', readOnly);
  const send = (text) => {
    const call = sendRaw(shop.url, text);
    onTestFinished(() => void call.socket.destroy());
    return call;
  };
  const othersAreServed = async () => {
    for (const tenant of ['acme', 'other']) {
      const { data } = await (await shop.as(tenant, readOnly))('{ product(key: "p1") { key } }');
      expect(data).toEqual({ product: { key: 'p1' } });
    }
  };
  return { ...shop, ...shop.parts.allowances, token, send, othersAreServed };
}

test('[neighbours] a holder gets half of what the others have left, at every level', () => {
  const level = (name) => ({ share: halfOfRoom, refusal: () => new Error(name) });
  const budget = new Budget(64, [level('tenant'), level('client')]);
  const holds = [];
  const fill = (...path) => {
    const hold = holds[holds.push(new Hold(budget, path)) - 1];
    expect(() => times(64, (amount) => hold.growTo(amount))).toThrow(/tenant|client/);
    return hold.amount;
  };
  expect([fill('a', '1'), fill('a', '2'), fill('a', '3'), fill('b', '1')]).toEqual([16, 8, 4, 9]);
  for (const hold of holds) hold.release();
  expect([budget.held, fill('b', '1')]).toEqual([0, 16]);
});

describe.skipIf(!hasServers)('answers', () => {
  const megabytes = (count) => ({ query: wideQuery(count, 10) });

  test('[neighbours] large ones that nobody reads share a budget, and hanging up frees it', async () => {
    const { token, send, answers, othersAreServed } = await openShop();
    const calls = times(24, () => send(post(token, megabytes(15))));
    expect(tally(await Promise.all(calls.map(({ status }) => status)))).toEqual({ 200: 2, 429: 22 });
    await othersAreServed();
    expect(await send(post(token, megabytes(15), { from: '192.0.2.2' })).status).toBe(200);
    expect(answers.held).toBeGreaterThan(45e6);
    for (const { socket } of calls) socket.destroy();
    await until('the room to be freed', () => answers.held < 16e6);
  });

  test('a large one arrives whole and costs points, and ordinary warm reads go on', async () => {
    const { as, parts, answers, othersAreServed } = await openShop({ rateLimitClient: 100 });
    const query = await as('acme', readOnly);
    await othersAreServed();
    const { data } = await query(wideQuery(5, 10), undefined, { headers: { 'accept-encoding': 'identity' } });
    expect(data.products.nodes.flatMap(Object.values)).toEqual(times(50, () => 'x'.repeat(100_000)));
    const again = await query(wideQuery(5, 10));
    expect([again.status, parts.rateLimits.limited]).toEqual([429, 1]);
    expect(Number(again.headers.get('retry-after'))).toBeGreaterThan(30);
    await othersAreServed();
    expect(answers.held).toBe(0);
  });

  test('one is measured as it would be sent, in every lane, and a mutation says that it has run', async () => {
    const { query, priceOf, sql } = await openShop();
    // Six bytes each in JSON.
    await sql("update shelfgate.products set description = repeat(chr(1), 1000000) where key = 'p1'");
    const fields = times(6, (n) => `d${n}: description`).join(' ');
    const { errors, status } = await query(
      `mutation { setPrices(input: { prices: [{ key: "p1", amount: "7" }] }) { products { ${fields} } } }`,
    );
    expect([status, errors[0].message, await priceOf('p1')]).toEqual([
      200,
      expect.stringMatching(/32000000 bytes.*has run/),
      '7.00',
    ]);
    for (let round = 0; round < 7; round++) {
      const answer = await query(`{ product(key: "p1") { ${fields} } }`);
      expect([answer.data, answer.errors[0].extensions.code]).toEqual([undefined, 'LIMIT_EXCEEDED']);
    }
  });

  test('pipelined requests are answered in order, and only one answer waits at a time', async () => {
    const { token, send, answers, bodies } = await openShop();
    const unread = send(post(token, megabytes(15)).repeat(24));
    await unread.status;
    await until('the rest to wait', () => bodies.held > 23 * 4096);
    expect(answers.held).toBeLessThan(16e6);
    unread.socket.destroy();
    await until('the room to be freed', () => answers.held + bodies.held === 0);

    const { socket, status } = send(
      times(300, (n) => post(token, { query: `{ a${n}: __typename }` })).join(''),
    );
    await status;
    let text = '';
    for await (const chunk of socket) {
      text += chunk;
      if (text.includes('"a299"')) break;
    }
    expect(text.match(/"a\d+"/g)).toEqual(times(300, (n) => `"a${n}"`));
  });

  test('a reader that stalls is cut off', async () => {
    const { token, send, answers } = await openShop();
    const timers = vi.spyOn(globalThis, 'setTimeout');
    onTestFinished(() => timers.mockRestore());
    const { status, closed, socket } = send(post(token, megabytes(30)));
    await status;
    expect(answers.held).toBeGreaterThan(30e6);
    timers.mock.calls.findLast(([, ms]) => ms === stallMs)[0]();
    await until('the room to be freed', () => answers.held === 0);
    socket.resume();
    await closed;
    expect(socket.bytesRead).toBeLessThan(30e6);
  });
});

describe.skipIf(!hasServers)('bodies', () => {
  const withVariable = (json) => `{"query":"{ __typename }","variables":{"a":${json}}}`;

  test('one that is too deep or has too many values is refused unparsed, whatever its strings hold', async () => {
    const { token, send, bodies } = await openShop();
    const statusOf = (json) => send(post(token, withVariable(json))).status;
    expect(await statusOf('['.repeat(2e6) + ']'.repeat(2e6))).toBe(413);
    expect(await statusOf(`["\\\\",${'{},'.repeat(1e6)}0]`)).toBe(413);
    expect(await statusOf(JSON.stringify('"[{,'.repeat(500_000)))).toBe(200);
    expect(bodies.held).toBe(0);
  });

  test("[neighbours] half-sent ones share a budget, which leaves the tenant's writers their own", async () => {
    const { token, send, bodies, setPrices, othersAreServed } = await openShop();
    const start = post(token, withVariable(`"${'x'.repeat(4e6)}"`)).slice(0, 100_000);
    const calls = times(200, () => send(start));
    const statuses = [];
    for (const { status } of calls) status.then((code) => statuses.push(code));
    await until('the refusals', () => statuses.length === 196);
    expect(tally(statuses)).toEqual({ 429: 196 });
    expect(bodies.held).toBeLessThan(16 * megabyte);
    await othersAreServed();

    const prices = times(1000, (n) => ({ key: `${n}`.padEnd(200, 'k'), amount: '1' }));
    const results = await Promise.all(times(8, () => setPrices(prices)));
    expect(results.map(({ userErrors }) => userErrors[0].code)).toEqual(times(8, () => 'NOT_FOUND'));
    for (const { socket } of calls) socket.destroy();
    await until('the room to be freed', () => bodies.held === 0);
  });

  test('large ones cost points', async () => {
    const { query } = await createShop({ clock: stillClock, settings: { rateLimitClient: 1000 } });
    const statuses = [];
    for (const size of [1e6, 1e6, 1e6, 200_000]) {
      statuses.push((await query('{ __typename }', { padding: 'x'.repeat(size) })).status);
    }
    expect(statuses).toEqual([200, 200, 429, 200]);
  });
});
