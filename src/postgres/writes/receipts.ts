import type { ListPrices } from '../../domain/prices.ts';
import type { Product } from '../../domain/product.ts';
import type { Query } from '../connections.ts';
import { onlyRow } from '../statement.ts';

/** What a request with an idempotency key was answered. */
export interface Receipt {
  readonly requestHash: string;
  readonly products: readonly Product[];
  readonly changeId: string | null;
}

type StoredProduct = Omit<Product, 'writtenPrices'> & { writtenPrices?: [string, ListPrices][] };

/**
 * Takes the key for this transaction, or gives the receipt of the request that has it. A concurrent request with
 * the same key waits here until the first one has ended.
 */
export async function takeKey(query: Query, tenantId: string, key: string): Promise<Receipt | undefined> {
  const { products, ...earlier } = onlyRow(
    await query<Omit<Receipt, 'products'> & { products: StoredProduct[] | null }>({
      text: `insert into shelfgate.idempotency_keys as k (tenant_id, key, request_hash) values ($1, $2, '')
        on conflict (tenant_id, key) do update set request_hash = k.request_hash
        returning request_hash as "requestHash", change_id as "changeId", products`,
      values: [tenantId, key],
      prepare: true,
    }),
  );
  if (!products) return undefined;
  return {
    ...earlier,
    products: products.map((it) => ({ ...it, writtenPrices: it.writtenPrices && new Map(it.writtenPrices) })),
  };
}

export async function keepReceipt(
  query: Query,
  tenantId: string,
  key: string,
  receipt: Receipt,
): Promise<void> {
  const products = receipt.products.map(
    (it): StoredProduct => ({ ...it, writtenPrices: it.writtenPrices && [...it.writtenPrices] }),
  );
  await query({
    text: `update shelfgate.idempotency_keys set request_hash = $3, change_id = $4, products = $5
      where tenant_id = $1 and key = $2`,
    values: [tenantId, key, receipt.requestHash, receipt.changeId, JSON.stringify(products)],
    prepare: true,
  });
}
