import type { Product } from '../domain/product.ts';
import { type CommandClient, inTransaction } from './command-client.ts';
import { readCursor } from './cursor.ts';
import { type Mapping, sourceOf } from './mapping.ts';
import { productJson, type Source, tenantRows } from './source.ts';
import { requireTenant, type TenantRecord } from './tenants.ts';

export interface CatalogSnapshot {
  readonly tenant: TenantRecord;
  readonly nameLocales: readonly string[];
  readonly descriptionLocales: readonly string[];
  /** In key order. */
  readonly batches: AsyncIterable<{ product: Product }[]>;
}

async function readSource(client: CommandClient, { sourceId, digits }: TenantRecord): Promise<Source> {
  const { rows } = await client.query<{ mapping: Mapping | null }>(
    'select mapping from shelfgate.sources where id = $1',
    [sourceId],
  );
  return sourceOf(sourceId, rows[0]?.mapping, digits);
}

/** Lends `work` a tenant's products as they were at one moment, however long it takes. */
export function withCatalogSnapshot(
  client: CommandClient,
  tenantId: string,
  work: (snapshot: CatalogSnapshot) => Promise<void>,
): Promise<void> {
  return inTransaction(client, async () => {
    await client.query('set transaction isolation level repeatable read, read only');
    const tenant = await requireTenant(client, tenantId);
    const source = await readSource(client, tenant);
    const products = `from ${source.table} t where ${tenantRows(source)} and ${source.key} is not null`;
    const localesOf = async (texts: string) => {
      const { rows } = await client.query<{ locale: string }>(
        `select distinct jsonb_object_keys(${texts}) as locale ${products} and ${texts} <> '{}'`,
        [tenantId],
      );
      return rows.map(({ locale }) => locale).sort();
    };
    await work({
      tenant,
      nameLocales: await localesOf(source.names),
      descriptionLocales: await localesOf(source.descriptions),
      batches: readCursor(
        client,
        `select ${productJson(source)} as product ${products} order by ${source.key}`,
        [tenantId],
      ),
    });
  });
}
