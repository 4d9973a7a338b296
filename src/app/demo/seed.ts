import type { ProductPatch } from '../../domain/patch.ts';
import { defaultList } from '../../domain/prices.ts';
import { type CommandClient, inTransaction, queryOn } from '../../postgres/command-client.ts';
import { addPriceList } from '../../postgres/prices/lists.ts';
import { addTenant } from '../../postgres/tenants.ts';
import { storeListPrices } from '../../postgres/writes/list-prices.ts';
import { patchesOf } from '../../postgres/writes/patches.ts';
import { storePatches } from '../../postgres/writes/upsert.ts';
import { demoProducts } from './catalog.ts';

const lists = [
  {
    list: { id: 'eurozone', currency: 'EUR', over: null, isPrivate: false },
    percent: 95n,
    covers: () => true,
  },
  {
    list: { id: 'designers', currency: 'USD', over: defaultList, isPrivate: true },
    percent: 85n,
    covers: ({ category }: ProductPatch) => category === 'Furniture' || category === 'Lighting',
  },
];

/** That share of each regular price, made to end in 90 cents. */
function pricesAt(percent: bigint, products: readonly ProductPatch[]) {
  return products.flatMap((product) =>
    (product.variants ?? [product]).flatMap(({ key, price }) =>
      price
        ? {
            key,
            productKey: product.key,
            amount: `${(BigInt(price) * percent) / 10_000n}90`,
            compareAt: null,
            expected: null,
            holder: 0,
          }
        : [],
    ),
  );
}

/** Fills a new database with the demo's tenant, products and price lists. */
export async function seedDemo(client: CommandClient, tenantId: string): Promise<void> {
  const products = demoProducts();
  const query = queryOn(client);
  await addTenant(client, tenantId, 'USD');
  for (const { list } of lists) await addPriceList(client, tenantId, list);
  await inTransaction(client, async () => {
    await client.query('set local enable_seqscan = off');
    await storePatches(query, tenantId, patchesOf(products));
    for (const { list, percent, covers } of lists) {
      const prices = pricesAt(percent, products.filter(covers));
      const held = new Map(prices.map((price) => [price.key, price]));
      await storeListPrices(query, tenantId, list.id, prices, held, new Map(), () => 'true');
    }
  });
}
