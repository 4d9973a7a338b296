import { Client, fetchExchange } from '@urql/core';
import { cacheExchange } from '@urql/exchange-graphcache';
import { relayPagination } from '@urql/exchange-graphcache/extras';

const embedded = `Money PriceRange Image Attribute SelectedOption PriceRecord ProductChange
  Facets CategoryCount AttributeFacet ValueCount`.split(/\s+/);

export function urqlClient(url, token) {
  const cache = cacheExchange({
    keys: Object.fromEntries(embedded.map((type) => [type, () => null])),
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
