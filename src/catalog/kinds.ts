import { hash } from 'node:crypto';
import type { Kind, Selected } from '../cache/kind.ts';
import type {
  Facets,
  FacetsRequest,
  Page,
  PageRequest,
  Position,
  SearchMatch,
  SearchRequest,
  Selection,
  Sort,
} from '../domain/listing.ts';
import { defaultList, type ListPrices, unendedAt } from '../domain/prices.ts';
import type { Product } from '../domain/product.ts';
import { keyScope, type ListAspect, listScopes, slugScope, variantScope } from '../domain/scopes.ts';
import type { Stamped } from '../domain/stamp.ts';
import type { Priority } from '../guard/fair-queue.ts';
import { listPricesJson, productJson, toListPrices, toProduct } from '../postgres/catalog/aggregate.ts';
import { countSql, facetsSql, toFacets } from '../postgres/catalog/facets.ts';
import {
  byKeySql,
  type FoundRow,
  slugKeysSql,
  variantOwnersSql,
  viewCountsSql,
} from '../postgres/catalog/lookups.ts';
import { pageSql } from '../postgres/catalog/pages.ts';
import { Pricing } from '../postgres/catalog/pricing.ts';
import { selectStamped } from '../postgres/catalog/stamped.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Database } from '../postgres/database.ts';
import { historyJson } from '../postgres/prices/history.ts';
import { interpret } from '../postgres/search/interpret.ts';
import type { Bind } from '../postgres/statement.ts';
import { logsSlugs } from '../postgres/watch/facts.ts';
import type { KeyFilters } from './key-filters.ts';
import {
  keptAt,
  lastingPast,
  type PriceRecords,
  type PriorPrices,
  toPriceRecords,
  toPriorPrices,
} from './past-prices.ts';

export interface Lifetimes {
  readonly productTtlSeconds: number;
  readonly listTtlSeconds: number;
  readonly negativeTtlSeconds: number;
  readonly viewsTtlSeconds: number;
}

/** A product's key, and a price list. */
type PricesOf = { readonly list: string; readonly key: string };

export interface Kinds {
  product: Kind<Tenant, string, Product>;
  /** The key of the product that a variant's key may belong to. The product itself has the last word. */
  variant: Kind<Tenant, string, string>;
  /** A product's prices in a list other than the default one. */
  prices: Kind<Tenant, PricesOf, ListPrices>;
  /** These two are only for the built-in tables. */
  priors: Kind<Tenant, PricesOf, PriorPrices>;
  history: Kind<Tenant, PricesOf, PriceRecords>;
  /** The key that a slug stands for. */
  slug: Kind<Tenant, { readonly slug: string; readonly includeDrafts: boolean }, string>;
  search: Kind<Tenant, SearchRequest, SearchMatch>;
  page: Kind<Tenant, PageRequest, Page>;
  count: Kind<Tenant, Selection, number>;
  facets: Kind<Tenant, FacetsRequest, Facets>;
  views: Kind<Tenant, string, number>;
}

/** A list depends only on the columns that it filters or sorts by. */
function aspectsOf(selection: Selection, sort?: Sort): ListAspect[] {
  const { minPriceMinor, maxPriceMinor, inStock, search, attributes } = selection;
  const aspects: ListAspect[] = ['member'];
  if (minPriceMinor !== null || maxPriceMinor !== null || sort?.startsWith('PRICE')) aspects.push('price');
  if (inStock !== null) aspects.push('stock');
  if (search !== null || sort === 'NAME') aspects.push('name');
  if (search !== null || attributes) aspects.push('attribute');
  return aspects;
}

function facetAspects({ selection, withPrices, withAttributes }: FacetsRequest): ListAspect[] {
  const shown: (ListAspect | false)[] = [withPrices && 'price', withAttributes && 'attribute'];
  return [...new Set([...aspectsOf(selection), ...shown.filter((aspect) => aspect !== false)])];
}

/** Such a page of stored documents has one of a few statements, which takes longer to plan than to run. */
function isPlainSearch({ sort, selection }: PageRequest): boolean {
  const { search, match, ...others } = selection;
  const isNarrow = match?.anchor === null && !match.isBroad;
  return sort === 'RELEVANCE' && isNarrow && Object.values(others).every((value) => value == null);
}

const digest = (args: unknown) => hash('sha256', JSON.stringify(args), 'base64url');

// What Redis gives has its epoch and version to vouch for its shape. These only catch an entry of another kind.
const has = (value: unknown, member: string) => Array.isArray((value as Record<string, unknown>)[member]);
const isText = (value: unknown): value is string => typeof value === 'string';
const isCount = (value: unknown): value is number => Number.isInteger(value);

const plain = <Value>(values: (Value | null)[]) => values.map((value) => ({ value }));

function inKeyOrder<Stored, Value>(
  keys: readonly string[],
  rows: readonly FoundRow<Stored>[],
  read: (stored: Stored) => Value,
): Selected<Value>[] {
  const byKey = new Map(rows.map((row) => [row[0], row]));
  return keys.map((key) => {
    const [, stored, scopes] = byKey.get(key) ?? [];
    return { value: stored ? read(stored) : null, scopes: scopes ? [...new Set(scopes)] : undefined };
  });
}

/** Everything that is cached. A new kind is one more entry here and one more line in `createCaches`. */
export function defineKinds(database: Database, filters: KeyFilters, lifetimes: Lifetimes): Kinds {
  const lifetime = (seconds: number) => (value: unknown) =>
    1000 * (value === null ? lifetimes.negativeTtlSeconds : seconds);

  /** Builds a kind's `select` from its SQL, and from a function that spreads the result over the batch. */
  const select =
    <Args, Result, Value>(
      priority: Priority,
      sql: (tenant: Tenant, batch: readonly Args[], bind: Bind) => string,
      spread: (selected: Result, batch: readonly Args[], tenant: Tenant) => Selected<Value>[],
      prepare = (_batch: readonly Args[]) => priority === 'lookup',
    ) =>
    async (
      tenant: Tenant,
      batch: readonly Args[],
      isBackground: boolean,
    ): Promise<Stamped<Selected<Value>[]>> => {
      const { stamp, value } = await selectStamped<Result>(database, tenant, {
        priority: isBackground ? 'background' : priority,
        sql: (bind) => sql(tenant, batch, bind),
        prepare: prepare(batch),
      });
      return { stamp, value: spread(value, batch, tenant) };
    };

  /** A kind over a selection of products. One that depends on prices ends when any of them may start or end. */
  const list = <Args, Result, Value>(
    priority: Priority,
    about: (args: Args) => { selection: Selection; aspects: ListAspect[]; spansCategories?: boolean },
    sql: (tenant: Tenant, args: Args, bind: Bind) => string,
    finish: (selected: Result, args: Args) => Value,
    prepare = (_args: Args) => false,
  ) => ({
    version: 2,
    batchSize: 1,
    cost: 5,
    isOpenEnded: true,
    id: digest,
    lifetimeMs: lifetime(lifetimes.listTtlSeconds),
    scopes(args: Args) {
      const { selection, aspects, spansCategories } = about(args);
      return listScopes(aspects, spansCategories ? null : selection.categories);
    },
    select: select<Args, [Result, number | null], Value>(
      priority,
      (tenant, [args], bind) => {
        const { selection, aspects } = about(args as Args);
        const pricing = new Pricing(tenant, selection.list ?? defaultList, bind);
        const end = aspects.includes('price') ? pricing.nextBoundary() : 'null';
        return `select json_build_array((${sql(tenant, args as Args, bind)}), ${end})`;
      },
      ([selected, endsAt], batch) =>
        batch.map((args) => ({ value: finish(selected, args), endsAt: endsAt ?? undefined })),
      (batch) => batch.every(prepare),
    ),
  });

  const lookup = { version: 1, batchSize: 1000, cost: 1, lifetimeMs: lifetime(lifetimes.productTtlSeconds) };
  const byKey = { ...lookup, id: (key: string) => key };
  const byList = (batch: readonly PricesOf[]) => [...Map.groupBy(batch, ({ list }) => list)];
  const keysOf = (batch: readonly PricesOf[]) => batch.map(({ key }) => key);

  /** A kind with one value for each product and price list: an array, by variant. */
  const inList = <Stored, Value>(
    json: (tenant: Tenant, list: string, bind: Bind) => string,
    read: (stored: Stored) => Value,
  ) => ({
    ...lookup,
    id: ({ list, key }: PricesOf) => `${list}:${key}`,
    scopes: ({ key }: PricesOf) => [keyScope(key)],
    isValue: (value: unknown): value is Value => Array.isArray(value),
    select: select<PricesOf, FoundRow<Stored>[][], Value>(
      'lookup',
      (tenant, batch, bind) => {
        const selects = byList(batch).map(
          ([list, group]) => `(${byKeySql(tenant.source, json(tenant, list, bind), keysOf(group), bind)})`,
        );
        return `select to_json(array[${selects.join(', ')}])`;
      },
      (found, batch) => {
        const selected = byList(batch).flatMap(([, group], index) =>
          inKeyOrder(keysOf(group), found[index] ?? [], read).map((value, at) => [group[at], value] as const),
        );
        const byArgs = new Map(selected);
        return batch.map((args) => byArgs.get(args) ?? { value: null });
      },
      (batch) => byList(batch).length === 1,
    ),
  });

  return {
    product: {
      ...byKey,
      name: 'product',
      version: 2,
      scopes: (key) => [keyScope(key)],
      isValue: (value, key): value is Product => (value as Product).key === key && has(value, 'variants'),
      filter: (tenant, lookups) => filters.testFor(tenant, lookups),
      select: select(
        'lookup',
        (tenant, keys, bind) => byKeySql(tenant.source, productJson(tenant, bind), keys, bind),
        (rows: FoundRow<Parameters<typeof toProduct>[0]>[], keys) => inKeyOrder(keys, rows, toProduct),
      ),
      asOf: (product, now) => ({
        ...product,
        variants: product.variants.map((variant) => ({ ...variant, prices: unendedAt(variant.prices, now) })),
      }),
    },
    variant: {
      ...byKey,
      name: 'variant',
      scopes: (key) => [variantScope(key)],
      isValue: isText,
      filter: (tenant, lookups) => filters.testFor(tenant, lookups),
      select: select(
        'lookup',
        ({ source }, keys, bind) => variantOwnersSql(source, keys, bind),
        plain<string>,
      ),
    },
    prices: {
      name: 'prices',
      ...inList(listPricesJson, toListPrices),
      asOf: (prices, now) => prices.map(([key, rows]) => [key, unendedAt(rows, now)]),
    },
    priors: { name: 'priors', ...inList(historyJson, toPriorPrices), batchSize: 250, asOf: lastingPast },
    history: {
      name: 'history',
      ...inList(historyJson, toPriceRecords),
      batchSize: 250,
      isLocal: true,
      asOf: keptAt,
    },
    slug: {
      ...lookup,
      name: 'slug',
      version: 2,
      id: ({ slug, includeDrafts }) => `${includeDrafts ? 'any' : 'active'}:${slug}`,
      scopes: ({ slug }) => [slugScope(slug)],
      isValue: isText,
      select: select(
        'lookup',
        ({ source }, slugs, bind) => slugKeysSql(source, slugs, bind),
        (keys: (string | null)[], _, { source }) => {
          const scopes = logsSlugs(source) ? undefined : listScopes(['member', 'slug'], null);
          return keys.map((value) => ({ value, scopes }));
        },
      ),
    },
    search: {
      name: 'search',
      version: 1,
      batchSize: 1,
      cost: 1,
      isOpenEnded: true,
      id: digest,
      lifetimeMs: lifetime(lifetimes.listTtlSeconds),
      scopes: () => listScopes(['member', 'name', 'attribute'], null),
      isValue: (value): value is SearchMatch => has(value, 'tiers'),
      async select(tenant, [request], isBackground) {
        const priority = isBackground ? 'background' : 'scan';
        const { stamp, value } = await interpret(database, tenant, request as SearchRequest, priority);
        return { stamp, value: [{ value }] };
      },
    },
    page: {
      name: 'page',
      isValue: (value): value is Page => has(value, 'rows'),
      ...list(
        'scan',
        ({ selection, sort }: PageRequest) => ({ selection, aspects: aspectsOf(selection, sort) }),
        pageSql,
        (found: Position[], { size, fromEnd }): Page => {
          const rows = found.slice(0, size);
          return { rows: fromEnd ? rows.reverse() : rows, hasMore: found.length > size };
        },
        isPlainSearch,
      ),
    },
    count: {
      name: 'count',
      isValue: isCount,
      ...list(
        'optional',
        (selection: Selection) => ({ selection, aspects: aspectsOf(selection) }),
        countSql,
        (total: number) => total,
      ),
    },
    facets: {
      name: 'facets',
      isValue: (value): value is Facets => has(value, 'categories'),
      ...list(
        'optional',
        (request: FacetsRequest) => ({
          selection: request.selection,
          aspects: facetAspects(request),
          spansCategories: request.multiSelect && request.withCategories,
        }),
        facetsSql,
        toFacets,
      ),
    },
    views: {
      ...byKey,
      name: 'views',
      isLocal: true,
      isApproximate: true,
      scopes: () => [],
      lifetimeMs: lifetime(lifetimes.viewsTtlSeconds),
      isValue: isCount,
      select: select(
        'optional',
        (_, keys: readonly string[], bind) => viewCountsSql(keys, bind),
        plain<number>,
      ),
    },
  };
}
