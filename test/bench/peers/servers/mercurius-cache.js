import { Redis } from 'ioredis';
import cache from 'mercurius-cache';
import { mercuriusOver } from '../mercurius.js';
import { address, database } from '../process.js';
import { lifetimes, memoryEntries, pageKey, productKey, variantKey } from '../shop.js';
import { uncachedStore } from '../stores.js';

const uncached = uncachedStore(database);
const readQuery = { operation: { operation: 'query' }, fieldNodes: [] };

// The plugin caches whole fields, and a cart seldom repeats. So carts go through a cached field, key by key,
// which spares each of them a SQL statement.
const through = (field) => (context, keys) => {
  const { resolve } = app.graphql.schema.getQueryType().getFields()[field];
  return keys.map((key) => resolve(null, { key }, context, readQuery));
};
const products = through('product');

// It has one tier, so a catalog that memory cannot hold goes to Redis.
const storage = process.env.CACHE_MEMORY_MB
  ? {
      type: 'redis',
      options: {
        client: new Redis(process.env.REDIS_URL, { enableAutoPipelining: true }),
        invalidation: true,
      },
    }
  : { type: 'memory', options: { size: memoryEntries, invalidation: true } };

const app = mercuriusOver({
  product: uncached.product,
  products,
  variant: uncached.variant,
  variants: through('variant'),
  async page(context, listing) {
    const page = await uncached.page(context, listing);
    return { ...page, nodes: await Promise.all(products(context, page.keys)) };
  },
  invalidate: ({ tenant }, keys) => app.graphql.cache.invalidate(keys.map((key) => productKey(tenant, key))),
});

app.register(cache, {
  ttl: lifetimes.productMs / 1000,
  storage,
  policy: {
    Query: {
      product: {
        key: ({ arg, ctx }) => productKey(ctx.tenant, arg.key),
        references: (_, key) => [key],
      },
      variant: { key: ({ arg, ctx }) => variantKey(ctx.tenant, arg.key) },
      products: {
        ttl: lifetimes.pageMs / 1000,
        key: ({ arg, ctx }) => pageKey(ctx.tenant, arg),
        references: ({ ctx }, _, page) => page.keys.map((key) => productKey(ctx.tenant, key)),
      },
    },
  },
});
await app.listen(address);
