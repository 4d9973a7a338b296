import { ApolloClient, ApolloLink, HttpLink, InMemoryCache } from '@apollo/client';
import { PersistedQueryLink } from '@apollo/client/link/persisted-queries';
import { relayStylePagination } from '@apollo/client/utilities';
import { print } from 'graphql';
import { createClient } from 'graphql-sse';
import { Observable } from 'rxjs';

async function sha256(text) {
  const digest = await crypto.subtle.digest('SHA-256', new TextEncoder().encode(text));
  return Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, '0')).join('');
}

export function apolloClient(url, token) {
  const headers = { authorization: `Bearer ${token}` };
  const events = createClient({ url, headers });
  const live = new ApolloLink(
    ({ query, variables }) =>
      new Observable((sink) => events.subscribe({ query: print(query), variables }, sink)),
  );
  const http = new PersistedQueryLink({ sha256, useGETForHashedQueries: true }).concat(
    new HttpLink({ uri: url, headers }),
  );
  const products = relayStylePagination(['search', 'filter', 'sort', 'locale', 'list']);
  return new ApolloClient({
    link: ApolloLink.split(({ operationType }) => operationType === 'subscription', live, http),
    cache: new InMemoryCache({ typePolicies: { Query: { fields: { products } } } }),
  });
}
