// The last step of `npm run build`. The renderer is a development dependency, so only its page is shipped.
import { readFileSync, writeFileSync } from 'node:fs';
import { renderGraphiQL } from '@graphql-yoga/render-graphiql';
import { optionsMarker, pageFile } from './graphiql.ts';

const renderer = import.meta.resolve('@graphql-yoga/render-graphiql');
const licence = readFileSync(new URL('../LICENSE', renderer), 'utf8');

// The renderer reads these two for the page's head, and writes the whole object into its script as JSON.
const options = { title: 'Shelfgate', favicon: 'data:,', toJSON: () => optionsMarker };
writeFileSync(pageFile, `${renderGraphiQL(options)}<!-- @graphql-yoga/render-graphiql: ${licence} -->\n`);
