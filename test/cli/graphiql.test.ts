import { expect, onTestFinished, test } from 'vitest';
import { hasBrowser, openPage } from '../support/browser.ts';
import { temporaryFolders } from '../support/folders.ts';
import { spawnGateway } from '../support/processes.ts';

const newFolder = temporaryFolders();

test.skipIf(!hasBrowser)(
  "every example tab runs in the demo's GraphiQL, with no token typed and no outside request",
  { timeout: 180_000 },
  async () => {
    const gateway = await spawnGateway({}, { cwd: newFolder() });
    onTestFinished(() => gateway.stop());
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
    await run('Explain', '"tier": "postgres"', '"sqlCalls": 1');
    await run('Explain', '"tier": "memory"', '"sqlCalls": 0');
    await run('ChangePrice', '"39.50"', '"userErrors": []');
    await run('Product', '"arabicName"', '"39.50"');
    await run('LivePrices', '"productChanged"', '"39.50"');
    expect(await page.getByRole('tab').count()).toBe(5);

    await page.getByRole('button', { name: 'Show Documentation Explorer' }).click();
    await page.getByRole('link', { name: 'ProductConnection' }).waitFor();
    expect(problems).toEqual([]);
  },
);
