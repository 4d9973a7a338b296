import { BentoCache, bentostore } from 'bentocache';
import { memoryDriver } from 'bentocache/drivers/memory';
import { redisBusDriver, redisDriver } from 'bentocache/drivers/redis';
import { mercuriusOver } from '../mercurius.js';
import { address, database } from '../process.js';
import { lifetimes, memoryEntries, pageKey, productKey, variantKey } from '../shop.js';
import { byProduct, byVariant, uncachedStore } from '../stores.js';

const { hostname, port } = new URL(process.env.REDIS_URL);
const connection = { host: hostname, port: Number(port) };
// Unserialized memory is faster, but fails on an entry that came from Redis.
const serialize = process.env.MEMORY_MISSES !== undefined;
const cache = new BentoCache({
  default: 'tiers',
  ttl: lifetimes.productMs,
  stores: {
    tiers: bentostore()
      .useL1Layer(memoryDriver({ maxItems: memoryEntries, serialize }))
      .useL2Layer(redisDriver({ connection: { ...connection, enableAutoPipelining: true } }))
      .useBus(redisBusDriver({ connection })),
  },
}).use('tiers');
const uncached = uncachedStore(database);

await mercuriusOver({
  ...byProduct((context, key) =>
    cache.getOrSet({ key: productKey(context.tenant, key), factory: () => uncached.product(context, key) }),
  ),
  ...byVariant((context, key) =>
    cache.getOrSet({ key: variantKey(context.tenant, key), factory: () => uncached.variant(context, key) }),
  ),
  page: (context, listing) =>
    cache.getOrSet({
      key: pageKey(context.tenant, listing),
      ttl: lifetimes.pageMs,
      factory: () => uncached.page(context, listing),
    }),
  invalidate: ({ tenant }, keys) => cache.deleteMany({ keys: keys.map((key) => productKey(tenant, key)) }),
}).listen(address);
