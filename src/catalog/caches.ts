import type { Audit } from '../cache/audit.ts';
import { Cache } from '../cache/cache.ts';
import type { Tiers } from '../cache/fill.ts';
import type { Kinds } from './kinds.ts';

export function createCaches(kinds: Kinds, tiers: Tiers, audit: Audit) {
  return {
    product: new Cache(kinds.product, tiers, audit),
    variant: new Cache(kinds.variant, tiers, audit),
    prices: new Cache(kinds.prices, tiers, audit),
    priors: new Cache(kinds.priors, tiers, audit),
    history: new Cache(kinds.history, tiers, audit),
    slug: new Cache(kinds.slug, tiers, audit),
    search: new Cache(kinds.search, tiers, audit),
    page: new Cache(kinds.page, tiers, audit),
    count: new Cache(kinds.count, tiers, audit),
    facets: new Cache(kinds.facets, tiers, audit),
    views: new Cache(kinds.views, tiers, audit),
  };
}

export type Caches = ReturnType<typeof createCaches>;
