import { hash } from 'node:crypto';
import type { Kind } from '../cache/kind.ts';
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
import { defaultList } from '../domain/prices.ts';
import { type ListAspect, listScopes } from '../domain/scopes.ts';
import type { Priority } from '../guard/fair-queue.ts';
import { countSql, facetsSql, toFacets } from '../postgres/catalog/facets.ts';
import { selectList } from '../postgres/catalog/occupancy.ts';
import { pageSql } from '../postgres/catalog/pages.ts';
import { Pricing } from '../postgres/catalog/pricing.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Database } from '../postgres/database.ts';
import { interpret } from '../postgres/search/interpret.ts';
import type { Bind } from '../postgres/statement.ts';

export interface ListKinds {
  search: Kind<Tenant, SearchRequest, SearchMatch>;
  page: Kind<Tenant, PageRequest, Page>;
  count: Kind<Tenant, Selection, number>;
  facets: Kind<Tenant, FacetsRequest, Facets>;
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

const has = (value: unknown, member: string) => Array.isArray((value as Record<string, unknown>)[member]);

/** The cached kinds that are about many products at once. */
export function defineListKinds(database: Database, lifetimeMs: number): ListKinds {
  const common = { batchSize: 1, isOpenEnded: true, id: digest, lifetimeMs: () => lifetimeMs };

  /** A kind over a selection of products. One that depends on prices ends when any of them may start or end. */
  const list = <Args, Result, Value>(
    priority: Priority,
    about: (args: Args) => { selection: Selection; aspects: ListAspect[]; spansCategories?: boolean },
    sql: (tenant: Tenant, args: Args, bind: Bind) => string,
    finish: (selected: Result, args: Args) => Value,
    prepare = (_args: Args) => false,
  ) => ({
    ...common,
    version: 2,
    cost: 5,
    scopes(args: Args) {
      const { selection, aspects, spansCategories } = about(args);
      return listScopes(aspects, spansCategories ? null : selection.categories);
    },
    async select(owner: Tenant, batch: readonly Args[], isBackground: boolean) {
      const args = batch[0] as Args;
      const { selection, aspects } = about(args);
      const { stamp, value } = await selectList<[Result, number | null]>(database, owner, {
        priority: isBackground ? 'background' : priority,
        prepare: prepare(args),
        sql(tenant, bind) {
          const pricing = new Pricing(tenant, selection.list ?? defaultList, bind);
          const end = aspects.includes('price') ? pricing.nextBoundary() : 'null';
          return `select json_build_array((${sql(tenant, args, bind)}), ${end})`;
        },
      });
      return { stamp, value: [{ value: finish(value[0], args), endsAt: value[1] ?? undefined }] };
    },
  });

  return {
    search: {
      name: 'search',
      version: 1,
      ...common,
      cost: 1,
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
      isValue: (value): value is number => Number.isInteger(value),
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
  };
}
