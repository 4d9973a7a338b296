import type { GraphQLSchema } from 'graphql';
import { createSchema } from 'graphql-yoga';
import { countingLists } from './counting-lists.ts';
import { federationResolvers, federationTypeDefs } from './federation.ts';
import { listingResolvers } from './resolvers/listings.ts';
import { lookupResolvers } from './resolvers/lookups.ts';
import { mutationResolvers } from './resolvers/mutations.ts';
import { priceHistoryResolvers } from './resolvers/price-history.ts';
import { priceResolvers } from './resolvers/prices.ts';
import { productResolvers } from './resolvers/product.ts';
import { saleResolvers } from './resolvers/sales.ts';
import { scalarResolvers } from './resolvers/scalars.ts';
import { subscriptionResolvers } from './resolvers/subscriptions.ts';
import { typeDefs } from './type-defs.ts';

const resolvers = [
  scalarResolvers,
  productResolvers,
  priceResolvers,
  lookupResolvers,
  listingResolvers,
  mutationResolvers,
  saleResolvers,
  priceHistoryResolvers,
  subscriptionResolvers,
  federationResolvers,
];

/** The public schema, with whatever is added here. */
export function extendedSchema(moreTypeDefs: string, moreResolvers = {}): GraphQLSchema {
  return countingLists(
    createSchema({
      typeDefs: typeDefs + federationTypeDefs + moreTypeDefs,
      resolvers: [...resolvers, moreResolvers],
    }),
  );
}

export const publicSchema = extendedSchema('');
