import type { PageRequest } from '../../domain/listing.ts';
import { relevanceSql } from '../search/ranking.ts';
import type { Bind } from '../statement.ts';
import { Filter } from './filter.ts';
import { nameOrder } from './name-order.ts';
import { Path, storedField } from './path.ts';
import { priceWalkSql, type Range } from './price-walk.ts';
import type { Tenant } from './tenant.ts';

/** What is sorted by before the key. Rows where it is null come last. */
interface SortValue {
  readonly type: string;
  /** Undefined for relevance, and for a price that is no single column: those have queries of their own. */
  readonly sql: string | undefined;
  readonly isNull?: string;
}

function priceOrder({ source, pricing }: Filter): SortValue {
  const [price, ...others] = pricing.sources(source.root);
  if (!price || others.length > 0 || !Path.between(source.root, price).isInRow) {
    return { type: 'bigint', sql: undefined, isNull: pricing.isUnpriced() };
  }
  return { type: 'bigint', sql: pricing.ofProduct() };
}

function sortValue(filter: Filter, request: PageRequest): SortValue | undefined {
  const { source } = filter;
  switch (request.sort) {
    case 'KEY':
      return undefined;
    case 'NAME':
      return { sql: nameOrder(source, request), type: 'text' };
    // Without a time, the highest key counts as the newest.
    case 'NEWEST':
      return storedField(source.root, 'createdAt');
    case 'PRICE_ASC':
    case 'PRICE_DESC':
      return priceOrder(filter);
    case 'RELEVANCE':
      return { sql: undefined, type: 'int', isNull: 'false' };
  }
}

/** A query for the `value` and `key` of the first matching products that also meet the conditions. */
function scanSql(filter: Filter, value: string, conditions: string[], { direction, limit }: Range): string {
  const { key } = filter.source;
  const scan = (
    ...more: string[]
  ) => `(select ${value} as value, ${key} as key ${filter.from(...conditions, ...more)}
    order by 1 ${direction}, 2 ${direction} limit ${limit})`;
  const narrowed = filter.narrowingByAttribute();
  if (!narrowed) return scan();
  return `with narrowed (key) as materialized (${narrowed.keys})
    ${scan(narrowed.isWhole, `${key} = any (array(select key from narrowed))`)} union all ${scan(`not ${narrowed.isWhole}`)}`;
}

/**
 * A JSON array of up to `size + 1` positions, starting from the side of the range that was asked for.
 *
 * Rows with a sort value and rows without one are two sections, each a plain index range. So one index
 * serves both directions with nulls last, and a deep page costs what the first does.
 */
export function pageSql(tenant: Tenant, request: PageRequest, bind: Bind): string {
  const { after, before, fromEnd, size, sort, selection } = request;
  const filter = new Filter(tenant, selection, bind, 'page');
  const { key, keyType } = tenant.source;
  const by = sortValue(filter, request);
  const isDescending = sort === 'NEWEST' || sort === 'PRICE_DESC';
  const direction = isDescending === fromEnd ? 'asc' : 'desc';

  const range = (hasValue: boolean): Range => {
    const cursors = [
      { position: after, operator: isDescending ? '<' : '>' },
      { position: before, operator: isDescending ? '>' : '<' },
    ].flatMap(({ position, operator }) => {
      if (!position || (by !== undefined && position[0] !== null) !== hasValue) return [];
      return {
        operator,
        value: by && hasValue ? bind(position[0], by.type) : undefined,
        key: bind(position[1], keyType),
      };
    });
    const isOutOfRange = by && (hasValue ? after?.[0] === null : before !== null && before[0] !== null);
    const bounds: Range['bounds'] = (value, key, base) => [
      ...cursors.map((at) =>
        at.value
          ? `(${value}, ${key}) ${at.operator} (${at.value}${base ? `::bigint - ${base}` : ''}, ${at.key})`
          : `${key} ${at.operator} ${at.key}`,
      ),
      ...(isOutOfRange ? ['false'] : []),
    ];
    return { direction, limit: size + 1, bounds };
  };

  // JSON prints a timestamp in full and in one format, whatever the session's settings.
  const positions = (order: string) =>
    `coalesce(json_agg(json_build_array(to_json(value) #>> '{}', key::text) ${order}), '[]')`;
  if (sort === 'RELEVANCE' && selection.match) {
    const others = new Filter(tenant, { ...selection, search: null, match: undefined }, bind, 'page');
    return `select ${positions(`order by value ${direction}, key ${direction}`)}
      from (${relevanceSql(others, selection.match, range(true), bind)}) page`;
  }

  const [valued, unvalued] = [range(true), range(false)];
  const isNull = by ? [by.isNull ?? `${by.sql} is null`] : [];
  const sections = [
    scanSql(
      filter,
      by?.sql && !by.isNull ? by.sql : `null::${by?.type ?? 'text'}`,
      [...isNull, ...unvalued.bounds('', key)],
      unvalued,
    ),
  ];
  if (by?.sql)
    sections.unshift(
      scanSql(filter, by.sql, [`${by.sql} is not null`, ...valued.bounds(by.sql, key)], valued),
    );
  else if (by) sections.unshift(priceWalkSql(filter, valued, bind));
  const [first, second] = fromEnd ? sections.reverse() : sections;

  const rest =
    second && `union all select 2, * from (${second}) second where (select count(*) from first) <= ${size}`;
  const order = `order by section, value ${direction}, key ${direction}`;
  return `with first as materialized (${first})
    select ${positions(order)}
    from (select 1 as section, * from first ${rest ?? ''} ${order} limit ${size + 1}) page`;
}
