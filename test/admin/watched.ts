import { onTestFinished } from 'vitest';
import { client, secret, tokenFor } from '../support/gateway.ts';
import { spawnGateway } from '../support/processes.ts';
import { until } from '../support/servers.ts';

export const priceQuery = 'query($key: String) { product(key: $key) { price { amount } } }';

/** Each series' value, by its name and labels as written, less the prefix. */
export function parseMetrics(text) {
  const series = [...text.matchAll(/^shelfgate_(\S+) (\S+)$/gm)];
  return Object.fromEntries(series.map(([, name, value]) => [name, Number(value)]));
}

export function totalOf(metrics, name) {
  const series = Object.entries(metrics).filter(([key]) => key.startsWith(`${name}{`));
  return series.reduce((total, [, value]) => total + value, 0);
}

export function adminUrlOf(gateway) {
  return until('the admin address', () => /metrics are at (\S+)/.exec(gateway.output())?.[1]);
}

/** `shelfgate serve` on a shop's servers with its admin listener, until the test ends. */
export async function serveWatched(shop, env = {}) {
  const gateway = await spawnGateway({
    DATABASE_URL: shop.database.url,
    REDIS_URL: shop.redis?.url,
    REDIS_TIMEOUT_MS: 5000,
    JWT_SECRET: secret,
    ADMIN_PORT: 0,
    AUDIT_RATE: 0,
    ...env,
  });
  onTestFinished(() => gateway.kill());
  const admin = await adminUrlOf(gateway);
  const token = await tokenFor('acme');
  const query = client(gateway.url, token);
  return {
    ...gateway,
    admin,
    token,
    query,
    priceOf: async (key) => (await query(priceQuery, { key })).data?.product?.price.amount,
    metrics: async () => parseMetrics(await (await fetch(`${admin}metrics`)).text()),
    logged: () => [...gateway.output().matchAll(/^\{.*\}$/gm)].map(([line]) => JSON.parse(line)),
  };
}

/** Changes the price in a product's Redis entry, and leaves its stamp as it is. */
export async function corruptPrice(redis, key, priceMinor) {
  const name = `tenant:acme:product:v2:${key}`;
  const entry = await redis.command('get', name);
  await redis.command('set', name, entry.replace(/"amount":"\d+"/, `"amount":"${priceMinor}"`));
}
