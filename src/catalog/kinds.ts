import { hash } from 'node:crypto';
import { z } from 'zod';
import type { Kind, Selected } from '../cache/kind.ts';
import type { Facets, Page, PageRequest, Position, Selection, Sort } from '../domain/listing.ts';
import type { Product } from '../domain/product.ts';
import { keyScope, type ListAspect, listScopes, slugScope } from '../domain/scopes.ts';
import type { Stamped } from '../domain/stamp.ts';
import type { Priority } from '../guard/fair-queue.ts';
import type { Database } from '../postgres/database.ts';
import { countSql, facetsSql, pageSql } from '../postgres/listings.ts';
import { inKeyOrder, productsSql, slugKeysSql, viewCountsSql } from '../postgres/lookups.ts';
import type { Source, Tenant } from '../postgres/source.ts';
import { type Bind, selectStamped } from '../postgres/stamped.ts';
import type { KeyFilters } from './key-filters.ts';

export interface Lifetimes {
  readonly productTtlSeconds: number;
  readonly listTtlSeconds: number;
  readonly negativeTtlSeconds: number;
  readonly viewsTtlSeconds: number;
}

export interface FacetsRequest {
  readonly selection: Selection;
  readonly withPrices: boolean;
}

export interface Kinds {
  product: Kind<Tenant, string, Product>;
  /** The key that a slug stands for. */
  slug: Kind<Tenant, string, string>;
  page: Kind<Tenant, PageRequest, Page>;
  count: Kind<Tenant, Selection, number>;
  facets: Kind<Tenant, FacetsRequest, Facets>;
  views: Kind<Tenant, string, number>;
}

const text = z.string().nullable();
const minor = z.string().regex(/^\d+$/).nullable();
const count = z.int().nonnegative();
const translations = z.record(z.string(), z.string()).nullable();
const shapes = {
  product: z.object({
    key: z.string(),
    slug: text,
    name: text,
    names: translations,
    description: text,
    descriptions: translations,
    imageUrl: text,
    category: text,
    inStock: z.boolean().nullable(),
    priceMinor: minor,
  }),
  page: z.object({ rows: z.array(z.tuple([text, z.string()])), hasMore: z.boolean() }),
  facets: z.object({
    categories: z.array(z.object({ category: z.string(), count })),
    lowestMinor: minor,
    highestMinor: minor,
  }),
};

function matches<Value>(shape: z.ZodType<Value>): (value: unknown) => value is Value {
  return (value): value is Value => shape.safeParse(value).success;
}

/** A list depends only on the columns that it filters or sorts by, within its categories. */
function scopesOf(selection: Selection, sort?: Sort, showsPrices = false): string[] {
  const aspects: ListAspect[] = ['member'];
  const filtersByPrice = selection.minPriceMinor !== null || selection.maxPriceMinor !== null;
  if (filtersByPrice || showsPrices || sort === 'PRICE_ASC' || sort === 'PRICE_DESC') aspects.push('price');
  if (selection.inStock !== null) aspects.push('stock');
  if (selection.search !== null || sort === 'NAME') aspects.push('name');
  return listScopes(aspects, selection.categories);
}

function digest(args: unknown): string {
  return hash('sha256', JSON.stringify(args), 'base64url');
}

/** Everything that is cached. A new kind is one more entry here and one more line in `createCaches`. */
export function defineKinds(database: Database, filters: KeyFilters, lifetimes: Lifetimes): Kinds {
  const lifetime = (seconds: number) => (value: unknown) =>
    1000 * (value === null ? lifetimes.negativeTtlSeconds : seconds);

  /** Builds a kind's `select` from its SQL, and from a function that spreads the result over the batch. */
  const select =
    <Args, Result, Value>(
      priority: Priority,
      sql: (source: Source, batch: readonly Args[], bind: Bind) => string,
      spread: (selected: Result, batch: readonly Args[]) => (Value | null)[],
    ) =>
    async (
      tenant: Tenant,
      batch: readonly Args[],
      isBackground: boolean,
    ): Promise<Stamped<Selected<Value>[]>> => {
      const { stamp, value } = await selectStamped<Result>(database, tenant, {
        priority: isBackground ? 'background' : priority,
        sql: (bind) => sql(tenant.source, batch, bind),
        prepare: priority === 'lookup',
      });
      return { stamp, value: spread(value, batch).map((value) => ({ value })) };
    };

  /** The same for a kind with a batch size of one. */
  const selectOne = <Args, Result, Value>(
    priority: Priority,
    sql: (source: Source, args: Args, bind: Bind) => string,
    finish: (selected: Result, args: Args) => Value,
  ) =>
    select<Args, Result, Value>(
      priority,
      (source, batch, bind) => batch.map((args) => sql(source, args, bind)).join(),
      (selected, batch) => batch.map((args) => finish(selected, args)),
    );

  const lookup = { version: 1, batchSize: 1000, cost: 1, id: (key: string) => key };
  const list = {
    version: 1,
    batchSize: 1,
    cost: 5,
    isOpenEnded: true,
    id: digest,
    lifetimeMs: lifetime(lifetimes.listTtlSeconds),
  };
  const isProduct = matches(shapes.product);

  return {
    product: {
      ...lookup,
      name: 'product',
      scopes: (key) => [keyScope(key)],
      lifetimeMs: lifetime(lifetimes.productTtlSeconds),
      isValue: (value, key): value is Product => isProduct(value) && value.key === key,
      filter: (tenant, lookups) => filters.testFor(tenant, lookups),
      select: select('lookup', productsSql, (products: Product[], keys) => inKeyOrder(keys, products)),
    },
    slug: {
      ...lookup,
      name: 'slug',
      scopes: (slug) => [slugScope(slug)],
      lifetimeMs: lifetime(lifetimes.productTtlSeconds),
      isValue: matches(z.string()),
      select: select('lookup', slugKeysSql, (keys: (string | null)[]) => keys),
    },
    page: {
      ...list,
      name: 'page',
      scopes: ({ selection, sort }) => scopesOf(selection, sort),
      isValue: matches<Page>(shapes.page),
      select: selectOne('scan', pageSql, (found: Position[], { size, fromEnd }): Page => {
        const rows = found.slice(0, size);
        return { rows: fromEnd ? rows.reverse() : rows, hasMore: found.length > size };
      }),
    },
    count: {
      ...list,
      name: 'count',
      scopes: (selection) => scopesOf(selection),
      isValue: matches(count),
      select: selectOne('optional', countSql, (total: number) => total),
    },
    facets: {
      ...list,
      name: 'facets',
      scopes: ({ selection, withPrices }) => scopesOf(selection, undefined, withPrices),
      isValue: matches<Facets>(shapes.facets),
      select: selectOne(
        'optional',
        (source, { selection, withPrices }: FacetsRequest, bind) =>
          facetsSql(source, selection, withPrices, bind),
        (facets: Facets) => facets,
      ),
    },
    views: {
      ...lookup,
      name: 'views',
      isLocal: true,
      isApproximate: true,
      scopes: () => [],
      lifetimeMs: lifetime(lifetimes.viewsTtlSeconds),
      isValue: matches(count),
      select: select(
        'optional',
        (_, keys: readonly string[], bind) => viewCountsSql(keys, bind),
        (counts: number[]) => counts,
      ),
    },
  };
}
