import { fallbackChain, type Translations, translate } from '../../domain/locale.ts';
import { fieldsOf } from '../../domain/model.ts';
import { groupByName, type Product, type ProductVariant, type Variant } from '../../domain/product.ts';
import type { Resolvers } from '../generated.ts';
import { nodeId } from '../node-ids.ts';

export const typeOfNode = (node: Product | ProductVariant) => ('variant' in node ? 'Variant' : 'Product');

function inLocale(texts: Translations | null, locale: string | null | undefined, fallback: string | null) {
  return locale == null ? fallback : translate(texts, fallbackChain(locale), fallback);
}

/** A variant's parent is a pair, so each of the model's fields needs a resolver, which a product's do not. */
const variantValues = Object.fromEntries(
  fieldsOf('variant')
    .filter(([, { isAuxiliary }]) => !isAuxiliary)
    .map(([name]) => [name, ({ variant }: ProductVariant) => variant[name as keyof Variant]]),
);

export const productResolvers: Resolvers = {
  Node: { __resolveType: typeOfNode },
  Product: {
    id: ({ key }, _, { session }) => nodeId('Product', session.tenant.id, key),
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
    ...variantValues,
    id: ({ variant }, _, { session }) => nodeId('Variant', session.tenant.id, variant.key),
    selectedOptions: ({ variant }) => variant.options,
  },
};
