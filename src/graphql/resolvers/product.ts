import { fallbackChain, type Translations, translate } from '../../domain/locale.ts';
import { groupByName } from '../../domain/product.ts';
import type { Resolvers } from '../generated.ts';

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

function inLocale(texts: Translations | null, locale: string | null | undefined, fallback: string | null) {
  return locale == null ? fallback : translate(texts, fallbackChain(locale), fallback);
}

export const productResolvers: Resolvers = {
  Node: { __resolveType: () => 'Product' },
  Product: {
    id: ({ key }, _, { session }) => productId(session.tenant.id, key),
    name: ({ name, names }, { locale }, { session }) => session.serve(() => inLocale(names, locale, name)),
    description: ({ description, descriptions }, { locale }, { session }) =>
      session.serve(() => inLocale(descriptions, locale, description)),
    imageUrl: ({ images }) => images[0]?.url ?? null,
    category: ({ categories }) => categories[0] ?? null,
    options: ({ variants }) => groupByName(variants.flatMap(({ options }) => options)),
    variants: (product) => product.variants.map((variant) => ({ product, variant })),
    inStock: ({ variants }) =>
      variants.some(({ inStock }) => inStock) ||
      (variants.some(({ inStock }) => inStock === false) ? false : null),
    views: ({ key }, _, { session }) => session.readOptional('views', session.caches.views, key),
  },
  Variant: {
    key: ({ variant }) => variant.key,
    sku: ({ variant }) => variant.sku,
    selectedOptions: ({ variant }) => variant.options,
    inStock: ({ variant }) => variant.inStock,
    imageUrl: ({ variant }) => variant.imageUrl,
  },
};
