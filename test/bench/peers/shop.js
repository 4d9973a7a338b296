/** The part of Shelfgate's schema that the workloads use. Every peer serves it, over a store of its own. */
export const typeDefs = `
  scalar Decimal
  type Money { amount: Decimal!  currencyCode: String! }
  type Product {
    id: ID!  key: String!  slug: String  name(locale: String): String  description: String
    imageUrl: String  category: String  inStock: Boolean  price: Money  compareAtPrice: Money
    options: [Attribute!]!  variants: [Variant!]!
  }
  type Attribute { name: String!  values: [String!]! }
  type SelectedOption { name: String!  value: String! }
  type Variant {
    id: ID!  key: String!  sku: String  product: Product!  selectedOptions: [SelectedOption!]!  inStock: Boolean
    price(list: String): Money  compareAtPrice: Money  saleEndsAt: String
  }
  type CategoryCount { category: String!  count: Int! }
  type ValueCount { value: String!  count: Int! }
  type AttributeFacet { name: String!  values: [ValueCount!]! }
  type Facets { categories: [CategoryCount!]!  attributes: [AttributeFacet!]!  lowest: Money  highest: Money }
  input AttributeInput { name: String!  values: [String!]! }
  input ProductFilter { categories: [String!]  attributes: [AttributeInput!] }
  enum ProductSort { NAME NEWEST }
  type PageInfo { hasNextPage: Boolean!  endCursor: String }
  type ProductConnection { nodes: [Product!]!  pageInfo: PageInfo!  totalCount: Int  facets: Facets }
  type Query {
    product(key: String): Product
    productsByKey(keys: [String!]!): [Product]!
    variant(key: String): Variant
    variantsByKey(keys: [String!]!): [Variant]!
    products(search: String, filter: ProductFilter, sort: ProductSort, first: Int): ProductConnection
  }
  input PriceInput { key: String!  amount: Decimal! }
  input SetPricesInput { prices: [PriceInput!]! }
  type UserError { message: String! }
  type ProductsPayload { products: [Product!]!  userErrors: [UserError!]! }
  type Mutation { setPrices(input: SetPricesInput!): ProductsPayload }`;

export const lifetimes = { productMs: 300_000, pageMs: 120_000 };

/** Room for every hot product and page several times over, or else what Shelfgate is given, at 800 bytes each. */
export const memoryEntries = 1250 * (process.env.CACHE_MEMORY_MB ?? 40);

export const productKey = (tenant, key) => `${tenant}:product:${key}`;
export const variantKey = (tenant, key) => `${tenant}:variant:${key}`;
export const pageKey = (tenant, { search, filter, sort, first }) =>
  `${tenant}:page:${JSON.stringify([search, filter, sort, first])}`;

/** The request's context is `{ tenant, canWrite }`. A store may answer synchronously. */
export function resolversOver(store, database) {
  return {
    Query: {
      product: (_, { key }, context) => store.product(context, key),
      productsByKey: (_, { keys }, context) => store.products(context, keys),
      variant: (_, { key }, context) => store.variant(context, key),
      variantsByKey: (_, { keys }, context) => store.variants(context, keys),
      products: (_, listing, context) => store.page(context, listing),
    },
    ProductConnection: { nodes: ({ keys, nodes }, _, context) => nodes ?? store.products(context, keys) },
    Product: { name: ({ name, names }, { locale }) => (locale && names[locale]) || name },
    Variant: { price: ({ price, lists }, { list }) => (list ? lists[list] : price) },
    Mutation: {
      async setPrices(_, { input }, context) {
        if (!context.canWrite) throw new Error('The token may not write.');
        const products = await database.setPrices(context.tenant, input.prices);
        if (!products) return { products: [], userErrors: [{ message: 'A key has no product.' }] };
        await store.invalidate(
          context,
          products.map(({ key }) => key),
        );
        return { products, userErrors: [] };
      },
    },
  };
}
