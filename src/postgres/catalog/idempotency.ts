import type { Product } from '../../domain/product.ts';
import type { Query } from '../connections.ts';
import { onlyRow } from '../statement.ts';

export interface Receipt {
  readonly requestHash: string;
  readonly products: Product[];
}

/**
 * Runs `write` and records its products under the idempotency key, in the caller's transaction, which it
 * rolls back if `write` reports errors.
 * If the key is already taken, gives the receipt of the request that took it instead.
 * A concurrent request with the same key waits on the insert until the first one has ended.
 */
export async function writeOnce<
  Result extends { products: readonly Product[]; userErrors: readonly unknown[] },
>(
  query: Query,
  rollBack: () => void,
  { tenantId, key, requestHash }: { tenantId: string; key: string; requestHash: string },
  write: () => Promise<Result>,
): Promise<Result | Receipt> {
  const earlier = onlyRow(
    await query<{ requestHash: string; products: Product[] | null }>({
      text: `insert into shelfgate.idempotency_keys as k (tenant_id, key, request_hash) values ($1, $2, $3)
        on conflict (tenant_id, key) do update set request_hash = k.request_hash
        returning request_hash as "requestHash", products`,
      values: [tenantId, key, requestHash],
    }),
  );
  if (earlier.products) {
    rollBack();
    return { requestHash: earlier.requestHash, products: earlier.products };
  }
  const result = await write();
  if (result.userErrors.length > 0) {
    rollBack();
    return result;
  }
  await query({
    text: 'update shelfgate.idempotency_keys set products = $3 where tenant_id = $1 and key = $2',
    values: [tenantId, key, JSON.stringify(result.products)],
  });
  return result;
}
