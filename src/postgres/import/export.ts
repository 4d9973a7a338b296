import type { Product } from '../../domain/product.ts';
import { productJson, type StoredProduct, toProduct, translationsSql } from '../catalog/aggregate.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { type CommandClient, inTransaction } from '../command-client.ts';
import { readCursor } from '../cursor.ts';
import { statementFor } from '../statement.ts';
import { loadTenant } from '../tenants.ts';

export interface CatalogSnapshot {
  readonly tenant: Tenant;
  readonly nameLocales: readonly string[];
  readonly descriptionLocales: readonly string[];
  /** In key order. */
  readonly batches: AsyncIterable<Product[]>;
}

async function* readProducts(client: CommandClient, tenant: Tenant): AsyncGenerator<Product[]> {
  const { products, key } = tenant.source;
  const { text, values } = statementFor(
    tenant.id,
    (bind) => `select $1::text, ${productJson(tenant, bind)} as product ${products.from()} order by ${key}`,
  );
  for await (const rows of readCursor<{ product: StoredProduct }>(client, text, values)) {
    yield rows.map(({ product }) => toProduct(product));
  }
}

/** Lends `work` a tenant's products as they were at one moment, however long it takes. */
export function withCatalogSnapshot(
  client: CommandClient,
  tenantId: string,
  work: (snapshot: CatalogSnapshot) => Promise<void>,
): Promise<void> {
  return inTransaction(client, async () => {
    await client.query('set transaction isolation level repeatable read, read only');
    const tenant = await loadTenant(client, tenantId);
    const localesOf = async (field: 'name' | 'description') => {
      const texts = translationsSql(tenant.source, field);
      const { rows } = await client.query<{ locale: string }>(
        `select distinct $1::text, jsonb_object_keys(${texts}) as locale ${tenant.source.products.from(`${texts} <> '{}'`)}`,
        [tenantId],
      );
      return rows.map(({ locale }) => locale).sort();
    };
    await work({
      tenant,
      nameLocales: await localesOf('name'),
      descriptionLocales: await localesOf('description'),
      batches: readProducts(client, tenant),
    });
  });
}
