import { chromium } from 'playwright-core';
import { onTestFinished } from 'vitest';
import { chromiumPath } from './servers/binaries.ts';

/** Tests that need a browser are skipped without it. */
export const hasBrowser = Boolean(chromiumPath);

/**
 * Opens `url` in a headless Chromium that ends with the test. `problems` collects uncaught errors, console
 * errors (a load that the page's policy blocked is one) and requests to another origin, which are never sent.
 */
export async function openPage(url, options = {}) {
  const browser = await chromium.launch({
    executablePath: chromiumPath,
    // Playwright turns background networking off; this also stops whatever else would look a name up.
    args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1200, height: 640 }, ...options });
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  await page.route(
    ({ origin }) => origin !== new URL(url).origin,
    (route) => {
      problems.push(`Requested ${route.request().url()}`);
      return route.abort();
    },
  );
  await page.goto(url);
  return { page, problems };
}
