import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { systemClock } from '../../src/domain/clock.ts';
import { currencyOf } from '../../src/domain/money.ts';
import { client, startGateway, tokenFor } from './gateway.ts';
import { createDatabase, startRedis } from './servers.ts';

/** Lets one lease pass, after which every read must see a plain SQL commit. */
export const oneLease = () => sleep(27);

/** A clock that runs, and can also be moved on. */
export function movableClock() {
  let offsetMs = 0;
  return {
    monotonic: () => systemClock.monotonic() + offsetMs,
    wall: () => systemClock.wall() + offsetMs,
    advance(ms) {
      offsetMs += ms;
    },
  };
}

/** Rows for `shelfgate.products`, with the keys p1, p2 and so on. */
export function someProducts(count, more = (_number) => ({})) {
  return Array.from({ length: count }, (_, index) => ({
    key: `p${index + 1}`,
    name: `Product ${index + 1}`,
    price_minor: 100 * (index + 1),
    ...more(index + 1),
  }));
}

/**
 * A database with the tenant `acme` and its products, optionally Redis, and a gateway whose members it shares.
 * All of it ends with the test, unless `lasting`; then the caller closes it.
 */
export async function createShop({
  products = [],
  currency = 'USD',
  withRedis = false,
  settings = {},
  clock = undefined,
  lasting = false,
} = {}) {
  const database = await createDatabase();
  const redis = withRedis ? await startRedis() : undefined;
  const gateways = [];

  async function addTenant(id, code = 'USD', rows = []) {
    await database.sql('insert into shelfgate.tenants values ($1, $2, $3)', [
      id,
      code,
      currencyOf(code).digits,
    ]);
    const defaults = { tenant_id: id, names: {}, descriptions: {}, created_at: new Date() };
    const columns = [...new Set(['tenant_id', 'key', ...rows.flatMap(Object.keys)])].join();
    await database.sql(
      `insert into shelfgate.products (${columns})
       select ${columns} from json_populate_recordset(null::shelfgate.products, $1)`,
      [JSON.stringify(rows.map((row) => ({ ...defaults, ...row })))],
    );
    if (gateways.length > 0) await oneLease();
  }

  /** `query` speaks for `acme` with both scopes, and `as` gives a client for another tenant or scope. */
  async function addGateway(more = {}, options = { clock }) {
    const gateway = await startGateway(
      { databaseUrl: database.url, redisUrl: redis?.url, redisTimeoutMs: 5000, ...settings, ...more },
      options,
    );
    gateways.push(gateway);
    const as = async (tenant, scope = undefined) => client(gateway.url, await tokenFor(tenant, scope));
    const query = await as('acme');
    return {
      ...gateway,
      as,
      query,
      priceOf: async (key) =>
        (await query('query($key: String) { product(key: $key) { price { amount } } }', { key })).data.product
          ?.price?.amount,
      setPrices: async (prices, input = {}) =>
        (
          await query(
            `mutation($input: SetPricesInput!) { setPrices(input: $input) {
              products { key price { amount } } userErrors { code field message } replayed } }`,
            { input: { prices, ...input } },
          )
        ).data.setPrices,
    };
  }

  async function close() {
    await Promise.all(gateways.map((gateway) => gateway.close()));
    await Promise.all([database.drop(), redis?.stop()]);
  }
  if (!lasting) onTestFinished(close);

  await addTenant('acme', currency, products);
  return { ...(await addGateway()), database, sql: database.sql, redis, addTenant, addGateway, close };
}
