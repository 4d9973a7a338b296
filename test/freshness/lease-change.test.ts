import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Lease } from '../../src/freshness/lease.ts';
import { awaitVisibility, withCommandClient } from '../../src/postgres/command-client.ts';
import { changeLease } from '../../src/postgres/lease.ts';
import { runCommand } from '../support/processes.ts';
import { connect, hasServers, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const longMs = 500;

async function writerAndReader() {
  const writer = await createShop({ products: someProducts(1) });
  const command = (work) => withCommandClient({ url: writer.database.url, embedded: false }, work);
  const reader = await writer.addGateway();
  return {
    ...writer,
    reader,
    command,
    change: (ms) => command((client) => changeLease(client, ms)),
    begun: () =>
      until(
        'the change to begin',
        async () =>
          (await writer.sql('select from shelfgate.log_state where lease_change is not null')).length,
      ),
    /** Leaves the reader with a warm price, and a poll that it has only just begun to trust. */
    async warmReader() {
      await reader.priceOf('p1');
      await reader.parts.lease.catchUp();
    },
  };
}

test('[fresh] an instance that slept through a lowering does not judge the poll under way by the old lease', async () => {
  let now = 0;
  const polls = [];
  const lease = new Lease({
    poll: () => new Promise((resolve) => polls.push((ms) => resolve({ leaseMs: ms, waitMs: ms }))),
    clock: { monotonic: () => now, wall: () => now },
  });
  const outcomes = [];
  const read = (name) => lease.acquire().then(() => outcomes.push(name));
  read('first');
  polls[0](longMs);
  await nextTurn();
  now = 10_000;
  read('early');
  now += 100;
  read('late');
  polls[1](25);
  await nextTurn();
  expect(outcomes).toEqual(['first', 'early']);
  polls[2](25);
  await nextTurn();
  expect(outcomes).toContain('late');
});

describe.skipIf(!hasServers)('[fresh] changing the lease', () => {
  test('a write that began under the short lease and commits under the long one waits the long one', async () => {
    const shop = await writerAndReader();
    const holder = await connect(shop.database.url);
    onTestFinished(holder.end);
    await holder.sql('begin; select from shelfgate.products for update');
    const write = shop.setPrices([{ key: 'p1', amount: '7' }]);
    await until('the write to wait', async () => {
      const waiting = await shop.sql(
        `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
      );
      return waiting.length > 0;
    });
    await shop.change(longMs);
    await shop.warmReader();
    expect([shop.parts.lease.waitMs, shop.reader.parts.lease.lengthMs]).toEqual([25, longMs]);
    await holder.sql('commit');
    await write;
    expect(await shop.reader.priceOf('p1')).toBe('7.00');
  });

  test.each(['a mutation', 'a command'])(
    'while it is lowered, %s waits for a reader that trusts the long one',
    async (who) => {
      const shop = await writerAndReader();
      await shop.change(longMs);
      await shop.warmReader();
      const lowering = shop.change(25);
      await shop.begun();
      if (who === 'a mutation') await shop.setPrices([{ key: 'p1', amount: '7' }]);
      else
        await shop
          .sql('update shelfgate.products set price_minor = 700')
          .then(() => shop.command(awaitVisibility));
      expect(await shop.reader.priceOf('p1')).toBe('7.00');
      await lowering;
    },
  );

  test('of two changes at once the later stands, and the command shows, sets and refuses', async () => {
    const shop = await writerAndReader();
    const run = (...args) => runCommand(['lease', ...args], { env: { DATABASE_URL: shop.database.url } });
    expect(await run(String(longMs))).toEqual({
      code: 0,
      stdout: `The lease is ${longMs} ms.\n`,
      stderr: '',
    });
    const earlier = shop.change(10).catch(({ message }) => message);
    await shop.begun();
    await shop.change(40);
    expect(await earlier).toContain('Another command');
    for (const { code, stderr } of await Promise.all(['4', '5001', '1e2'].map((ms) => run(ms)))) {
      expect([code, stderr]).toEqual([1, expect.stringContaining('from 5 to 5000')]);
    }
    expect(await run()).toEqual({ code: 0, stdout: 'The lease is 40 ms.\n', stderr: '' });
    await expect(shop.sql('update shelfgate.log_state set lease_ms = 250')).rejects.toThrow('lease_command');
  });
});
