import { limits } from '../../domain/limits.ts';
import type { Facets, FacetsRequest, Selection } from '../../domain/listing.ts';
import type { Bind } from '../statement.ts';
import { Filter } from './filter.ts';
import { fieldSql, Path } from './path.ts';
import type { Place } from './place.ts';
import type { Tenant } from './tenant.ts';
import { and, or } from './values.ts';

export function countSql(tenant: Tenant, selection: Selection, bind: Bind): string {
  return `select count(*)::int ${new Filter(tenant, selection, bind, 'all').from()}`;
}

/** The facets that are read off one selection, in one pass over its products. */
interface Pass {
  readonly selection: Selection;
  withCategories?: true;
  withPrices?: true;
  /** A condition for the names whose values it counts. */
  ofName?: (name: string) => string;
}

const categoriesMark = 'in ';

const gathered = (variant: Place) => `of_${variant.alias}`;

const concatenated = (arrays: string[], type: string) => arrays.join(' || ') || `null::${type}[]`;

/** One visit to each product's matching variants, for their prices and the options that their own rows hold. */
function gatheringSql(filter: Filter, variant: Place, { withPrices, ofName }: Pass): string | undefined {
  const path = Path.between(filter.source.root, variant);
  const columns = [
    ...(withPrices ? [`array_agg(${filter.pricing.ofVariant(variant)}) as prices`] : []),
    ...(ofName ? variant.sourcesOf('option') : []).flatMap((place) =>
      place.rows.each ? `array_agg(${place.cell(place.rows.each).sql}) as ${place.alias}` : [],
    ),
  ];
  if (path.isInRow || columns.length === 0) return undefined;
  return `(select ${columns.join(', ')} ${path.from(...filter.ofVariant(variant))}) ${gathered(variant)}`;
}

function pricesSql(filter: Filter): string {
  const { root, variants } = filter.source;
  const isInRow = (variant: Place) => Path.between(root, variant).isInRow;
  const lists = variants.filter((variant) => !isInRow(variant)).map((it) => `${gathered(it)}.prices`);
  const own = variants.filter(isInRow).map((variant) => {
    // A product that has shown a variant need not be searched for one.
    const isAlone = variant.rows.isFallback ? lists.map((list) => `${list} is null`) : [];
    return `case when ${and([...isAlone, ...filter.ofVariant(variant)])} then array[${filter.pricing.ofVariant(variant)}] end`;
  });
  return concatenated([...lists, ...own], 'bigint');
}

function categoriesSql({ source: { root } }: Filter): string {
  const lists = root.sourcesOf('category').map((place) => {
    if (place.rows.each) return place.cell(place.rows.each).sql;
    const name = `${fieldSql(place, 'name')} collate "C"`;
    return Path.between(root, place).aggregate(`array_agg(${name})`, `array[${name}]`);
  });
  return concatenated(lists, 'text');
}

/** Each name and value that a product has, as an attribute or in a variant that matches. */
function pairsSql(filter: Filter, ofName: (name: string) => string): string {
  const { root, variants } = filter.source;
  const pairs = (place: Place, from: string) =>
    `select ${fieldSql(place, 'name')} collate "C" as name, ${fieldSql(place, 'value')} collate "C" as value ${from}`;
  const selects = [
    ...root.sourcesOf('attribute').map((place) => pairs(place, Path.between(root, place).from())),
    ...variants.flatMap((variant) =>
      variant.sourcesOf('option').map((place) => {
        if (!place.rows.each)
          return pairs(place, Path.between(root, place).from(...filter.ofVariant(variant)));
        const elements = `jsonb_array_elements(unnest(${gathered(variant)}.${place.alias}))`;
        return pairs(place, `from (select ${elements} as value) ${place.alias}`);
      }),
    ),
  ];
  if (selects.length === 0) return 'null::text[]';
  return `array(select distinct array[name, value]::text collate "C" from (${selects.join(' union all ')}) pairs
    where ${ofName('name')})`;
}

/**
 * Counts the products that have each `facet`, which is a name with a value, or `categoriesMark` with a whole list of
 * categories, of which there are few. It travels as one text, which Postgres can count by hashing. The prices come along
 * on whichever rows, so only the extremes of all rows mean anything.
 *
 * It goes product by product, so that the cost follows the matches and not the tables of variants. The pairs are joined,
 * so that Postgres can remember them for the next product with the same attributes and options.
 */
function passSql(filter: Filter, pass: Pass): string {
  const { source } = filter;
  const joined = [
    ...source.variants.flatMap((variant) => gatheringSql(filter, variant, pass) ?? []),
    ...(pass.ofName ? [`(select ${pairsSql(filter, pass.ofName)} as pairs offset 0) had`] : []),
  ];
  const facets = [
    ...(pass.withCategories ? [`array['${categoriesMark}' || (${categoriesSql(filter)})::text]`] : []),
    ...(pass.ofName ? ['had.pairs'] : []),
  ];
  return `select facet collate "C", count(*), min(price) as lowest, max(price) as highest
    from (select unnest(${concatenated(facets, 'text')}) as facet, ${pass.withPrices ? `unnest(${pricesSql(filter)})` : 'null::bigint'} as price
      ${source.products.fromBeside(joined, filter.conditions())}) found group by 1`;
}

/** What `facetsSql` selects. */
export interface StoredFacets {
  readonly categories?: Facets['categories'];
  readonly prices?: readonly [lowest: string | null, highest: string | null];
  readonly values?: readonly { name: string; value: string; count: number }[] | null;
}

/** With `multiSelect` each facet has a selection without its own condition. Those that come out equal share a pass. */
function passesOf(request: FacetsRequest, bind: Bind): Pass[] {
  const passes = new Map<string, Pass>();
  const without = (own: Partial<Selection>) => {
    const selection = { ...request.selection, ...(request.multiSelect && own) };
    const id = JSON.stringify(selection);
    const pass = passes.get(id) ?? { selection };
    passes.set(id, pass);
    return pass;
  };
  if (request.withCategories) without({ categories: null }).withCategories = true;
  if (request.withPrices) without({ minPriceMinor: null, maxPriceMinor: null }).withPrices = true;
  if (request.withAttributes) {
    const chosen = request.multiSelect ? (request.selection.attributes ?? []) : [];
    const is = (column: string, name: string) => `${column} = ${bind(name, 'text')}`;
    without({}).ofName = (column) => `not ${or(chosen.map(({ name }) => is(column, name)))}`;
    for (const own of chosen) {
      without({ attributes: chosen.filter((other) => other !== own) }).ofName = (column) =>
        is(column, own.name);
    }
  }
  return [...passes.values()];
}

export function facetsSql(tenant: Tenant, request: FacetsRequest, bind: Bind): string {
  const passes = passesOf(request, bind).map(
    (pass) => `(${passSql(new Filter(tenant, pass.selection, bind, 'all'), pass)})`,
  );
  if (passes.length === 0) return "select '{}'::json";
  const part = (place: number) => `(facet::text[])[${place}] collate "C"`;
  // Past the limit, each name keeps its commonest values.
  return `with counts as materialized (${passes.join(' union all ')})
    select json_build_object(
      'categories', array(select json_build_object('category', category, 'count', sum(count))
        from counts, lateral (select distinct unnest(substr(facet, ${categoriesMark.length + 1})::text[]) collate "C" as category
          where facet ^@ '${categoriesMark}') categories
        group by category order by sum(count) desc, category limit ${limits.facetCategories}),
      'prices', (select json_build_array(min(lowest)::text, max(highest)::text) from counts),
      'values', (select json_agg(json_build_object('name', name, 'value', value, 'count', count) order by name, place)
        from (select *, row_number() over (partition by name order by count desc, value) as place
          from (select ${part(1)} as name, ${part(2)} as value, count from counts where facet ^@ '{' offset 0) pairs
          order by place, count desc, name limit ${limits.facetValues}) kept))`;
}

export function toFacets({ categories, prices, values }: StoredFacets): Facets {
  return {
    categories: categories ?? [],
    attributes: Array.from(
      Map.groupBy(values ?? [], ({ name }) => name),
      ([name, counts]) => ({ name, values: counts.map(({ value, count }) => ({ value, count })) }),
    ),
    lowestMinor: prices?.[0] ?? null,
    highestMinor: prices?.[1] ?? null,
  };
}
