import { afterAll, beforeAll, expect, test } from 'vitest';
import { adminUrlOf } from '../admin/watched.ts';
import { hasBrowser, sharedBrowser } from '../support/browser.ts';
import { temporaryFolders } from '../support/folders.ts';
import { client, secret, tokenFor } from '../support/gateway.ts';
import { runCommand, spawnGateway } from '../support/processes.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, someProducts } from '../support/shop.ts';

const newFolder = temporaryFolders();
const openPage = sharedBrowser();
const patience = { timeout: 30_000 };
let cwd;
let gateway;

const startDemo = () => spawnGateway({ JWT_SECRET: secret }, { cwd });

beforeAll(async () => {
  cwd = newFolder();
  gateway = hasBrowser ? await startDemo() : undefined;
}, 180_000);
afterAll(() => gateway?.stop());

async function openGraphiql(url) {
  const { page } = await openPage(url, { viewport: { width: 1600, height: 1000 } });
  const pane = (name) => page.getByRole('region', { name, exact: true });
  // The editor draws a space as a no-break space.
  const textOf = async (name) => (await pane(name).innerText()).replaceAll('\u00a0', ' ');
  const shows = (name, text) => expect.poll(() => textOf(name), patience).toContain(text);

  async function paste(name, text) {
    if (name === 'Headers') await page.getByRole('button', { name }).click();
    await pane(name).locator('.view-lines:visible').click();
    await page.keyboard.press('Control+A');
    await page.keyboard.press('Delete');
    await page.evaluate((pasted) => navigator.clipboard.writeText(pasted), text);
    await page.keyboard.press('Control+V');
  }

  /** GraphiQL takes in an operation a moment after it shows it, and then stores it with its tab. */
  const takenIn = (name) =>
    page.waitForFunction((name) => {
      const { tabs, activeTabIndex } = JSON.parse(localStorage['graphiql:tabState'] ?? '{}');
      return tabs?.[activeTabIndex].operationName === name && localStorage['graphiql:query']?.includes(name);
    }, name);

  return {
    page,
    shows,
    takenIn,
    pasteHeaders: (headers) => paste('Headers', headers ? JSON.stringify(headers) : ''),
    async pasteOperation(text) {
      await paste('Operation Editor', text);
      await takenIn(text.split(' ')[1]);
    },
    /** Gives the `authorization` that was sent, once the result shows `expected`. */
    async run(expected) {
      const [request] = await Promise.all([
        page.waitForRequest((request) => request.method() === 'POST' && !/__schema/.test(request.postData())),
        page.getByRole('button', { name: 'Execute query' }).click(),
      ]);
      await shows('Result Window', expected);
      return request.headers().authorization;
    },
    async reload(operationName) {
      await page.reload();
      await shows('Operation Editor', operationName);
    },
  };
}

const rename =
  'mutation Rename { upsertProducts(products: [{ key: "mine", name: "Mine" }]) { products { name } } }';

test.skipIf(!hasBrowser)(
  "every example tab runs in the demo's GraphiQL, with no token typed and no outside request",
  { timeout: 180_000 },
  async () => {
    // The editor draws only the lines in view.
    const { page, problems } = await openPage(gateway.url, { viewport: { width: 1600, height: 1400 } });
    const editor = page.getByRole('region', { name: 'Operation Editor' });
    const result = page.getByRole('region', { name: 'Result Window' });

    let shownTab = 'Product';
    async function run(tab, ...shown) {
      await page.getByRole('button', { name: tab, exact: true }).click();
      await editor.getByText(new RegExp(`(query|mutation|subscription)\\s${tab}`)).waitFor();
      // GraphiQL takes in another tab's operation a moment after it shows it, and then stores it.
      if (tab !== shownTab) {
        await page.waitForFunction((name) => localStorage['graphiql:query']?.includes(` ${name} `), tab);
      }
      shownTab = tab;
      await page.getByRole('button', { name: 'Execute query' }).click();
      const showing = async () => (await result.innerText()).replaceAll('\u00a0', ' ');
      for (const text of shown) await expect.poll(showing, { timeout: 30_000 }).toContain(text);
      expect(await result.innerText()).not.toContain('"errors"');
    }

    await run('Product', 'Siwa Linen Trousers, White', 'بنطال سيوة', '"47.99"');
    await run('Listing', 'Brass', '"hasNextPage": true');
    await run('Details', 'Petra Silk Robe', '"65.99"');
    await run('Category', '"totalCount"', '"Brand"');
    await run('Sale', '"silk-week"', '"userErrors": []');
    await run('Explain', '"tier": "postgres"', '"sqlCalls": 1');
    await run('Explain', '"tier": "memory"', '"sqlCalls": 0');
    await run('ChangePrice', '"39.50"', '"userErrors": []');
    await run('Product', '"arabicName"', '"39.50"');
    await run('LivePrices', '"productChanged"', '"39.50"');
    expect(await page.getByRole('tab').count()).toBe(8);

    await page.getByRole('button', { name: 'Show Documentation Explorer' }).click();
    await page.getByRole('link', { name: 'ProductConnection' }).waitFor();
    expect(problems).toEqual([]);
  },
);

test.skipIf(!hasBrowser)('what the Headers pane shows is what is sent', async () => {
  const { page, pasteHeaders, pasteOperation, run } = await openGraphiql(gateway.url);
  await pasteOperation(rename);
  await pasteHeaders(undefined);
  expect(await run('UNAUTHENTICATED')).toBeUndefined();
  await page.getByText('paste a token under Headers').waitFor();

  const bearer = `Bearer ${await tokenFor('demo')}`;
  await pasteHeaders({ Authorization: bearer });
  expect(await run('"Mine"')).toBe(bearer);
});

test.skipIf(!hasBrowser)(
  "another tenant's token outlives a reload, and stays out of localStorage",
  async () => {
    const added = await runCommand(['tenant', 'add', 'other', '--currency', 'EUR'], { cwd });
    expect(added).toMatchObject({ code: 0 });
    const token = await tokenFor('other');
    const { page, pasteHeaders, pasteOperation, run, reload } = await openGraphiql(gateway.url);
    await page.getByText('tenant demo').waitFor();
    await pasteHeaders({ authorization: `Bearer ${token}` });
    await pasteOperation(rename.replace('"mine"', '"theirs"'));
    await run('"Mine"');

    await reload('Rename');
    await page.getByText('tenant other').waitFor();
    expect(await run('"Mine"')).toBe(`Bearer ${token}`);
    const asDemo = client(gateway.url, await tokenFor('demo'));
    expect((await asDemo('{ product(key: "theirs") { name } }')).data).toEqual({ product: null });
    const stored = await page.evaluate(() => ({ ...localStorage }));
    expect(stored['graphiql:tabState']).toContain('Rename');
    expect(JSON.stringify(stored)).not.toContain('Bearer');
  },
);

test.skipIf(!hasBrowser)('a reload brings back the tab, untouched or with 400 rows', async () => {
  const { page, shows, pasteOperation, run, reload } = await openGraphiql(gateway.url);
  await shows('Operation Editor', 'query Product');
  const tabs = await page.getByRole('tab').count();
  await run('"product"');
  await page.waitForFunction(() => localStorage['graphiql:tabState']);
  await reload('query Product');
  expect(await page.getByRole('tab').count()).toBe(tabs);

  const rows = someProducts(400).map(({ key, name }) => `{ key: "${key}", name: "${name} of many" }\n`);
  await pasteOperation(`mutation Many { upsertProducts(products: [${rows}]) { __typename } }`);
  await reload('mutation Many');
  expect([page.url(), await page.getByRole('tab').count()]).toEqual([gateway.url, tabs]);
});

test.skipIf(!hasBrowser || !hasServers)('outside the demo, one paste serves Docs and every tab', async () => {
  const shop = await createShop();
  const { page, shows, takenIn, pasteHeaders, run } = await openGraphiql(shop.url);
  await shows('Result Window', 'UNAUTHENTICATED');
  const bearer = `Bearer ${await tokenFor('acme')}`;
  await pasteHeaders({ authorization: bearer });

  await page.getByRole('button', { name: 'Show Documentation Explorer' }).click();
  await page.getByRole('link', { name: 'ProductConnection' }).waitFor();
  await page.getByText('UNAUTHENTICATED').waitFor({ state: 'detached' });
  await page.getByRole('button', { name: 'Listing', exact: true }).click();
  await takenIn('Listing');
  expect(await run('"totalCount": 0')).toBe(bearer);
});

test.skipIf(!hasBrowser)("the demo's status page comes back after a restart", async () => {
  const { page } = await openPage(await adminUrlOf(gateway));
  const alert = page.getByRole('alert').getByText('The gateway does not answer');
  await gateway.stop();
  await alert.waitFor();
  gateway = await startDemo();
  await alert.waitFor({ state: 'hidden' });
  expect(await page.title()).toBe('Shelfgate: idle');
});
