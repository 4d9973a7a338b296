import { deepStrictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { graphql } from 'graphql';
import { createSchema } from 'graphql-yoga';
import { connect } from '../support/servers.ts';
import { openDatabase } from './peers/database.js';
import { resolversOver, typeDefs } from './peers/shop.js';
import { uncachedStore } from './peers/stores.js';
import { ask, isWrite, product, type Request, randomAmount, setPrices } from './requests.ts';
import { probeKey } from './workloads.ts';

export const leaseMs = 25;

/** What Postgres says now, through resolvers with no cache. */
export async function trueAnswers({ databaseUrl, hasVariants }, requests: Request[]) {
  const database = openDatabase(databaseUrl, hasVariants);
  const schema = createSchema({ typeDefs, resolvers: resolversOver(uncachedStore(database), database) });
  try {
    return await Promise.all(
      requests.map(async ({ tenant, query, variables }) => {
        const { data, errors } = await graphql({
          schema,
          source: query,
          variableValues: variables,
          contextValue: { tenant },
        });
        if (errors) throw errors[0];
        return data;
      }),
    );
  } finally {
    await database.close();
  }
}

/** A write is checked by what it answers and by what it leaves in Postgres. */
async function checkWrite({ name, origin, databaseUrl }, request: Request) {
  const keys = request.variables.input.prices.map(({ key }) => key);
  const amount = randomAmount();
  const { products } = (await ask(origin, setPrices(keys, amount))).setPrices;
  const database = openDatabase(databaseUrl);
  const stored = await database.products(request.tenant, keys).finally(database.close);
  const wanted = stored.map(({ id }) => [id, amount]);
  for (const found of [products, stored]) {
    const prices = found.map(({ id, price }) => [id, price.amount]);
    deepStrictEqual(prices, wanted, `${name} did not set the prices that it was given.`);
  }
}

/**
 * Throws unless each answer is what Postgres says. Cursors are opaque, and left out. So are prices with
 * `mayBeStale`, for a peer whose fills can land after its invalidations.
 */
export async function checkAnswers(server, requests: Request[], { mayBeStale = false } = {}) {
  for (const write of requests.filter(isWrite).slice(0, 2)) await checkWrite(server, write);
  const reads = requests.filter((request) => !isWrite(request));
  const ignored = mayBeStale ? ['endCursor', 'amount'] : ['endCursor'];
  const textOf = (data) =>
    JSON.stringify(data, (field, value) => (ignored.includes(field) ? typeof value : value));
  const expected = await trueAnswers(server, reads);
  for (const [index, request] of reads.entries()) {
    const [given, wanted] = [await ask(server.origin, request), expected[index]].map(textOf);
    if (given !== wanted) throw new Error(`${server.name} answered ${given}\nwhere Postgres has ${wanted}`);
  }
}

/** Reads a price straight after the server's own write, and one lease after a plain SQL commit. */
export async function countStaleReads({ origin, databaseUrl }, probes = 20) {
  const session = await connect(databaseUrl);
  const stale = { afterMutation: 0, afterSql: 0, probes };
  const differsFrom = async (amount) =>
    (await ask(origin, product(probeKey))).product.price.amount !== amount;
  for (let probe = 1; probe <= probes; probe++) {
    await ask(origin, setPrices([probeKey], `${probe}.01`));
    if (await differsFrom(`${probe}.01`)) stale.afterMutation++;
    await session.sql(
      "update shelfgate.products set price_minor = $1 where tenant_id = 'shop' and key = $2",
      [100 * probe + 2, probeKey],
    );
    // A timer may fire up to a millisecond early.
    await sleep(leaseMs + 1);
    if (await differsFrom(`${probe}.02`)) stale.afterSql++;
  }
  await session.end();
  return stale;
}
