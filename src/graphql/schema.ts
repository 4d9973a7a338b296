import { readFileSync } from 'node:fs';
import type { GraphQLSchema } from 'graphql';
import { createSchema } from 'graphql-yoga';
import { countingLists } from './counting-lists.ts';
import { listingResolvers } from './resolvers/listings.ts';
import { lookupResolvers } from './resolvers/lookups.ts';
import { mutationResolvers } from './resolvers/mutations.ts';
import { priceResolvers } from './resolvers/prices.ts';
import { productResolvers } from './resolvers/product.ts';
import { scalarResolvers } from './resolvers/scalars.ts';
import { subscriptionResolvers } from './resolvers/subscriptions.ts';

const typeDefs = readFileSync(new URL('../../schema/schema.graphql', import.meta.url), 'utf8');
const resolvers = [
  scalarResolvers,
  productResolvers,
  priceResolvers,
  lookupResolvers,
  listingResolvers,
  mutationResolvers,
  subscriptionResolvers,
];

/** The public schema, with whatever is added here. */
export function extendedSchema(moreTypeDefs: string, moreResolvers = {}): GraphQLSchema {
  return countingLists(
    createSchema({ typeDefs: typeDefs + moreTypeDefs, resolvers: [...resolvers, moreResolvers] }),
  );
}

export const publicSchema = extendedSchema('');
