import type { Bind } from '../statement.ts';
import type { Filter, Narrowing } from './filter.ts';
import { Path } from './path.ts';
import type { Place } from './place.ts';
import { and, asKey, distinct, or } from './values.ts';

// The lowest row that applies wins, so a product's price is one of its price rows. A page by price therefore
// walks the price rows in order, and keeps each one that is its product's price. It needs no summary table.

/** With no more products than this to choose from, each is priced and they are sorted. */
const fewProducts = 400;

/** Walking past this many price rows costs about what pricing one product does. */
const rowsPerProduct = 25;

/** A limit that Postgres cannot see has it plan for the first rows, and so take an index over a sort. */
const unforeseenLimit = 'limit (select null::bigint)';

export interface Range {
  readonly direction: 'asc' | 'desc';
  readonly limit: number;
  /** The conditions that the cursors put on a key and a sort value, or on what a number is above `base`. */
  readonly bounds: (value: string, key: string, base?: number) => string[];
}

interface PriceRows {
  readonly amount: string;
  readonly key: string;
  /** Whether they are in the products' own table, where the whole filter can be tested at once. */
  readonly isOnProduct: boolean;
  from(...more: string[]): string;
}

/** The rows that apply, from each place. Some may be of no variant, which the final test finds out. */
function priceRows({ source, pricing }: Filter): PriceRows[] {
  return pricing.sources(source.root).flatMap((price: Place) => {
    // In attached tables a copy of the key may sort otherwise than the key itself.
    const ownKey = source.isBuiltIn ? price.productKey : undefined;
    const path = ownKey ? Path.bare(price) : Path.between(undefined, price);
    return pricing.applyingByList(price).map((applying) => ({
      amount: pricing.amount(price),
      key: ownKey ? asKey(price.cell(ownKey)) : source.key,
      isOnProduct: price.tablePlace === source.root,
      from: (...more: string[]) => path.from(...pricing.mayApply(price), ...applying, ...more),
    }));
  });
}

/** Those of `Filter.ofProduct` narrow best. The keys that they give need not be tested by them again. */
const narrowsByProduct = ({ selection }: Filter) =>
  selection.categories !== null || selection.search !== null || selection.isOfDrafts;

function narrowing(filter: Filter, rows: readonly PriceRows[]): Narrowing | undefined {
  const { source, selection } = filter;
  if (narrowsByProduct(filter)) {
    return { keys: `select ${source.key} ${source.products.from(...filter.ofProduct())}`, isWhole: 'true' };
  }
  if (selection.minPriceMinor !== null && rows.length > 0) {
    const selects = rows.map(
      ({ key, amount, from }) => `select ${key} ${from(...filter.priceBounds(amount))}`,
    );
    return { keys: selects.join(' union all '), isWhole: 'true' };
  }
  return filter.narrowingByAttribute();
}

/** A query for the `value` and `key` of the priced products in a range. */
export function priceWalkSql(filter: Filter, { direction, limit, bounds }: Range, bind: Bind): string {
  const { source, selection, pricing } = filter;
  const order = `order by 1 ${direction}, 2 ${direction}`;
  const price = pricing.ofProduct();
  const rows = priceRows(filter);
  const narrowed = narrowing(filter, rows);
  const matching = (test: string) =>
    narrowsByProduct(filter) ? source.products.from(...filter.ofParts(), test) : filter.from(test);
  // No variant is cheaper than its product, so the upper bound holds for the product's price too.
  const ceiling = selection.maxPriceMinor === null ? undefined : bind(selection.maxPriceMinor, 'bigint');

  const streams = distinct(
    rows.map(({ amount, key, isOnProduct, from }) => {
      const conditions = bounds(amount, key);
      if (isOnProduct) conditions.push(...filter.ofProduct(), ...filter.priceBounds(amount));
      else if (ceiling) conditions.push(`${amount} <= ${ceiling}`);
      return `(select ${amount} as value, ${key} as key, ${isOnProduct} as is_narrowed ${from(...conditions)} ${order} ${unforeseenLimit})`;
    }),
  );
  if (streams.length === 0)
    return `select null::bigint as value, ${source.key} as key ${source.products.from('false')}`;

  // A jsonb object is a set that stays one whatever Postgres estimates. It is made only if a row asks for it.
  const isNarrowed =
    "(select coalesce(jsonb_object_agg(key::text, 0), '{}') from narrowed) ? walked.key::text";
  const hasCheaper = rows
    .filter(({ isOnProduct }) => !isOnProduct)
    .map(
      ({ amount, key, from }) =>
        `exists (select ${from(`${key} = walked.key`, `${amount} < walked.value`)} offset 0)`,
    );
  // The quicker tests come first. Only the last one is needed.
  const isKept = `case ${narrowed ? `when not is_narrowed and ${narrowed.isWhole} and not ${isNarrowed} then false` : ''}
    when ${source.isBuiltIn ? or(distinct(hasCheaper)) : 'false'} then false
    else (select ${price} = walked.value ${matching(`${source.key} = walked.key`)} limit 1) end`;
  const walk = (...guards: string[]) => `select value, key from (
      select distinct on (value, key) * from (${streams.join(' union all ')}) merged ${order} ${unforeseenLimit}) walked
    where ${and([...guards, isKept])} ${order} limit ${limit}`;
  if (!narrowed) return walk();

  const reasons = [`not exists (select from narrowed offset ${fewProducts})`];
  // A product with one variant above the minimum sorts by its cheapest, so the walk cannot start at the minimum.
  if (direction === 'asc' && selection.minPriceMinor !== null) {
    const floor = bind(selection.minPriceMinor, 'bigint');
    const passed = rows.map(
      ({ amount, key, from }) => `select ${from(...bounds(amount, key), `${amount} < ${floor}`)}`,
    );
    reasons.push(
      `exists (${passed.join(' union all ')} offset ${rowsPerProduct} * (select count(*) from narrowed))`,
    );
  }
  const isFew = `(${narrowed.isWhole} and ${or(reasons)})`;
  return `with narrowed (key) as materialized (${narrowed.keys})
    (select value, key from (
        select ${price} as value, ${source.key} as key ${matching(`${source.key} = any (array(select key from narrowed))`)} offset 0
      ) priced where ${and([isFew, 'value is not null', ...bounds('value', 'key')])} ${order} limit ${limit})
    union all (${walk(`not ${isFew}`)})`;
}
