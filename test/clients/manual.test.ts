import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import relayCompiler from 'relay-compiler';
import { expect, test } from 'vitest';
import { temporaryFolders } from '../support/folders.ts';
import { tokenFor } from '../support/gateway.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const newFolder = temporaryFolders();
const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const blocks = [...read('../../docs/clients.md').matchAll(/^```\w+\n(.*?)^```$/gms)].map(([, code]) => code);
const blockWith = (text) => blocks.find((code) => code.includes(text));

test.each(['apollo.ts', 'urql.ts'])('the manual shows %s as it is tested', (file) => {
  expect(blocks).toContain(read(file));
});

test.skipIf(!hasServers)("Relay compiles the manual's paginated fragment, and its query pages", async () => {
  const cwd = newFolder();
  for (const folder of ['src', 'node_modules/shelfgate']) mkdirSync(join(cwd, folder), { recursive: true });
  symlinkSync(
    fileURLToPath(new URL('../../schema', import.meta.url)),
    join(cwd, 'node_modules/shelfgate/schema'),
  );
  writeFileSync(join(cwd, 'relay.config.json'), blockWith('"language"'));
  writeFileSync(join(cwd, 'src/Shelf.js'), blockWith('@connection'));
  writeFileSync(join(cwd, 'src/network.js'), blockWith('fetchFrom'));
  await promisify(execFile)(relayCompiler, ['--noWatchman'], { cwd });

  const { default: compiled } = await import(join(cwd, 'src/__generated__/ShelfPageQuery.graphql.js'));
  const { url } = await createShop({ products: someProducts(3) });
  const { fetchFrom } = await import(join(cwd, 'src/network.js'));
  const ask = fetchFrom(url, await tokenFor('acme'));
  const page = async (after) => (await ask(compiled.params, { first: 2, after })).data.products;
  const { edges, pageInfo } = await page((await page(null)).pageInfo.endCursor);
  expect(edges).toMatchObject([{ node: { name: 'Product 3', price: { amount: '3.00' } } }]);
  expect(pageInfo.hasNextPage).toBe(false);
});
