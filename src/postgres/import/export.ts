import { defaultList, type ListPrices, listChain, type PriceList } from '../../domain/prices.ts';
import type { Product } from '../../domain/product.ts';
import {
  listPricesJson,
  productJson,
  type StoredListPrices,
  type StoredProduct,
  toListPrices,
  toProduct,
  translationsSql,
} from '../catalog/aggregate.ts';
import { fieldSql } from '../catalog/path.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { type CommandClient, inTransaction } from '../command-client.ts';
import { readCursor } from '../cursor.ts';
import { type Bind, onlyRow, statementFor } from '../statement.ts';
import { loadTenant } from '../tenants.ts';
import type { FileSale } from './staging.ts';

export interface ExportedProduct extends Product {
  /** RFC 3339, to the microsecond. */
  readonly createdAt: string | null;
  /** Each list's own rows, in the order of the snapshot's `lists`. */
  readonly listPrices: readonly ListPrices[];
  /** Only the built-in tables tell these two. */
  readonly hasVariantRows: boolean | null;
  readonly sales: readonly (FileSale & { readonly variant: string })[] | null;
}

export interface CatalogSnapshot {
  readonly tenant: Tenant;
  /** Postgres's clock, in milliseconds. */
  readonly now: number;
  /** All but the default one, each after the list that it lies over. */
  readonly lists: readonly PriceList[];
  localesOf(field: string): Promise<string[]>;
  /** In key order. */
  readonly batches: AsyncIterable<ExportedProduct[]>;
}

interface StoredRow extends Pick<ExportedProduct, 'createdAt' | 'hasVariantRows' | 'sales'> {
  readonly product: StoredProduct;
  readonly lists: StoredListPrices[];
}

const builtInColumns = `exists (select from shelfgate.variants where (tenant_id, product_key) = ((select $1::text), t.key) offset 0) as "hasVariantRows",
  array(select json_build_object('variant', variant_key, 'key', s.key, 'list', list_id, 'startsAt', starts_at,
      'endsAt', ends_at, 'price', price_minor::text)
    from shelfgate.sale_prices p join shelfgate.sales s on (s.tenant_id, s.key) = (p.tenant_id, p.sale_key)
    where (p.tenant_id, product_key) = ((select $1::text), t.key) and coalesce(ends_at > now(), true) order by s.key, variant_key) as sales`;

async function* readProducts(client: CommandClient, tenant: Tenant, lists: readonly PriceList[]) {
  const { products, key, root, isBuiltIn } = tenant.source;
  const ownRows = (list: PriceList, bind: Bind) =>
    listPricesJson({ ...tenant, lists: new Map([[list.id, { ...list, over: null }]]) }, list.id, bind);
  const { text, values } = statementFor(
    tenant.id,
    (bind) => `select $1::text as tenant, ${productJson(tenant)} as product,
      to_json((${fieldSql(root, 'createdAt')})::timestamptz) as "createdAt",
      array[${lists.map((list) => ownRows(list, bind))}]::json[] as lists,
      ${isBuiltIn ? builtInColumns : 'null as "hasVariantRows", null as sales'}
      ${products.from()} order by ${key}`,
  );
  for await (const rows of readCursor<StoredRow>(client, text, values)) {
    yield rows.map(({ product, lists, createdAt, hasVariantRows, sales }) => ({
      ...toProduct(product),
      createdAt,
      hasVariantRows,
      sales,
      listPrices: lists.map(toListPrices),
    }));
  }
}

/** Lends `work` a tenant's products as they were at one moment, however long it takes. */
export function withCatalogSnapshot(
  client: CommandClient,
  tenantId: string,
  work: (snapshot: CatalogSnapshot) => Promise<void>,
): Promise<void> {
  return inTransaction(client, async () => {
    await client.query(
      "set transaction isolation level repeatable read, read only; set local timezone = 'UTC'; set local jit = off",
    );
    const tenant = await loadTenant(client, tenantId);
    const { now } = onlyRow((await client.query<{ now: Date }>('select now()')).rows);
    const depth = ({ id }: PriceList) => listChain(tenant.lists, id).length;
    const lists = [...tenant.lists.values()]
      .filter(({ id }) => id !== defaultList)
      .sort((one, other) => depth(one) - depth(other));
    const localesOf = async (field: string) => {
      const texts = translationsSql(tenant.source, field as 'name');
      const { rows } = await client.query<{ locale: string }>(
        `select distinct $1::text, jsonb_object_keys(${texts}) as locale ${tenant.source.products.from(`${texts} <> '{}'`)}`,
        [tenantId],
      );
      return rows.map(({ locale }) => locale).sort();
    };
    await work({
      tenant,
      now: now.getTime(),
      lists,
      localesOf,
      batches: readProducts(client, tenant, lists),
    });
  });
}
