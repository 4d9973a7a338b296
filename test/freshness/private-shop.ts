import { onTestFinished } from 'vitest';
import { withCommandClient } from '../../src/postgres/command-client.ts';
import { migrate } from '../../src/postgres/migrate.ts';
import { client, startGateway, tokenFor } from '../support/gateway.ts';
import { startPostgres } from '../support/servers.ts';

// For tests that need whole Postgres servers of their own. All of it ends with the test.

export async function emptyServer(settings = {}) {
  const server = await startPostgres({ settings });
  onTestFinished(server.stop);
  return server;
}

export async function migratedServer(settings = {}) {
  const server = await emptyServer(settings);
  await withCommandClient({ url: server.url, embedded: false }, migrate);
  return server;
}

export const addShop = `
  insert into shelfgate.tenants values ('acme', 'USD', 2);
  insert into shelfgate.products (tenant_id, key, price_minor) values ('acme', 'p1', 100), ('acme', 'p2', 200)`;

export const setPrice = (minor: number) =>
  `update shelfgate.products set price_minor = ${minor} where key = 'p1'`;

export async function gatewayOn(databaseUrl: string, settings = {}) {
  const gateway = await startGateway({ databaseUrl, ...settings });
  onTestFinished(gateway.close);
  const query = client(gateway.url, await tokenFor('acme'));
  return {
    ...gateway,
    /** The price of p1 and the tier that gave it, or else the error's code. */
    async read() {
      const { data, errors, extensions } = await query(
        'query @explain { product(key: "p1") { price { amount } } }',
      );
      return (
        errors?.[0].extensions.code ??
        `${data.product?.price.amount} from ${extensions.explain.lookups[0].tier}`
      );
    },
  };
}
