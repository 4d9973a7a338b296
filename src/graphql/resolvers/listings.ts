import type { FieldNode } from 'graphql';
import { Listing } from '../../catalog/listing.ts';
import { Connection } from '../connection.ts';
import { after } from '../eventually.ts';
import type { Resolvers } from '../generated.ts';
import type { Session } from '../session.ts';
import { money } from './prices.ts';

/** Facets that show no price stay warm when prices change. */
function showsPrices({ operation }: Session, nodes: readonly FieldNode[]): boolean {
  return nodes
    .flatMap((node) => operation?.ruler.fieldsOf(node.selectionSet) ?? [])
    .some(({ name }) => name.value === 'lowest' || name.value === 'highest');
}

export const listingResolvers: Resolvers = {
  Query: {
    products: (_, input, { session }) => new Connection(session, new Listing(session.tenant, input)),
  },
  ProductConnection: {
    nodes: (connection) => connection.items((product) => product),
    edges: (connection) =>
      connection.items((node, position) => ({ node, cursor: connection.listing.cursorOf(position) })),
    pageInfo: (connection) =>
      after(connection.page(), ({ rows, hasMore }) => {
        const { listing } = connection;
        const { fromEnd, after: start, before: end } = listing.request;
        const [first, last] = [rows[0], rows.at(-1)];
        return {
          hasNextPage: fromEnd ? end !== null : hasMore,
          hasPreviousPage: fromEnd ? hasMore : start !== null,
          startCursor: first && listing.cursorOf(first),
          endCursor: last && listing.cursorOf(last),
        };
      }),
    totalCount: ({ listing }, _, { session }) =>
      session.readOptional('totalCount', session.caches.count, listing.request.selection),
    facets: ({ listing }, _, { session }, { fieldNodes }) => {
      const request = {
        selection: listing.request.selection,
        withPrices: showsPrices(session, fieldNodes),
        withCategories: true,
        withAttributes: false,
        multiSelect: false,
      };
      return after(
        session.readOptional('facets', session.caches.facets, request),
        (facets) =>
          facets && {
            categories: facets.categories,
            attributes: facets.attributes,
            lowest: money(session.tenant, facets.lowestMinor),
            highest: money(session.tenant, facets.highestMinor),
          },
      );
    },
  },
};
