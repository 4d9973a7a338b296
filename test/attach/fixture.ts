import { randomBytes } from 'node:crypto';
import { expect, onTestFinished } from 'vitest';
import { changedScopes, keyOfScope } from '../../src/domain/scopes.ts';
import { attach } from '../../src/postgres/attach/attach.ts';
import { detach } from '../../src/postgres/attach/detach.ts';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { client, startGateway, tokenFor } from '../support/gateway.ts';
import { sqlOn } from '../support/servers/postgres.ts';
import { createDatabase } from '../support/servers.ts';
import { oneLease } from '../support/shop.ts';

export const items = `create table items (sku text primary key, title text, cost numeric, kind text);
  insert into items values ('a', 'Lamp', 10, 'light'), ('b', 'Desk', 20, 'wood');`;

const defaults = {
  table: 'items',
  tenant: 'shop',
  currency: 'USD',
  priceUnit: 'major',
  column: ['key=sku', 'price=cost'],
};

export const withNames = { column: [...defaults.column, 'name=title', 'category=kind'] };

/** A database made by `ddl`, with the commands and a gateway, which starts when it is first asked. */
export async function createSite(ddl, { settings = {}, migrated = true } = {}) {
  const database = await createDatabase({ migrated });
  let gateway: ReturnType<typeof startGateway> | undefined;
  onTestFinished(async () => {
    await (await gateway)?.close();
    await database.drop();
  });
  await database.sql(ddl);

  async function command(url, work) {
    const plan = await withCommandClient({ url, embedded: false }, work);
    await oneLease();
    return plan;
  }
  const started = () => {
    gateway ??= startGateway({ databaseUrl: database.url, ...settings });
    return gateway;
  };
  const query = async (text, variables = undefined, tenant = 'shop') =>
    client((await started()).url, await tokenFor(tenant))(text, variables);
  async function read(text, variables = undefined, tenant = undefined) {
    const { data, errors } = await query(text, variables, tenant);
    expect(errors).toBeUndefined();
    return data;
  }

  return {
    ...database,
    query,
    read,
    gateway: started,
    attach: (request = {}, { url = database.url, apply = true, lockTimeoutMs = 10_000 } = {}) =>
      command(url, (session) => attach(session, { ...defaults, ...request }, { apply, lockTimeoutMs })),
    detach: (table = 'items', { url = database.url, lockTimeoutMs = 10_000 } = {}) =>
      command(url, (session) => detach(session, table, { apply: true, lockTimeoutMs })),
    /** Commits, and lets one lease pass. */
    async write(text) {
      await database.sql(text);
      await oneLease();
    },
    /** Null for an unpriced product, and undefined for an absent one. */
    async prices(keys, tenant = undefined) {
      const text = 'query($keys: [String!]!) { productsByKey(keys: $keys) { price { amount } } }';
      const { productsByKey } = await read(text, { keys }, tenant);
      return productsByKey.map((product) => (product ? (product.price?.amount ?? null) : undefined));
    },
    async keys(args = 'first: 250', tenant = undefined) {
      const { products } = await read(`{ products(${args}) { nodes { key } } }`, undefined, tenant);
      return products.nodes.map((node) => node.key);
    },
    async setPrice(key, amount, tenant = undefined) {
      const text = `mutation($prices: [PriceInput!]!) { setPrices(input: { prices: $prices }) {
        products { price { amount } } userErrors { code } } }`;
      const { setPrices } = await read(text, { prices: [{ key, amount }] }, tenant);
      return setPrices.userErrors[0]?.code ?? setPrices.products[0].price.amount;
    },
    /** The log rows that a statement leaves. */
    async logOf(text) {
      const [{ since }] = await database.sql('select pg_current_xact_id()::text as since');
      await database.sql(text);
      const rows = await database.sql(
        'select tenant_id, scopes from shelfgate.changes where xid > $1 order by tenant_id, scopes',
        [since],
      );
      return rows.map(({ tenant_id, scopes }) => {
        const changed = scopes && changedScopes(scopes).sort();
        return { tenant_id, scopes: changed, keys: changed?.flatMap((scope) => keyOfScope(scope) ?? []) };
      });
    },
    /** A new login role with no rights. */
    async addRole() {
      const name = `role_${randomBytes(6).toString('hex')}`;
      await database.sql(`create role ${name} login`);
      const url = Object.assign(new URL(database.url), { username: name }).href;
      return { name, url, sql: sqlOn(url) };
    },
  };
}
