import { Agent, request } from 'node:http';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { tokenFor } from '../support/gateway.ts';
import { until } from '../support/servers.ts';

export const priceQuery = 'query($key: String) { product(key: $key) { price { amount } } }';
export const keysQuery = 'query($keys: [String!]!) { productsByKey(keys: $keys) { key } }';

/** Adds products p1, p2 and so on, each priced at its number. */
export function addProducts(sql, from, to) {
  return sql(`insert into shelfgate.products (tenant_id, key, name, price_minor)
    select 'acme', 'p' || n, 'Product ' || n, 100 * n from generate_series(${from}, ${to}) n`);
}

/** How many statements read the catalog during `work`, by Postgres's own count: for requests, and in all. */
export async function statementsDuring({ sql }, work) {
  const thisDatabase = '(select oid from pg_database where datname = current_database())';
  await sql(`create extension if not exists pg_stat_statements;
    select pg_stat_statements_reset(0, ${thisDatabase}, 0)`);
  await work();
  const [counts] = await sql(`select coalesce(sum(calls), 0)::int as "inAll",
      coalesce(sum(calls) filter (where query not like '%/* background */%'), 0)::int as awaited
    from pg_stat_statements where dbid = ${thisDatabase} and query ~ 'from "?shelfgate"?[.]"?products"? '`);
  return counts;
}

/** Sends one request for each of `variables`, to the gateways in turn. It is lighter than `fetch`. */
export async function flood(gateways, query, variables, connectionsEach) {
  const agent = new Agent({ keepAlive: true, maxSockets: connectionsEach });
  const headers = { authorization: `Bearer ${await tokenFor('acme')}`, 'content-type': 'application/json' };
  const send = (values, index) =>
    new Promise((resolve, reject) =>
      request(gateways[index % gateways.length].url, { method: 'POST', agent, headers }, (response) =>
        resolve(json(response)),
      )
        .on('error', reject)
        .end(JSON.stringify({ query, variables: values })),
    );
  return Promise.all(variables.map(send)).finally(() => agent.destroy());
}

/** Resolves once the gateway's key filter answers for unknown keys. */
export function filterBuilt({ priceOf, parts }) {
  return until('the key filter', async () => {
    const before = parts.caches.product.answered.filter;
    await priceOf(`unknown-${Math.random()}`);
    return parts.caches.product.answered.filter > before;
  });
}

/** Puts work that does not end into the queue before Postgres. The function given back ends it. */
export function occupy({ parts }, tenant, priority, count) {
  const { promise, resolve } = Promise.withResolvers();
  for (let index = 0; index < count; index++) {
    parts.database.queue.run(tenant, priority, () => promise).catch(() => {});
  }
  onTestFinished(resolve);
  return resolve;
}
