import { SignJWT } from 'jose';
import { describe, expect, onTestFinished, test } from 'vitest';
import { createSite, items } from '../attach/fixture.ts';
import { subscribe } from '../support/events.ts';
import { client, readOnly, secret, tokenFor } from '../support/gateway.ts';
import { runCommand } from '../support/processes.ts';
import { connect, hasServers, until } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const read = '{ product(key: "p1") { name } }';

/** As release 0.1.0 minted them, with no `iat` or `jti`. */
const releasedToken = (exp = Math.floor(Date.now() / 1000) + 3600) =>
  new SignJWT({ tenant: 'acme', scope: readOnly, exp })
    .setProtectedHeader({ alg: 'HS256' })
    .sign(Buffer.from(secret));

/** The last character of a signature has two bits that count for nothing. */
function respell(token) {
  const alphabet = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_';
  return token.slice(0, -1) + alphabet[alphabet.indexOf(token.at(-1)) ^ 1];
}

async function twoInstances() {
  const shop = await createShop({ products: someProducts(2), withRedis: true });
  const gateways = [shop, await shop.addGateway()];
  const statuses = (token, headers = {}) =>
    Promise.all(gateways.map(async ({ url }) => (await client(url, token)(read, {}, { headers })).status));
  return {
    ...shop,
    gateways,
    statuses,
    run: (...args) => runCommand(args, { env: { DATABASE_URL: shop.database.url, JWT_SECRET: secret } }),
    async warm(token) {
      for (let round = 0; round < 4; round++) expect(await statuses(token)).toEqual([200, 200]);
    },
    async watch(token) {
      const stream = await subscribe(
        shop.url,
        token,
        'subscription { productChanged(keys: ["p1"]) { key } }',
      );
      onTestFinished(stream.close);
      expect((await stream.next()).data.productChanged.key).toBe('p1');
      return stream;
    },
  };
}

describe.skipIf(!hasServers)('revoke', () => {
  test('a token that is warm on two instances is refused next, however it is spelled, and others stay warm', async () => {
    const { run, warm, watch, statuses, gateways, addGateway, setPrices } = await twoInstances();
    const [own, released, other] = [await tokenFor('acme'), await releasedToken(), await tokenFor('acme')];
    for (const token of [own, released, respell(released), other]) await warm(token);
    const [stream, otherStream] = [await watch(own), await watch(other)];

    for (const token of [own, released]) {
      expect(await run('revoke', token)).toMatchObject({ code: 0, stderr: '' });
      expect(await statuses(token)).toEqual([401, 401]);
      expect(await statuses(respell(token))).toEqual([401, 401]);
      expect(await statuses(undefined, { authorization: `bearer   ${token}` })).toEqual([401, 401]);
    }
    expect((await stream.next()).errors[0].extensions.code).toBe('UNAUTHENTICATED');
    expect(await stream.next()).toBeUndefined();
    expect((await client((await addGateway()).url, own)(read)).errors[0].message).toContain('revoked');

    const stored = () => gateways.map(({ parts }) => parts.traffic.byLane.stored.requests);
    const before = stored();
    expect(await statuses(other)).toEqual([200, 200]);
    expect(stored()).toEqual(before.map((count) => count + 1));
    await setPrices([{ key: 'p1', amount: '9' }]);
    expect((await otherStream.next()).data.productChanged.key).toBe('p1');
  });

  test('bad input is refused or warned of, and only expired revocations are pruned', async () => {
    const { run, sql, parts, statuses } = await twoInstances();
    const token = await tokenFor('acme');
    const [cut, expired, first, again] = await Promise.all(
      [token.slice(0, 50), await releasedToken(1), token, `Bearer ${token}`].map((text) =>
        run('revoke', text),
      ),
    );
    expect(cut).toMatchObject({ code: 1, stderr: expect.stringContaining('nothing was revoked') });
    expect(expired).toMatchObject({ code: 0, stderr: expect.stringContaining('expired') });
    expect([first.code, again.code]).toEqual([0, 0]);

    const state =
      'select revocations_version, (select count(*)::int from shelfgate.revoked_tokens) from shelfgate.log_state';
    await parts.changeLog.prune();
    const pruned = await sql(state);
    await parts.changeLog.prune();
    expect([pruned[0].count, await sql(state)]).toEqual([1, pruned]);
    expect(await statuses(token)).toEqual([401, 401]);

    await sql(`insert into shelfgate.revoked_tokens select n, now() from generate_series(2, 20000) n`);
    expect((await run('revoke', await tokenFor('acme'))).stderr).toContain('The limit is 20000');
  });
});

describe.skipIf(!hasServers)('tenant remove', () => {
  test('[tenants-apart] it takes the data and the tokens, which stay dead when the id returns', async () => {
    const { run, warm, watch, statuses, sql, addTenant, url } = await twoInstances();
    await addTenant('other', 'USD', someProducts(1));
    const [own, released, neighbour] = [
      await tokenFor('acme'),
      await releasedToken(),
      await tokenFor('other'),
    ];
    expect((await run('tenant', 'remove', 'acme')).stdout).toMatch(/2 stored products.*--apply/);
    for (const token of [own, released]) await warm(token);
    const stream = await watch(own);

    expect(await run('tenant', 'remove', 'acme', '--apply')).toMatchObject({ code: 0, stderr: '' });
    expect(await statuses(own)).toEqual([401, 401]);
    expect((await stream.next()).errors).toHaveLength(1);
    const tables = await sql(`select table_name from information_schema.columns
      where table_schema = 'shelfgate' and column_name = 'tenant_id' and table_name <> 'changes'`);
    for (const { table_name: table } of tables) {
      expect(await sql(`select from shelfgate.${table} where tenant_id = 'acme'`), table).toEqual([]);
    }
    await warm(neighbour);

    await run('tenant', 'add', 'acme', '--currency', 'JPY');
    for (const token of [own, released]) expect(await statuses(token)).toEqual([401, 401]);
    expect((await client(url, await tokenFor('acme'))(read)).data).toEqual({ product: null });
    expect((await run('tenant', 'remove', 'acne', '--apply')).stderr).toContain('no tenant acne');
  });

  test('a write that was admitted just before leaves no product behind', async () => {
    const { run, sql, query, database } = await twoInstances();
    const holder = await connect(database.url);
    onTestFinished(holder.end);
    const blocked = (count) =>
      until('a lock wait', async () => {
        const waiting = await sql(
          `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
        );
        return waiting.length === count;
      });
    await holder.sql(`begin; select from shelfgate.products where key = 'p2' for update`);
    const removal = run('tenant', 'remove', 'acme', '--apply');
    await blocked(1);
    const write = query('mutation { upsertProducts(products: [{ key: "late" }]) { replayed } }');
    await Promise.race([blocked(2), write]);
    await holder.sql('commit');
    expect([(await removal).code, (await write).errors?.[0].extensions.code]).toEqual([0, 'FORBIDDEN']);
    expect(await sql('select from shelfgate.products')).toEqual([]);
  });

  test('an attached table keeps its rows and loses its triggers', async () => {
    const site = await createSite(items);
    await site.attach();
    const [{ id }] = await site.sql('select id from shelfgate.tenants');
    const rows = await site.sql('select * from items');
    const { stdout } = await runCommand(['tenant', 'remove', id, '--apply'], {
      env: { DATABASE_URL: site.url },
    });
    expect(stdout).toContain('The rows of public.items stay');
    expect(await site.sql('select * from items')).toEqual(rows);
    expect(await site.sql(`select from pg_trigger where tgrelid = 'items'::regclass`)).toEqual([]);
  });
});
