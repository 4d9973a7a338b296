import { quoted, Refusal } from '../../domain/errors.ts';
import { type Currency, formatMinor } from '../../domain/money.ts';
import {
  defaultList,
  listChain,
  type Price,
  type PriceInForce,
  type PriceList,
  priceAt,
} from '../../domain/prices.ts';
import type { ProductVariant } from '../../domain/product.ts';
import { after, type Eventually } from '../eventually.ts';
import type { Money, Resolvers } from '../generated.ts';
import type { Session } from '../session.ts';

export function money({ currency, digits }: Currency, minor: string | null): Money | null {
  return minor === null ? null : { amount: formatMinor(minor, digits), currencyCode: currency };
}

/** Refuses a list that does not exist, or that shows prices which the token may not see. */
export function priceListOf({ tenant, grant }: Session, id: string | null | undefined): PriceList {
  const list = tenant.lists.get(id ?? defaultList);
  if (!list) throw new Refusal('BAD_USER_INPUT', `There is no price list ${quoted(id ?? '')}.`);
  const isClosed = (it: string) => tenant.lists.get(it)?.isPrivate && !grant.lists.includes(it);
  if (!grant.canWrite && listChain(tenant.lists, list.id).some(isClosed)) {
    throw new Refusal('FORBIDDEN', `This token may not read the price list ${quoted(list.id)}.`);
  }
  return list;
}

/** A variant's present and future rows in a list and in those beneath it. */
export function priceRowsOf(
  session: Session,
  { product, variant }: ProductVariant,
  list: PriceList,
): Eventually<readonly Price[]> {
  if (list.id === defaultList) return variant.prices;
  const prices =
    product.writtenPrices?.get(list.id) ??
    session.read(session.caches.prices, { list: list.id, key: product.key });
  return after(prices, (found) => found?.find(([key]) => key === variant.key)?.[1] ?? []);
}

/** The answer holds only until that price may next change. */
export function priceInForce(
  session: Session,
  of: ProductVariant,
  list: PriceList,
): Eventually<PriceInForce> {
  return after(priceRowsOf(session, of, list), (rows) => {
    const price = priceAt(rows, session.services.known.now);
    session.reading.endAt(price.until);
    return price;
  });
}

export const priceResolvers: Resolvers = {
  Product: {
    price: (product, args, { session }) => {
      const list = priceListOf(session, args.list);
      const [variant] = product.variants;
      return variant
        ? after(priceInForce(session, { product, variant }, list), ({ amount }) => money(list, amount))
        : null;
    },
  },
};
