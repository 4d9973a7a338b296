import type { Bind } from '../statement.ts';
import { type Filter, type Narrowing, rareProducts } from './filter.ts';
import { Path } from './path.ts';
import type { Place } from './place.ts';
import { and, asKey, distinct, or } from './values.ts';

// The lowest row that applies wins, so a product's price is one of its price rows. A page by price therefore
// walks the price rows in order, and keeps each one that is its product's price. It needs no summary table.

/** With no more products than this to choose from, each is priced and they are sorted. */
const fewProducts = 400;

/** With no more price rows than this below a minimum, they are walked like any others. */
const fewRowsBelow = 1000;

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
  /** Only in the built-in tables. */
  readonly variantKey: string;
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
      variantKey: `${price.tablePlace.alias}.${price.rows.table ? 'variant_key' : 'key'}`,
      isOnProduct: price.tablePlace === source.root,
      from: (...more: string[]) => path.from(...pricing.mayApply(price), ...applying, ...more),
    }));
  });
}

/** Those of `Filter.ofProduct` narrow best. The keys that they give need not be tested by them again. */
const narrowsByProduct = ({ selection }: Filter) =>
  selection.categories !== null || selection.search !== null || selection.isOfDrafts === true;

function narrowing(filter: Filter, rows: readonly PriceRows[]): Narrowing | undefined {
  const { source, selection } = filter;
  if (narrowsByProduct(filter)) {
    return { keys: `select ${source.key} ${source.products.from(...filter.ofProduct())}`, isWhole: 'true' };
  }
  const byAttribute = filter.narrowingByAttribute();
  if (byAttribute || selection.minPriceMinor === null) return byAttribute;
  const selects = rows.map(({ key, amount, from }) => `select ${key} ${from(...filter.priceBounds(amount))}`);
  return {
    keys: `${distinct(selects).join(' union all ')} limit ${rareProducts}`,
    isWhole: `(select count(*) from narrowed) < ${rareProducts}`,
  };
}

/**
 * A query for a `value` and `key` for each product that has a variant from `floor` up, among which is its price.
 * One sweep of the price rows finds them far sooner than a test of each row would.
 */
function reachingSql(filter: Filter, rows: readonly PriceRows[], floor: string): string {
  const { isBuiltIn, variants } = filter.source;
  // In attached tables a higher row may override a lower one, so any of them may be the price.
  const value = isBuiltIn ? 'min(amount)' : 'unnest(array_agg(distinct amount))';
  const sweep = (amounts: string) =>
    `select ${value} as value, key from (${amounts}) amounts group by key having max(amount) >= ${floor}`;
  const selects = distinct(
    rows.map(({ key, variantKey, amount, from }) => {
      const columns = `${key} as key, ${amount} as amount${isBuiltIn ? `, ${variantKey} as variant` : ''}`;
      if (!narrowsByProduct(filter)) return `select ${columns} ${from()}`;
      return `select own.* from narrowed, lateral (select ${columns} ${from(`${key} = narrowed.key`)} offset 0) own`;
    }),
  );
  // Where all of a product's rows are in one place, an index can deliver them together.
  if (rows.length === variants.length) return selects.map(sweep).join(' union all ');
  const all = selects.join(' union all ');
  return sweep(
    isBuiltIn ? `select key, min(amount) as amount from (${all}) prices group by key, variant` : all,
  );
}

/** A query for the `value` and `key` of the priced products in a range. */
export function priceWalkSql(filter: Filter, { direction, limit, bounds }: Range, bind: Bind): string {
  const { source, selection, pricing } = filter;
  const order = `order by 1 ${direction}, 2 ${direction}`;
  const price = pricing.ofProduct();
  const rows = priceRows(filter);
  if (rows.length === 0)
    return `select null::bigint as value, ${source.key} as key ${source.products.from('false')}`;
  const narrowed = narrowing(filter, rows);
  const matching = (test: string) =>
    narrowsByProduct(filter) ? source.products.from(...filter.ofParts(), test) : filter.from(test);
  // No variant is cheaper than its product, so the upper bound holds for the product's price too.
  const ceiling = selection.maxPriceMinor === null ? undefined : bind(selection.maxPriceMinor, 'bigint');
  // The lower one does not: a product with one variant above it sorts by its cheapest. Few do, so if there are many
  // rows below it, the walk leaves them to `reachingSql`.
  const floor = selection.minPriceMinor === null ? undefined : bind(selection.minPriceMinor, 'bigint');
  const isCrowded = '(select is_crowded from below)';

  const streams = distinct(
    rows.map(({ amount, key, isOnProduct, from }) => {
      const conditions = bounds(amount, key);
      if (isOnProduct) conditions.push(...filter.ofProduct(), ...filter.priceBounds(amount));
      else {
        if (ceiling) conditions.push(`${amount} <= ${ceiling}`);
        if (floor)
          conditions.push(`${amount} >= (select case when is_crowded then ${floor} else 0 end from below)`);
      }
      return `(select ${amount} as value, ${key} as key, ${isOnProduct} as is_narrowed ${from(...conditions)} ${order} ${unforeseenLimit})`;
    }),
  );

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
  const walk = (candidates: string, ...guards: string[]) => `(select value, key
    from (${candidates} ${order} ${unforeseenLimit}) walked where ${and([...guards, isKept])} ${order} limit ${limit})`;
  const merged = `select distinct on (value, key) * from (${streams.join(' union all ')}) merged`;
  if (!narrowed) return walk(merged);

  const tables = [`narrowed (key) as materialized (${narrowed.keys})`];
  const reasons = [`not exists (select from narrowed offset ${fewProducts})`];
  // Those of other narrowings are never very many.
  if (floor && !narrowsByProduct(filter)) reasons.push(isCrowded);
  const isFew = `(${narrowed.isWhole} and ${or(reasons)})`;
  const walks = [walk(merged, `not ${isFew}`)];
  if (floor) {
    const passed = rows.map(
      ({ amount, key, from }) => `select ${from(...bounds(amount, key), `${amount} < ${floor}`)}`,
    );
    tables.push(
      `below as materialized (select exists (${distinct(passed).join(' union all ')} offset ${fewRowsBelow}) as is_crowded)`,
    );
    const reaching = `select *, ${narrowsByProduct(filter)} as is_narrowed from (${reachingSql(filter, rows, floor)} offset 0) reaching
      where ${and([`value < ${floor}`, ...bounds('value', 'key')])}`;
    walks[direction === 'asc' ? 'unshift' : 'push'](walk(reaching, `not ${isFew}`, isCrowded));
  }
  // The walks follow each other in order, so the second is made only if the first leaves room.
  return `with ${tables.join(', ')}
    (select value, key from (
        select ${price} as value, ${source.key} as key ${matching(`${source.key} = any (array(select key from narrowed))`)} offset 0
      ) priced where ${and([isFew, 'value is not null', ...bounds('value', 'key')])} ${order} limit ${limit})
    union all ${walks.join(' union all ')} limit ${limit}`;
}
