import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { temporaryFolders } from '../support/folders.ts';
import { client } from '../support/gateway.ts';
import { runCommand, spawnGateway } from '../support/processes.ts';

const newFolder = temporaryFolders();
const page = readFileSync(new URL('../../docs/prices.md', import.meta.url), 'utf8');

test("the manual's week runs on the demo as it is written", { timeout: 180_000 }, async () => {
  const cwd = newFolder();
  const demo = await spawnGateway({}, { cwd });
  onTestFinished(() => demo.stop());
  const shelfgate = async (line, ...more) => {
    const { code, stdout, stderr } = await runCommand([...line.split(' '), ...more], { cwd });
    expect(code, stderr).toBe(0);
    return stdout.trim();
  };
  const token = await shelfgate('token --tenant demo --scope', 'catalog:read catalog:write');
  const ask = client(demo.url, token);

  const results = [];
  for (const [, language, code] of page.matchAll(/^```(\w+)\n(.*?)\n```$/gms)) {
    if (language === 'graphql') {
      const { data, errors } = await ask(code);
      expect(errors ?? Object.values(data)[0].userErrors ?? []).toEqual([]);
      results.push(data);
      continue;
    }
    for (const line of code.split('\n')) {
      await shelfgate(
        line.replace('npx shelfgate ', '').replace('"$CHANGE"', results[0]?.setPrices.changeId),
      );
    }
  }

  const [monday, tuesday, , wednesday, , thursday] = results;
  expect(monday.setPrices.products).toEqual([{ price: { amount: '5900', currencyCode: 'JPY' } }]);
  expect(tuesday.scheduleSale.sale.variantCount).toBeGreaterThan(100);
  const [{ price, compareAtPrice, priorPrice }] = wednesday.variantsByKey;
  expect([price.amount, priorPrice]).toEqual(['9.90', compareAtPrice]);
  expect(thursday.variantsByKey[0].priceHistory.map(({ price }) => price)).toEqual([
    priorPrice,
    price,
    priorPrice,
  ]);
  const { data } = await ask('{ product(key: "SKU-0001") { price(list: "japan") { amount } } }');
  expect(data.product.price).toBeNull();
});
