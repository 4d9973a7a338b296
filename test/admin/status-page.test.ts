import { expect, test } from 'vitest';
import { hasBrowser, openPage } from '../support/browser.ts';
import { hasServers } from '../support/servers.ts';
import { createShop, oneLease } from '../support/shop.ts';
import { serveWatched } from './watched.ts';

const key = `"><img src=x onerror=alert(1)></code><b id='mine'>&amp;`;

test.skipIf(!hasServers || !hasBrowser)(
  'the status page follows the gateway without a reload, and shows a key as text',
  async () => {
    const shop = await createShop({ products: [{ key, price_minor: 100 }], withRedis: true });
    const gateway = await serveWatched(shop);
    const { page, problems } = await openPage(gateway.admin);
    let loads = 0;
    page.on('load', () => loads++);
    const part = (name) => page.getByRole('region', { name, exact: true });
    const sees = (name, text) => part(name).getByText(text).waitFor();

    await sees('Verdict', 'The cache is healthy');
    await sees('Poll age', 'Idle');
    await sees('Postgres', 'Not asked');

    for (let read = 0; read < 4; read++) await gateway.priceOf(key);
    await sees('Verdict', '75.0% of 4 reads');
    expect(await part('Hot keys').locator('code').textContent()).toBe(`acme / ${key}`);
    expect(await part('Big keys').locator('code').getAttribute('title')).toBe(
      `tenant:acme:product:v1:${key}`,
    );
    expect(await page.locator('img, #mine').count()).toBe(0);
    await page.locator('.bars.postgres[d^=M]').waitFor();
    await page.locator('.line.tail[d^=M]').waitFor({ state: 'attached' });
    await sees('Poll age', 'last polled');
    await sees('Verdict', 'The cache is healthy');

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
