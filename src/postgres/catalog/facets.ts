import { limits } from '../../domain/limits.ts';
import type { Facets, FacetsRequest, Selection } from '../../domain/listing.ts';
import type { Bind } from '../statement.ts';
import { Filter } from './filter.ts';
import { fieldSql, Path } from './path.ts';
import type { Place } from './place.ts';
import type { Tenant } from './tenant.ts';
import { or } from './values.ts';

export function countSql(tenant: Tenant, selection: Selection, bind: Bind): string {
  return `select count(*)::int ${new Filter(tenant, selection, bind, 'all').from()}`;
}

/** Products are first counted by their whole list of categories, of which there are few. */
function categoriesSql(filter: Filter): string {
  const { root } = filter.source;
  const lists = root.sourcesOf('category').map((place) => {
    if (place.rows.each) return place.cell(place.rows.each).sql;
    const name = `${fieldSql(place, 'name')} collate "C"`;
    return Path.between(root, place).aggregate(`array_agg(${name})`, `array[${name}]`);
  });
  return `array(select json_build_object('category', category, 'count', sum(count))
    from (select ${[...lists, "'{}'::text[]"].join(' || ')} as list, count(*) ${filter.from()} group by 1) lists,
      lateral (select distinct unnest(list) collate "C" as category) categories
    group by category order by sum(count) desc, category limit ${limits.facetCategories})`;
}

/** Product by product, so that the cost follows the matches and not the tables of variants. */
function pricesSql(filter: Filter): string {
  const { source, pricing } = filter;
  const lists = source.variants.map((variant) => {
    const price = pricing.ofVariant(variant);
    const conditions = filter.ofVariant(variant);
    return Path.between(source.root, variant).aggregate(
      `array_agg(${price})`,
      `array[${price}]`,
      ...conditions,
    );
  });
  return `(select json_build_array(min(price)::text, max(price)::text)
    from (select unnest(${lists.join(' || ')}) as price ${filter.from()}) prices)`;
}

/** Each name and value with the number of products that have it, as an attribute or in a variant that matches. */
function valueCountsSql(filter: Filter, ofName: (name: string) => string): string {
  const { root, variants } = filter.source;
  const pairs = (place: Place, ...conditions: string[]) =>
    `select ${fieldSql(place, 'name')} collate "C" as name, ${fieldSql(place, 'value')} collate "C" as value
      ${Path.between(root, place).from(...conditions)}`;
  const selects = [
    ...root.sourcesOf('attribute').map((place) => pairs(place)),
    ...variants.flatMap((variant) =>
      variant.sourcesOf('option').map((place) => pairs(place, ...filter.ofVariant(variant))),
    ),
  ];
  if (selects.length === 0) return 'select null::text as name, null::text as value, 0 as count where false';
  // A pair travels as one text, which Postgres can count by hashing. A row it would have to sort.
  const ofProduct = `array(select distinct array[name, value]::text collate "C" from (${selects.join(' union all ')}) pairs
    where ${ofName('name')})`;
  return `select (pair::text[])[1] collate "C" as name, (pair::text[])[2] collate "C" as value, count(*)
    from (select unnest(${ofProduct}) as pair ${filter.from()}) had group by pair`;
}

/** What `facetsSql` selects. */
export interface StoredFacets {
  readonly categories: Facets['categories'] | null;
  readonly prices: readonly [lowest: string | null, highest: string | null] | null;
  readonly values: readonly { name: string; value: string; count: number }[] | null;
}

export function facetsSql(tenant: Tenant, request: FacetsRequest, bind: Bind): string {
  const { selection, multiSelect } = request;
  const without = (own: Partial<Selection>) =>
    new Filter(tenant, multiSelect ? { ...selection, ...own } : selection, bind, 'all');

  const attributes = () => {
    const chosen = multiSelect ? (selection.attributes ?? []) : [];
    const is = (column: string, name: string) => `${column} = ${bind(name, 'text')}`;
    const counts = [
      valueCountsSql(without({}), (column) => `not ${or(chosen.map(({ name }) => is(column, name)))}`),
      ...chosen.map((own) =>
        valueCountsSql(without({ attributes: chosen.filter((other) => other !== own) }), (column) =>
          is(column, own.name),
        ),
      ),
    ];
    // Past the limit, each name keeps its commonest values.
    return `(select json_agg(json_build_object('name', name, 'value', value, 'count', count) order by name, place)
      from (select *, row_number() over (partition by name order by count desc, value) as place
        from ((${counts.join(') union all (')})) counts order by place, count desc, name limit ${limits.facetValues}) kept)`;
  };
  return `select json_build_object(
    'categories', ${request.withCategories ? categoriesSql(without({ categories: null })) : 'null'},
    'prices', ${request.withPrices ? pricesSql(without({ minPriceMinor: null, maxPriceMinor: null })) : 'null'},
    'values', ${request.withAttributes ? attributes() : 'null'})`;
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
