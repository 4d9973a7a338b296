import { createInMemoryCache, useResponseCache } from '@graphql-yoga/plugin-response-cache';
import { database } from '../process.js';
import { lifetimes, memoryEntries } from '../shop.js';
import { lruStore } from '../stores.js';
import { contextOfRequest, serveYoga } from '../yoga.js';

serveYoga(lruStore(database), [
  useResponseCache({
    cache: createInMemoryCache({ max: memoryEntries }),
    ttl: lifetimes.pageMs,
    session: (request) => contextOfRequest(request).tenant,
  }),
]);
