import { Client, fetchExchange } from '@urql/core';
import { cacheExchange } from '@urql/exchange-graphcache';
import { relayPagination } from '@urql/exchange-graphcache/extras';

const embedded = () => null;

export function urqlClient(url, token) {
  const cache = cacheExchange({
    keys: { Money: embedded, Facets: embedded, CategoryCount: embedded, ProductChange: embedded },
    resolvers: { Query: { products: relayPagination() } },
  });
  return new Client({
    url,
    fetchOptions: { headers: { authorization: `Bearer ${token}` } },
    preferGetMethod: 'within-url-limit',
    fetchSubscriptions: true,
    exchanges: [cache, fetchExchange],
  });
}
