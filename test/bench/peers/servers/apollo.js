import { ApolloServer } from '@apollo/server';
import { ApolloServerPluginCacheControlDisabled } from '@apollo/server/plugin/disabled';
import { startStandaloneServer } from '@apollo/server/standalone';
import { address, contextOf, database } from '../process.js';
import { resolversOver, typeDefs } from '../shop.js';
import { lruStore } from '../stores.js';

const server = new ApolloServer({
  typeDefs,
  resolvers: resolversOver(lruStore(database), database),
  // It would wrap every field.
  plugins: [ApolloServerPluginCacheControlDisabled()],
});
await startStandaloneServer(server, {
  listen: address,
  context: ({ req }) => contextOf(req.headers.authorization),
});
