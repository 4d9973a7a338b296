import { limits } from '../domain/limits.ts';
import type { PageRequest, Position, Selection } from '../domain/listing.ts';
import { nameOrder } from './name-order.ts';
import { type Source, tenantRows } from './source.ts';
import type { Bind } from './stamped.ts';

/** Runs of the characters that `shelfgate.words` indexes one by one. */
const unspacedRuns = /[\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\u{20000}-\u{3ffff}]{2,}/gu;

function searchConditions(source: Source, search: string, bind: Bind): string[] {
  const text = `shelfgate.fold(shelfgate.search_text(${source.key}::text, ${source.name}, ${source.names}))`;
  // The index finds rows that have each character of a run; they must also stand together.
  const runs = search.normalize('NFKC').match(unspacedRuns) ?? [];
  return [
    `${source.search} @@ shelfgate.search_query(${bind(search, 'text')}, true)`,
    ...runs.map((run) => `strpos(${text} collate "C", shelfgate.fold(${bind(run, 'text')})) > 0`),
  ];
}

function fromSelection(source: Source, selection: Selection, bind: Bind): string {
  const { search, categories, minPriceMinor, maxPriceMinor, inStock } = selection;
  const conditions = [tenantRows(source), `${source.key} is not null`];
  if (search !== null) conditions.push(...searchConditions(source, search, bind));
  // Only a plain equality lets an index on the category deliver rows in order.
  if (categories?.length === 1) conditions.push(`${source.category} = ${bind(categories[0], 'text')}`);
  else if (categories) conditions.push(`${source.category} = any (${bind(categories, 'text[]')})`);
  if (minPriceMinor !== null) conditions.push(`${source.priceMinor} >= ${bind(minPriceMinor, 'bigint')}`);
  if (maxPriceMinor !== null) conditions.push(`${source.priceMinor} <= ${bind(maxPriceMinor, 'bigint')}`);
  if (inStock !== null) conditions.push(`${source.inStock} = ${bind(inStock, 'boolean')}`);
  return `from ${source.table} t where ${conditions.join(' and ')}`;
}

/** Lower is better: the key itself, whole words before a prefix, a name that starts so, then shorter names. */
function relevance(source: Source, search: string): string {
  return `(case when lower(${source.key}::text collate "C") = lower(${search} collate "C") then 0
    else 1000 + 2000 * (not ${source.search} @@ shelfgate.search_query(${search}, false))::int
      + 1000 * (starts_with(${source.sortName}, shelfgate.fold(${search})) is not true)::int
      + coalesce(length(${source.sortName}), 999) end)`;
}

interface Order {
  /** What is sorted by before the key. Rows where it is null come last. */
  readonly by?: { readonly value: string; readonly type: string; readonly isNeverNull?: boolean };
  readonly descending?: boolean;
}

function orderOf(source: Source, { sort, locales, selection }: PageRequest, bind: Bind): Order {
  switch (sort) {
    case 'KEY':
      return {};
    case 'NAME':
      return { by: { value: nameOrder(source, locales), type: 'text' } };
    case 'NEWEST':
      return { by: source.createdAt, descending: true };
    case 'PRICE_ASC':
    case 'PRICE_DESC':
      return { by: { value: source.priceMinor, type: 'bigint' }, descending: sort === 'PRICE_DESC' };
    case 'RELEVANCE':
      return {
        by: { value: relevance(source, bind(selection.search, 'text')), type: 'int', isNeverNull: true },
      };
  }
}

/**
 * A JSON array of up to `size + 1` positions, starting from the side of the range that was asked for.
 *
 * Rows with a sort value and rows without one are two sections, each a plain index range. So one index
 * serves both directions with nulls last, and a deep page costs what the first does.
 */
export function pageSql(source: Source, request: PageRequest, bind: Bind): string {
  const { after, before, fromEnd, size } = request;
  const { by, descending = false } = orderOf(source, request, bind);
  const from = fromSelection(source, request.selection, bind);
  const direction = descending === fromEnd ? 'asc' : 'desc';
  const bounds = [
    { position: after, operator: descending ? '<' : '>' },
    { position: before, operator: descending ? '>' : '<' },
  ];

  const section = (hasValue: boolean): string => {
    const conditions = by ? [`${by.value} is ${hasValue ? 'not null' : 'null'}`] : [];
    for (const { position, operator } of bounds) {
      if (!position || (by !== undefined && position[0] !== null) !== hasValue) continue;
      const key = bind(position[1], source.keyType);
      conditions.push(
        by && hasValue
          ? `(${by.value}, ${source.key}) ${operator} (${bind(position[0], by.type)}, ${key})`
          : `${source.key} ${operator} ${key}`,
      );
    }
    if (by && isOutOfRange(hasValue, after, before)) conditions.push('false');
    return `(select ${Number(hasValue === fromEnd)} as section, ${by?.value ?? 'null::text'} as value, ${source.key} as key
      ${[from, ...conditions].join(' and ')} order by 2 ${direction}, 3 ${direction} limit ${size + 1})`;
  };

  const sections = by ? [section(true)] : [];
  if (!by?.isNeverNull) sections.push(section(false));
  const order = `order by section, value ${direction}, key ${direction}`;
  // JSON prints a timestamp in full and in one format, whatever the session's settings.
  return `select coalesce(json_agg(json_build_array(to_json(value) #>> '{}', key::text) ${order}), '[]')
    from (select * from (${sections.join(' union all ')}) sections ${order} limit ${size + 1}) page`;
}

function isOutOfRange(hasValue: boolean, after: Position | null, before: Position | null): boolean {
  return hasValue ? after?.[0] === null : before !== null && before[0] !== null;
}

export function countSql(source: Source, selection: Selection, bind: Bind): string {
  return `select count(*)::int ${fromSelection(source, selection, bind)}`;
}

/** JSON `Facets`. Without `withPrices` the price range is left null, and so depends on no price. */
export function facetsSql(source: Source, selection: Selection, withPrices: boolean, bind: Bind): string {
  const price = withPrices ? source.priceMinor : 'null::bigint';
  return `with groups as (
      select ${source.category} as category, count(*) as count, min(${price}) as lowest, max(${price}) as highest
      ${fromSelection(source, selection, bind)} group by 1)
    select json_build_object('lowestMinor', min(lowest)::text, 'highestMinor', max(highest)::text,
      'categories', array(select json_build_object('category', category, 'count', count) from groups
        where category is not null order by count desc, category limit ${limits.facetCategories}))
    from groups`;
}
