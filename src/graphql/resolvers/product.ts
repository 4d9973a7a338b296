import { GraphQLError, GraphQLScalarType, Kind } from 'graphql';
import { quoted } from '../../domain/errors.ts';
import { fallbackChain, type Translations, translate } from '../../domain/locale.ts';
import { type Currency, formatMinor, isDecimal } from '../../domain/money.ts';
import { priceAt } from '../../domain/prices.ts';
import type { Money, Resolvers } from '../generated.ts';

const idPrefix = (tenantId: string) => `Product:${tenantId}:`;

/** Enough for the longest tenant id and 200 characters of four bytes, in base64. */
const maxIdCharacters = 1200;

export function productId(tenantId: string, key: string): string {
  return Buffer.from(idPrefix(tenantId) + key).toString('base64url');
}

/** Undefined for an id that this tenant was never given. */
export function keyOfId(tenantId: string, id: string): string | undefined {
  if (id.length > maxIdCharacters) return undefined;
  const key = Buffer.from(id, 'base64url').toString().slice(idPrefix(tenantId).length);
  return productId(tenantId, key) === id ? key : undefined;
}

export function money({ currency, digits }: Currency, minor: string | null): Money | null {
  return minor === null ? null : { amount: formatMinor(minor, digits), currencyCode: currency };
}

/** A JSON number has already been through a float by the time it gets here, so only strings will do. */
function readDecimal(value: unknown): string {
  if (typeof value === 'string' && isDecimal(value)) return value;
  const problem = typeof value === 'string' ? `${quoted(value)} is not one` : 'put it in quotes';
  throw new GraphQLError(`A Decimal is a string of digits such as "12.50": ${problem}.`, {
    extensions: { code: 'BAD_USER_INPUT' },
  });
}

function inLocale(texts: Translations | null, locale: string | null | undefined, fallback: string | null) {
  return locale == null ? fallback : translate(texts, fallbackChain(locale), fallback);
}

export const productResolvers: Resolvers = {
  Decimal: new GraphQLScalarType({
    name: 'Decimal',
    parseValue: readDecimal,
    parseLiteral: (node) => readDecimal(node.kind === Kind.STRING ? node.value : undefined),
  }),
  Node: { __resolveType: () => 'Product' },
  Product: {
    id: ({ key }, _, { session }) => productId(session.tenant.id, key),
    name: ({ name, names }, { locale }, { session }) => session.serve(() => inLocale(names, locale, name)),
    description: ({ description, descriptions }, { locale }, { session }) =>
      session.serve(() => inLocale(descriptions, locale, description)),
    imageUrl: ({ images }) => images[0]?.url ?? null,
    category: ({ categories }) => categories[0] ?? null,
    inStock: ({ variants }) => variants[0]?.inStock ?? null,
    price: ({ variants }, _, { session }) =>
      money(session.tenant, priceAt(variants[0]?.prices ?? [], session.services.known.now).amount),
    views: ({ key }, _, { session }) => session.readOptional('views', session.caches.views, key),
  },
};
