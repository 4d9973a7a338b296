import type { Product } from '../../domain/product.ts';
import type { CommandClient } from '../command-client.ts';
import { cell, hasUsableKey, type Mapping } from '../mapping.ts';
import { productJson, type Source, tenantRows } from '../source.ts';
import { onlyRow } from '../stamped.ts';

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
export async function preview(
  client: CommandClient,
  tenantId: string,
  { columns, condition }: Mapping,
  source: Source,
): Promise<Preview> {
  const price = columns.price ? cell(columns.price) : 'null';
  const isUnusable = `${price} is not null and ${source.priceMinor} is null`;
  const isShown = `(${condition?.sql ?? 'true'})`;
  const served = `from ${source.table} t where ${tenantRows(source)}`;
  const { rows } = await client.query<Preview>(
    `select
      array(select ${productJson(source)} ${served} order by ${source.key} limit 5) as products,
      array(select json_build_object('key', ${source.key}::text, 'value', left(${price}::text, 40))
        ${served} and ${isUnusable} limit 5) as "unusablePriceExamples",
      json_build_object(
        'served', count(*) filter (where ${source.visible}),
        'hidden', count(*) filter (where ${isShown} is not true),
        'unusableKeys', count(*) filter (where ${isShown} and (${hasUsableKey(columns.key)}) is not true),
        'unpriced', count(*) filter (where ${source.visible} and ${price} is null),
        'unusablePrices', count(*) filter (where ${source.visible} and ${isUnusable})) as counts
    from ${source.table} t where ${source.belongsTo('$1::text')}`,
    [tenantId],
  );
  return onlyRow(rows);
}
