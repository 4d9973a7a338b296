import type { Product } from '../../domain/product.ts';
import { productJson, type StoredProduct, toProduct } from '../catalog/aggregate.ts';
import type { FlatTable } from '../catalog/flat.ts';
import { cell, keyTypeOf, tableSql } from '../catalog/mapping.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { asKey, isUsableKey, valueSql } from '../catalog/values.ts';
import type { CommandClient } from '../command-client.ts';
import { onlyRow, statementFor } from '../statement.ts';

export interface Preview {
  /** The first five, in key order. */
  readonly products: readonly Product[];
  /** Of the tenant's rows. */
  readonly counts: {
    readonly served: number;
    readonly hidden: number;
    readonly unusableKeys: number;
    readonly unpriced: number;
    readonly unusablePrices: number;
  };
  readonly unusablePriceExamples: readonly { readonly key: string; readonly value: string }[];
}

/** Reads the whole table with the gateway's own expressions, so one that fails on any row fails here. */
export async function preview(client: CommandClient, tenant: Tenant, flat: FlatTable): Promise<Preview> {
  const { source } = tenant;
  const stored = flat.columns.price && cell(flat.columns.price);
  const price = stored?.sql ?? 'null';
  const isUnusable = `${price} is not null and ${valueSql('money', stored, source.shift(tenant.digits))} is null`;
  const isShown = `(${flat.where?.sql ?? 'true'})`;
  const hasKey = isUsableKey(cell(flat.columns.key));
  const isTenants = flat.tenant
    ? `${asKey(cell(flat.tenant))} = ($1::text)::${keyTypeOf(flat.tenant)}`
    : '$1::text is not null';
  const { rows } = await client.query<Omit<Preview, 'products'> & { products: StoredProduct[] }>(
    statementFor(
      tenant.id,
      (bind) => `select
      array(select ${productJson(tenant, bind)} ${source.products.from()} order by ${source.key} limit 5) as products,
      array(select json_build_object('key', ${source.key}::text, 'value', left(${price}::text, 40))
        ${source.products.from(isUnusable)} limit 5) as "unusablePriceExamples",
      json_build_object(
        'served', count(*) filter (where ${isShown} and ${hasKey}),
        'hidden', count(*) filter (where ${isShown} is not true),
        'unusableKeys', count(*) filter (where ${isShown} and (${hasKey}) is not true),
        'unpriced', count(*) filter (where ${isShown} and ${hasKey} and ${price} is null),
        'unusablePrices', count(*) filter (where ${isShown} and ${hasKey} and ${isUnusable})) as counts
    from ${tableSql(flat.table)} t where ${isTenants}`,
    ),
  );
  const found = onlyRow(rows);
  return { ...found, products: found.products.map(toProduct) };
}
