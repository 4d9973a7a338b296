import Fastify from 'fastify';
import mercurius from 'mercurius';
import { contextOf, database } from './process.js';
import { resolversOver, typeDefs } from './shop.js';

/** JIT from a query's first repeat, automatic persisted queries, and no request log. */
export function mercuriusOver(store) {
  return Fastify({ bodyLimit: 4 * 1024 * 1024 }).register(mercurius, {
    schema: typeDefs,
    resolvers: resolversOver(store, database),
    context: ({ headers }) => contextOf(headers.authorization),
    jit: 1,
    persistedQueryProvider: mercurius.persistedQueryDefaults.automatic(),
  });
}
