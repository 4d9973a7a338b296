import type { Values } from './model.ts';
import type { Currency } from './money.ts';

export const defaultList = 'default';

export interface PriceList extends Currency {
  readonly id: string;
  /** The list whose prices apply too. */
  readonly over: string | null;
  readonly isPrivate: boolean;
}

/** One price row of a variant. It applies from `startsAt` up to but not including `endsAt`. */
export type Price = Pick<Values<'price'>, 'amount'> & Partial<Values<'price'>>;

/** Each of one product's variants, by key, with its rows. */
export type ByVariant<Row> = readonly (readonly [variantKey: string, rows: readonly Row[]])[];

/** One product's prices in a list and in those beneath it. */
export type ListPrices = ByVariant<Price>;

/** Each of a product's thousands of variants may ask for its own rows. */
const indexes = new WeakMap<object, Map<string, readonly unknown[]>>();

export function rowsOf<Row>(variants: ByVariant<Row> | null, variantKey: string): readonly Row[] {
  if (!variants) return [];
  const index = indexes.get(variants) ?? new Map(variants);
  indexes.set(variants, index);
  return (index.get(variantKey) ?? []) as readonly Row[];
}

/** The ids of a list and of those that it lies over, topmost first. */
export function listChain(lists: ReadonlyMap<string, PriceList>, id: string): string[] {
  const chain: string[] = [];
  for (let next: string | null | undefined = id; next != null && !chain.includes(next); ) {
    chain.push(next);
    next = lists.get(next)?.over;
  }
  return chain;
}

/** Amounts have no sign and no leading zero, so the longer one is the larger. */
export function isBelow(amount: string, other: string): boolean {
  return amount.length === other.length ? amount < other : amount.length < other.length;
}

export interface PriceInForce {
  /** Null when unpriced. */
  readonly amount: string | null;
  /** Null unless it is above `amount`. */
  readonly compareAt: string | null;
  /** The end of the sale that gives `amount`, if one does and it has an end. */
  readonly saleEndsAt: number | null;
  /** When any of this may next change. */
  readonly until: number;
}

const lower = (best: Price | undefined, price: Price) =>
  !best || isBelow(price.amount, best.amount) ? price : best;

/** The lowest row that applies wins. `variantPriceSql` says the same to Postgres. */
export function priceAt(prices: readonly Price[], now: number): PriceInForce {
  let regular: Price | undefined;
  let override: Price | undefined;
  let sale: Price | undefined;
  let until = Infinity;
  for (const price of prices) {
    const startsAt = price.startsAt ?? -Infinity;
    const endsAt = price.endsAt ?? Infinity;
    if (endsAt <= now) continue;
    until = Math.min(until, startsAt > now ? startsAt : endsAt);
    if (startsAt > now) continue;
    if (price.isSale) {
      const outlasts = price.amount === sale?.amount && endsAt > (sale.endsAt ?? Infinity);
      sale = outlasts ? price : lower(sale, price);
    } else if (price.overrides) override = lower(override, price);
    else regular = lower(regular, price);
  }

  const base = override ?? regular;
  if (sale && (!base || isBelow(sale.amount, base.amount))) {
    return { amount: sale.amount, compareAt: base?.amount ?? null, saleEndsAt: sale.endsAt ?? null, until };
  }
  const compareAt = base?.compareAt && isBelow(base.amount, base.compareAt) ? base.compareAt : null;
  return { amount: base?.amount ?? null, compareAt, saleEndsAt: null, until };
}

/** Without the rows that have ended by then, as a fill at that time would select them. */
export function unendedAt(prices: readonly Price[], now: number): Price[] {
  return prices.filter(({ endsAt }) => (endsAt ?? Infinity) > now);
}
