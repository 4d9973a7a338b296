import { deepStrictEqual, strictEqual } from 'node:assert';
import { limits } from '../../../src/domain/limits.ts';
import { times } from '../workloads.ts';
import { decimal, variantsOf } from './goods.ts';
import { activeOf, facets, keysOf, money, pageByPrice, some } from './reads.ts';
import type { Scene, Step } from './scene.ts';

const mutate = ({ api }: Scene, name: string, [argument, type]: string[], value: unknown, fields: string) =>
  api(`mutation ($it: ${type}!) { ${name}(${argument}: $it) { ${fields} userErrors { message } } }`, {
    it: value,
  });

/** The rows of one mutation: its limit on the large input. */
const rowsOf = ({ size }: Scene) => Math.min(size / 20, limits.mutationRows);

async function upsert(scene: Scene, keys: string[], variantCount: number, minor = 500) {
  const products = keys.map((key) => ({
    key,
    name: `New ${key}`,
    variants: times(variantCount, (place) => ({
      key: `${key}/${place}`,
      sku: `${key}-${place}`,
      price: decimal(minor + place),
      selectedOptions: [{ name: 'Length', value: `${place} mm` }],
    })),
  }));
  const payload = await mutate(
    scene,
    'upsertProducts',
    ['products', '[ProductInput!]'],
    products,
    'products { key }',
  );
  deepStrictEqual(keysOf(payload.products), keys);
  const prices = keys.flatMap(() => times(variantCount, (place) => minor + place));
  await scene.expectPrices(`variants where product_key = any ('{${keys}}')`, prices);
}

const newKeys = (scene: Scene, sample: number) => times(rowsOf(scene), (n) => `new-${sample}-${n}`);

async function setPrices(scene: Scene, list: string, variants, sample: number) {
  const prices = variants.map(({ key }) => ({ key, amount: `1.0${sample}`, compareAt: '9.99' }));
  const { changeId } = await mutate(
    scene,
    'setPrices',
    ['input', 'SetPricesInput'],
    { list, prices },
    'changeId',
  );
  await scene.expectPrices(
    `list_prices where compare_at_minor = 999 and price_minor = ${100 + sample}`,
    prices.map(() => 100 + sample),
  );
  return changeId;
}

async function revert(scene: Scene, changeId: string, count: number) {
  const payload = await mutate(scene, 'revertPrices', ['changeId', 'ID'], changeId, 'variantCount');
  strictEqual(payload.variantCount, count);
}

async function schedule(scene: Scene, input, amounts: number[]) {
  const payload = await mutate(
    scene,
    'scheduleSale',
    ['input', 'SaleInput'],
    input,
    'changeId sale { variantCount }',
  );
  strictEqual(payload.sale.variantCount, amounts.length);
  await scene.expectPrices(`sale_prices where sale_key = '${input.key}'`, amounts);
  return payload.changeId;
}

const later = '2099-01-01T00:00:00Z';
const halved = (goods, list: string) =>
  variantsOf(activeOf(goods)).map(({ prices }) => Math.ceil(prices[list] / 2));

export const writes: Step[] = [
  {
    title: '`upsertProducts` of one product of 4 variants',
    samples: 5,
    run: (scene, sample) => upsert(scene, [`lone-${sample}`], 4),
  },
  {
    title: '`upsertProducts` of one product of 2,048 variants',
    samples: 3,
    run: (scene, sample) => upsert(scene, [`wide-${sample}`], limits.productVariants),
  },
  {
    title: 'The same again, with new prices',
    samples: 3,
    run: (scene, sample) => upsert(scene, [`wide-${sample}`], limits.productVariants, 700),
  },
  {
    title: '`upsertProducts` of 100 or 1,000 products of 4 variants',
    grows: true,
    samples: 3,
    run: (scene, sample) => upsert(scene, newKeys(scene, sample), 4),
  },
  {
    title: '`deleteProducts` of those',
    grows: true,
    samples: 3,
    async run(scene, sample) {
      const keys = newKeys(scene, sample);
      const payload = await mutate(scene, 'deleteProducts', ['keys', '[String!]'], keys, 'deletedKeys');
      deepStrictEqual(payload.deletedKeys.sort(), keys.sort());
      await scene.expectPrices(`variants where product_key = any ('{${keys}}')`, []);
    },
  },
  { run: ({ sql }) => sql("delete from shelfgate.products where key ~ '^(lone|wide)-'") },
  {
    title: '`setPrices` of 100 or 1,000 in a list, with `compareAt`',
    grows: true,
    samples: 3,
    async run(scene, sample) {
      scene.kept[sample] = await setPrices(
        scene,
        'eur',
        some(variantsOf(scene.goods), rowsOf(scene), sample),
        sample,
      );
    },
  },
  {
    title: '`revertPrices` of those',
    grows: true,
    samples: 3,
    run: (scene, sample) => revert(scene, scene.kept[sample], rowsOf(scene)),
  },
  {
    title: '`scheduleSale` of 100 or 1,000 prices',
    grows: true,
    samples: 3,
    run(scene, sample) {
      const prices = some(variantsOf(scene.goods), rowsOf(scene), sample).map(({ key }) => ({
        key,
        amount: '2',
      }));
      return schedule(
        scene,
        { key: `picked ${sample}`, startsAt: later, prices },
        times(prices.length, () => 200),
      );
    },
  },
  {
    title: '`scheduleSale` by `percentOff` of the largest category, in a second list',
    grows: true,
    async run(scene) {
      const input = { key: 'aisle', list: 'eur', percentOff: '50', filter: { categories: ['Aisle 0'] } };
      const amounts = halved(
        scene.goods.filter(({ category }) => category === 'Aisle 0'),
        'eur',
      );
      scene.kept.sale = await schedule(scene, input, amounts);
      scene.kept.onSale = `${amounts.length}`;
    },
  },
  {
    title: '`revertPrices` of that sale',
    grows: true,
    run: (it) => revert(it, it.kept.sale, +it.kept.onSale),
  },
  {
    title: '`scheduleSale` by `percentOff` of everything',
    grows: true,
    async run(scene) {
      await schedule(scene, { key: 'all', percentOff: '50' }, halved(scene.goods, 'default'));
      for (const { prices } of variantsOf(scene.goods)) {
        [prices.regular, prices.default] = [prices.default, Math.ceil(prices.default / 2)];
      }
    },
  },
  pageByPrice('during that sale', 'default'),
  pageByPrice('from the highest, during that sale', 'default', undefined, 'PRICE_DESC'),
  pageByPrice('from a middling `minPrice`, during that sale', 'default', (n) => ({ minPrice: `${50 + n}` })),
  facets('of a colour, during that sale', 'default'),
  {
    title: '`priorPrice` of 250 variants',
    samples: 5,
    async run({ api, goods }, sample) {
      const variants = some(activeOf(goods), 250, sample).map((good) => good.variants[0]);
      const query = 'query ($keys: [String!]!) { variantsByKey(keys: $keys) { priorPrice { amount } } }';
      deepStrictEqual(
        await api(query, { keys: keysOf(variants) }),
        variants.map(({ prices }) => ({ priorPrice: money(prices.regular) })),
      );
    },
  },
  {
    title: '`sales`, which counts their variants',
    grows: true,
    samples: 3,
    async run(scene) {
      deepStrictEqual(
        (await scene.api('{ sales { variantCount } }')).map(({ variantCount }) => variantCount),
        [variantsOf(activeOf(scene.goods)).length, ...times(3, () => rowsOf(scene))],
      );
    },
  },
  {
    title: '`cancelSale` of everything',
    grows: true,
    async run(scene) {
      await mutate(scene, 'cancelSale', ['key', 'String'], 'all', 'sale { key }');
      await scene.expectPrices("sale_prices where sale_key = 'all'", []);
    },
  },
  {
    title: '`priceHistory` of 100 or 1,000 records',
    grows: true,
    samples: 3,
    async run(scene, sample) {
      const [{ key }] = activeOf(scene.goods).at(-1 - sample).variants;
      const first = rowsOf(scene);
      await scene.sql(`do $$ begin for n in 1 .. ${first} loop
        update shelfgate.variants set price_minor = n where tenant_id = 'shop' and key = '${key}'; commit;
        perform pg_sleep(0.001); end loop; perform pg_sleep(0.1); end $$`);
      const query = `query ($key: String!, $first: Int) {
        variantsByKey(keys: [$key]) { priceHistory(first: $first) { price { amount } } } }`;
      deepStrictEqual(await scene.api(query, { key, first }), [
        { priceHistory: times(first, (n) => ({ price: money(first - n) })) },
      ]);
    },
  },
];
