import { createServer } from 'node:http';
import { createSchema, createYoga } from 'graphql-yoga';
import { address, contextOf, database } from './process.js';
import { resolversOver, typeDefs } from './shop.js';

export const contextOfRequest = (request) => contextOf(request.headers.get('authorization'));

export function serveYoga(store, plugins = []) {
  const yoga = createYoga({
    schema: createSchema({ typeDefs, resolvers: resolversOver(store, database) }),
    context: ({ request }) => contextOfRequest(request),
    logging: false,
    graphiql: false,
    landingPage: false,
    plugins,
  });
  createServer(yoga).listen(address);
}
