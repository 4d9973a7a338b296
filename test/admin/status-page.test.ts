import { expect, onTestFinished, test } from 'vitest';
import { hasBrowser, sharedBrowser } from '../support/browser.ts';
import { hasServers, startProxy } from '../support/servers.ts';
import { createShop, oneLease, someProducts } from '../support/shop.ts';
import { serveWatched } from './watched.ts';

const openPage = sharedBrowser();

const key = `"><img src=x onerror=alert(1)></code><b id='mine'>&amp;`;

async function openStatus(gateway) {
  const { page, problems } = await openPage(gateway.admin);
  const part = (name) => page.getByRole('region', { name, exact: true });
  return { page, problems, part, sees: (name, text) => part(name).getByText(text).waitFor() };
}

test.skipIf(!hasServers || !hasBrowser)(
  'the status page follows the gateway without a reload, and shows a key as text',
  async () => {
    const shop = await createShop({ products: [{ key, price_minor: 100 }], withRedis: true });
    const gateway = await serveWatched(shop);
    const { page, problems, part, sees } = await openStatus(gateway);
    let loads = 0;
    page.on('load', () => loads++);

    await sees('Verdict', 'The cache is idle');
    await sees('Poll age', 'Idle');
    await sees('Postgres', 'Not asked');

    for (let read = 0; read < 4; read++) await gateway.priceOf(key);
    await sees('Verdict', '75.0% of 4 reads');
    expect(await part('Hot keys').locator('code').textContent()).toBe(`acme / ${key}`);
    expect(await part('Big keys').locator('code').getAttribute('title')).toBe(
      `tenant:acme:product:v2:${key}`,
    );
    expect(await page.locator('img, #mine').count()).toBe(0);
    await page.locator('.bars.postgres[d^=M]').waitFor();
    await page.locator('.line.tail[d^=M]').waitFor({ state: 'attached' });

    await shop.redis.kill();
    await sees('Verdict', `Redis is out of reach at 127.0.0.1:${shop.redis.port}`);
    await sees('Redis', 'breaker open');
    expect(await page.title()).toBe('Shelfgate: degraded');
    await shop.redis.restart();
    await sees('Redis', 'breaker closed');

    await shop.sql('alter table shelfgate.products disable trigger shelfgate_update');
    await oneLease();
    await gateway.priceOf(key);
    await sees('Verdict', 'Changes are not logged for acme');
    await shop.sql('alter table shelfgate.products enable always trigger shelfgate_update');
    await part('Verdict').getByText('not logged').waitFor({ state: 'detached' });
    expect({ problems, loads }).toEqual({ problems: [], loads: 0 });

    await gateway.stop();
    await page.getByRole('alert').getByText('The gateway does not answer').waitFor();
  },
);

test.skipIf(!hasServers || !hasBrowser)('Hot keys names the hottest first, and fades', async () => {
  const gateway = await serveWatched(await createShop({ products: someProducts(4) }));
  const { part } = await openStatus(gateway);
  await gateway.priceOf('p1');
  for (let read = 0; read < 100; read++) await gateway.priceOf(read < 40 ? 'p2' : `p${3 + (read % 2)}`);
  const column = (number) => part('Hot keys').locator(`td:nth-child(${number})`).allTextContents();
  const names = async () => (await column(1)).join().replaceAll('acme / ', '');
  await expect.poll(names, { timeout: 10_000 }).toMatch(/^p2,(p3,p4|p4,p3),p1$/);

  const hottest = async () => Number((await column(2))[0].slice(2));
  await expect.poll(hottest, { timeout: 10_000 }).toBeLessThan(await hottest());
});

test.skipIf(!hasServers || !hasBrowser)(
  'without Postgres the page claims only what is known, and all of it agrees while text is selected',
  async () => {
    const shop = await createShop({ products: someProducts(1) });
    const proxy = await startProxy(Number(new URL(shop.database.url).port));
    onTestFinished(() => proxy.stop());
    const gateway = await serveWatched(shop, { DATABASE_URL: proxy.through(shop.database.url) });
    const { page, part, sees } = await openStatus(gateway);
    await gateway.priceOf('p1');
    await sees('Verdict', 'The cache is healthy');
    await part('Hot keys').locator('code').selectText();

    await proxy.stop();
    await sees('Verdict', 'whether it is up now is not known');
    await sees('Postgres', 'Not asked');
    expect(await page.locator('.healthy').count()).toBe(0);

    for (let read = 0; read < 7; read++) await gateway.priceOf('p1');
    await sees('Refused, last minute', '7 unavailable');
    await sees('Verdict', 'The cache is failing');
    await sees('Postgres', /^Failing$/);
    await sees('Poll age', 'Failing');
    await part('Lanes')
      .getByRole('row', { name: /^refused .* 7 / })
      .waitFor();
    expect(await page.evaluate(() => String(getSelection()))).toBe('acme / p1');
  },
);
