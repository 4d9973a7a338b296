import type { Kind, Selected } from '../cache/kind.ts';
import { type ListPrices, unendedAt } from '../domain/prices.ts';
import type { Product } from '../domain/product.ts';
import { keyScope, listScopes, slugScope, variantScope } from '../domain/scopes.ts';
import type { Stamped } from '../domain/stamp.ts';
import type { Priority } from '../guard/fair-queue.ts';
import { listPricesJson, productJson, toListPrices, toProduct } from '../postgres/catalog/aggregate.ts';
import {
  byKeySql,
  type FoundRow,
  slugKeysSql,
  variantOwnersSql,
  viewCountsSql,
} from '../postgres/catalog/lookups.ts';
import { selectStamped } from '../postgres/catalog/stamped.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Database } from '../postgres/database.ts';
import { historyJson } from '../postgres/prices/history.ts';
import type { Bind } from '../postgres/statement.ts';
import { logsSlugs } from '../postgres/watch/facts.ts';
import type { KeyFilters } from './key-filters.ts';
import { defineListKinds, type ListKinds } from './list-kinds.ts';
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

export interface Kinds extends ListKinds {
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
  views: Kind<Tenant, string, number>;
}

// What Redis gives has its epoch and version to vouch for its shape. These only catch an entry of another kind.
const isText = (value: unknown): value is string => typeof value === 'string';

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

/** Everything that is cached, the lists included. A new kind is one more entry here and one more line in `createCaches`. */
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
      isValue: (value, key): value is Product =>
        (value as Product).key === key && Array.isArray((value as Product).variants),
      filter: (tenant, lookups) => filters.testFor(tenant, lookups),
      select: select(
        'lookup',
        (tenant, keys, bind) => byKeySql(tenant.source, productJson(tenant), keys, bind),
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
    ...defineListKinds(database, 1000 * lifetimes.listTtlSeconds),
    views: {
      ...byKey,
      name: 'views',
      isLocal: true,
      isApproximate: true,
      scopes: () => [],
      lifetimeMs: lifetime(lifetimes.viewsTtlSeconds),
      isValue: (value): value is number => Number.isInteger(value),
      select: select(
        'optional',
        (_, keys: readonly string[], bind) => viewCountsSql(keys, bind),
        plain<number>,
      ),
    },
  };
}
