// What `npm run build` does after compiling. It is not shipped: the renderer is a development dependency.
import { chmodSync, cpSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { renderGraphiQL } from '@graphql-yoga/render-graphiql';
import { optionsMarker, pageFile } from '../http/graphiql.ts';

chmodSync(new URL('../../dist/cli/bin.js', import.meta.url), 0o755);
cpSync(
  new URL('../../src/admin/assets', import.meta.url),
  new URL('../../dist/admin/assets', import.meta.url),
  { recursive: true },
);

const renderer = import.meta.resolve('@graphql-yoga/render-graphiql');
const licence = readFileSync(new URL('../LICENSE', renderer), 'utf8');
// The renderer reads these two for the page's head, and writes the whole object into its script as JSON.
const options = { title: 'Shelfgate', favicon: 'data:,', toJSON: () => optionsMarker };

// GraphiQL leaves its tabs a stray drag offset and applies it on focus, so a tab would jump from under a click.
const steadyTabs = '<style>.graphiql-tab { transform: none !important }</style>';
const script = readFileSync(new URL('../../src/http/assets/graphiql-options.js', import.meta.url), 'utf8');
const marker = JSON.stringify(optionsMarker);
const edits = [
  ['<head>', `<head>${steadyTabs}`],
  ['globalAPI: false', 'globalAPI: true'],
  [marker, `graphiqlOptions(${marker})`],
  ['<div id="root"></div>', `<div id="root"></div><script>{${script}}</script>`],
] as const;
const page = edits.reduce((html, [old, edited]) => {
  if (!html.includes(old)) throw new Error(`GraphiQL's page no longer has ${old}.`);
  return html.replace(old, () => edited);
}, renderGraphiQL(options));

// `npx shelfgate` may build again while a server runs, which must never read half a page.
const draft = `${fileURLToPath(pageFile)}.${process.pid}`;
writeFileSync(draft, `${page}<!-- @graphql-yoga/render-graphiql: ${licence} -->\n`);
renameSync(draft, pageFile);
