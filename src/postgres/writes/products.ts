import { enforceLimit, limits } from '../../domain/limits.ts';
import { defaultList } from '../../domain/prices.ts';
import type { Product } from '../../domain/product.ts';
import {
  listPricesJson,
  productJson,
  type StoredListPrices,
  type StoredProduct,
  toListPrices,
  toProduct,
} from '../catalog/aggregate.ts';
import { Path } from '../catalog/path.ts';
import { Place } from '../catalog/place.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { type Query, sqlState } from '../connections.ts';
import { type Bind, onlyRow, statementFor } from '../statement.ts';
import { fewRows, ofTenant, type Patches, statementOver } from './patches.ts';
import { effectivePatches } from './upsert.ts';

/** Whether a table's own rules rejected a write: a constraint, or a trigger that raised an exception. */
export function breaksTableRule(error: unknown): boolean {
  return /^(23|P0001)/.test(sqlState(error) ?? '');
}

async function enforceSize(query: Query, tenant: Tenant, keys: readonly string[]): Promise<void> {
  const text = `select count(*)::integer from shelfgate.variants where ${ofTenant} and product_key = any ($2)`;
  const { count } = onlyRow(await query<{ count: number }>({ text, values: [tenant.id, keys] }));
  enforceLimit(count, limits.writtenVariants, 'variants in the products that a mutation touches');
}

/**
 * Products as the transaction has left them, by key, each with its prices in `list`. That includes one which a
 * new price has just taken out of the mapping's condition.
 */
export async function readWritten(
  query: Query,
  tenant: Tenant,
  keys: readonly string[],
  list = defaultList,
): Promise<Map<string, Product>> {
  const mayBeTooMany = keys.length * limits.productVariants > limits.writtenVariants;
  if (tenant.source.isBuiltIn && mayBeTooMany) await enforceSize(query, tenant, keys);
  const { mapping, key, keyType } = tenant.source;
  const rows = Path.bare(new Place({ ...mapping.products, where: undefined, nested: [] }));
  const sql = (bind: Bind) => `select $1::text, ${productJson(tenant)} as product,
      ${list === defaultList ? 'null' : listPricesJson(tenant, list, bind)} as prices
    ${rows.from(`${key} = any (${bind(keys, `${keyType}[]`)})`)}`;
  const found = await query<{ product: StoredProduct; prices: StoredListPrices | null }>({
    ...statementFor(tenant.id, sql),
    prepare: list === defaultList && keys.length <= fewRows,
  });
  return new Map(
    found.map(({ product, prices }) => [
      product.key,
      { ...toProduct(product), ...(prices && { writtenPrices: new Map([[list, toListPrices(prices)]]) }) },
    ]),
  );
}

/** The products that are not as their stored patches say, because a trigger skipped or altered a row. */
export async function findUnstored(query: Query, tenantId: string, patches: Patches): Promise<string[]> {
  const sql = (bind: Bind) => `select key from (${effectivePatches(patches)(bind)}) unstored`;
  return (await query<{ key: string }>(statementOver(tenantId, patches, sql))).map(({ key }) => key);
}

/** Gives the keys that existed, and those of them that a trigger kept. */
export async function deleteRows(query: Query, tenantId: string, keys: readonly string[]) {
  const existing = async (among: readonly string[]) => {
    const text =
      'select key from shelfgate.products where tenant_id = $1 and key = any ($2) order by key for update';
    return (await query<{ key: string }>({ text, values: [tenantId, among] })).map(({ key }) => key);
  };
  const found = await existing(keys);
  const deleted = await query<{ key: string }>({
    text: 'delete from shelfgate.products where tenant_id = $1 and key = any ($2) returning key',
    values: [tenantId, found],
  });
  return { found, kept: deleted.length === found.length ? [] : await existing(found) };
}
