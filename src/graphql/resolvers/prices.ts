import { type Currency, formatMinor } from '../../domain/money.ts';
import {
  defaultList,
  isBelow,
  type Price,
  type PriceInForce,
  type PriceList,
  priceAt,
  rowsOf,
} from '../../domain/prices.ts';
import type { Product, ProductVariant, Variant } from '../../domain/product.ts';
import { priceListOf } from '../access.ts';
import { after, type Eventually } from '../eventually.ts';
import type { Money, Resolvers } from '../generated.ts';
import type { Context, Session } from '../session.ts';

export function money({ currency, digits }: Currency, minor: string | null): Money | null {
  return minor === null ? null : { amount: formatMinor(minor, digits), currencyCode: currency };
}

/** Gives the present and future rows of the product's variants, in a list and in those beneath it. */
function rowsIn(
  session: Session,
  product: Product,
  { id }: PriceList,
): Eventually<(variant: Variant) => readonly Price[]> {
  if (id === defaultList) return ({ prices }) => prices;
  const read =
    product.writtenPrices?.get(id) ?? session.read(session.caches.prices, { list: id, key: product.key });
  return after(read, (prices) => (variant) => rowsOf(prices, variant.key));
}

/** Whatever is made from it holds only until that price may next change. */
export function inForce({ services, reads }: Session, rows: readonly Price[]): PriceInForce {
  const price = priceAt(rows, services.known.now);
  reads.endAt(price.until);
  return price;
}

export function priceRowsOf(
  session: Session,
  { product, variant }: ProductVariant,
  list: PriceList,
): Eventually<readonly Price[]> {
  return after(rowsIn(session, product, list), (rowsFor) => rowsFor(variant));
}

export function priceInForce(
  session: Session,
  of: ProductVariant,
  list: PriceList,
): Eventually<PriceInForce> {
  return after(priceRowsOf(session, of, list), (rows) => inForce(session, rows));
}

/** Of variants at the same price, the first stands for all. Null if none is priced. */
function priceEnds(session: Session, product: Product, list: PriceList) {
  return after(rowsIn(session, product, list), (rowsFor) => {
    let ends: { lowest: string; highest: string; compareAt: string | null } | null = null;
    for (const variant of product.variants) {
      const { amount, compareAt } = inForce(session, rowsFor(variant));
      if (amount === null) continue;
      ends ??= { lowest: amount, highest: amount, compareAt };
      if (isBelow(amount, ends.lowest)) Object.assign(ends, { lowest: amount, compareAt });
      if (isBelow(ends.highest, amount)) ends.highest = amount;
    }
    return ends;
  });
}

/** A field that takes a price list, reads something of its parent there, and shows that. */
function inList<Parent, Found, Shown>(
  read: (session: Session, parent: Parent, list: PriceList) => Eventually<Found>,
  show: (found: Found, list: PriceList) => Shown,
) {
  return (parent: Parent, args: { readonly list?: string | null }, { session }: Context) =>
    session.serve(() => {
      const list = priceListOf(session, args.list);
      return after(read(session, parent, list), (found) => show(found, list));
    });
}

export const priceResolvers: Resolvers = {
  Product: {
    price: inList(priceEnds, (ends, list) => ends && money(list, ends.lowest)),
    compareAtPrice: inList(priceEnds, (ends, list) => ends && money(list, ends.compareAt)),
    priceRange: inList(priceEnds, (ends, list) => {
      const [lowest, highest] = ends ? [money(list, ends.lowest), money(list, ends.highest)] : [];
      return lowest && highest ? { lowest, highest } : null;
    }),
  },
  Variant: {
    price: inList(priceInForce, ({ amount }, list) => money(list, amount)),
    compareAtPrice: inList(priceInForce, ({ compareAt }, list) => money(list, compareAt)),
    saleEndsAt: inList(priceInForce, ({ saleEndsAt }) => saleEndsAt),
  },
};
