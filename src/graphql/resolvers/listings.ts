import { Listing } from '../../catalog/listing.ts';
import { priceListOf, requireWrite } from '../access.ts';
import { Connection } from '../connection.ts';
import { after } from '../eventually.ts';
import type { Resolvers } from '../generated.ts';
import { money } from './prices.ts';

export const listingResolvers: Resolvers = {
  Query: {
    products: (_, input, { session }) => {
      if (input.filter?.status === 'DRAFT') requireWrite(session.grant);
      const listing = new Listing(session.tenant, priceListOf(session, input.list), input);
      const { search } = listing;
      if (!search) return new Connection(session, listing);
      return after(
        session.read(session.caches.search, search),
        (match) => new Connection(session, listing.interpretAs(match)),
      );
    },
  },
  ProductConnection: {
    widenedTo: ({ listing }) => listing.request.selection.match?.widenedTo ?? null,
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
    facets: ({ listing }, { multiSelect }, { session }, { fieldNodes }) => {
      // A facet that is not shown costs nothing, and a change to it leaves the others warm.
      const shown = fieldNodes
        .flatMap(({ selectionSet }) => session.operation?.sizes.fieldsOf(selectionSet) ?? [])
        .map(({ name }) => name.value);
      const request = {
        selection: listing.request.selection,
        withCategories: shown.includes('categories'),
        withPrices: shown.includes('lowest') || shown.includes('highest'),
        withAttributes: shown.includes('attributes'),
        multiSelect: multiSelect === true,
      };
      return after(
        session.readOptional('facets', session.caches.facets, request),
        (facets) => facets && { facets, list: listing.list },
      );
    },
  },
  Facets: {
    categories: ({ facets }) => facets.categories,
    attributes: ({ facets }) => facets.attributes,
    lowest: ({ facets, list }) => money(list, facets.lowestMinor),
    highest: ({ facets, list }) => money(list, facets.highestMinor),
  },
};
