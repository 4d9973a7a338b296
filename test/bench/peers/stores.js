import DataLoader from 'dataloader';
import { LRUCache } from 'lru-cache';
import { lifetimes, memoryEntries, pageKey, productKey, variantKey } from './shop.js';

/** The request's own DataLoader, made when it is first needed. No request reads both products and variants. */
function batched(read) {
  return (context, key) => {
    context.loader ??= new DataLoader((keys) => read(context.tenant, keys));
    return context.loader.load(key);
  };
}

/** A list stays a plain array when nothing in it has to be waited for. */
export function byProduct(product) {
  return { product, products: (context, keys) => keys.map((key) => product(context, key)) };
}

export function byVariant(variant) {
  return { variant, variants: (context, keys) => keys.map((key) => variant(context, key)) };
}

export function uncachedStore(database) {
  return {
    ...byProduct(batched(database.products)),
    ...byVariant(batched(database.variants)),
    page: ({ tenant }, listing) => database.page(tenant, listing),
    invalidate() {},
  };
}

/** Synchronous when warm. It hears of no write but this process's own. */
export function lruStore(database) {
  const cache = new LRUCache({ max: memoryEntries, ttl: lifetimes.productMs, ttlResolution: 1000 });
  const uncached = uncachedStore(database);
  const keep = async (id, loading, ttl) => {
    const value = await loading;
    cache.set(id, value, { ttl });
    return value;
  };
  return {
    ...byProduct((context, key) => {
      const id = productKey(context.tenant, key);
      return cache.get(id) ?? keep(id, uncached.product(context, key), lifetimes.productMs);
    }),
    ...byVariant((context, key) => {
      const id = variantKey(context.tenant, key);
      return cache.get(id) ?? keep(id, uncached.variant(context, key), lifetimes.productMs);
    }),
    page(context, listing) {
      const id = pageKey(context.tenant, listing);
      return cache.get(id) ?? keep(id, uncached.page(context, listing), lifetimes.pageMs);
    },
    invalidate({ tenant }, keys) {
      for (const key of keys) cache.delete(productKey(tenant, key));
    },
  };
}

/** One MGET a request, then one statement for what is missing. Nobody waits for a fill to be stored. */
export function keyvStore(database, keyv) {
  async function readThrough(tenant, keys) {
    const cached = await keyv.getMany(keys.map((key) => productKey(tenant, key)));
    const missing = keys.filter((_, index) => cached[index] === undefined);
    if (missing.length === 0) return cached;
    const loaded = await database.products(tenant, missing);
    keyv.setMany(
      missing.map((key, index) => ({
        key: productKey(tenant, key),
        value: loaded[index],
        ttl: lifetimes.productMs,
      })),
    );
    return cached.map((product) => (product === undefined ? loaded.shift() : product));
  }
  return {
    ...byProduct(batched(readThrough)),
    async page({ tenant }, listing) {
      const id = pageKey(tenant, listing);
      let page = await keyv.get(id);
      if (!page) {
        page = await database.page(tenant, listing);
        keyv.set(id, page, lifetimes.pageMs);
      }
      return page;
    },
    invalidate: ({ tenant }, keys) => keyv.deleteMany(keys.map((key) => productKey(tenant, key))),
  };
}
