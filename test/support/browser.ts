import { chromium, firefox } from 'playwright-core';
import { afterAll, onTestFinished } from 'vitest';
import { chromiumPath, firefoxPath } from './servers/binaries.ts';

const isFirefox = process.env.TEST_BROWSER === 'firefox';

/** Tests that need a browser are skipped without it. */
export const hasBrowser = Boolean(isFirefox ? firefoxPath : chromiumPath);

/** Playwright turns background networking off; these options also stop whatever else would look a name up. */
function launch() {
  return isFirefox
    ? firefox.launch({
        // This channel speaks WebDriver BiDi, and so drives a Firefox that Playwright has not patched.
        // From 1.65 on, Playwright needs a BiDi command for media features that Firefox ESR 153 lacks.
        channel: 'moz-firefox',
        executablePath: firefoxPath,
        firefoxUserPrefs: { 'network.dns.disabled': true },
      })
    : chromium.launch({
        executablePath: chromiumPath,
        args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
      });
}

/**
 * Call it at the top of a test file, whose tests then share one headless browser: Chromium, or Firefox under
 * TEST_BROWSER=firefox. It gives an opener of pages, each with storage of its own and ending with its test.
 * `problems` collects uncaught errors, console errors (a load that the page's policy blocked is one) and
 * requests to another origin, which are never sent.
 */
export function sharedBrowser() {
  let launching: ReturnType<typeof launch> | undefined;
  afterAll(async () => (await launching)?.close());

  return async function openPage(url, options = {}) {
    launching ??= launch();
    const page = await (await launching).newPage({ viewport: { width: 1200, height: 640 }, ...options });
    onTestFinished(() => page.close());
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
  };
}
