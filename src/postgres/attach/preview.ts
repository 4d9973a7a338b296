import { defaultList } from '../../domain/prices.ts';
import type { Product } from '../../domain/product.ts';
import { productJson, type StoredProduct, toProduct } from '../catalog/aggregate.ts';
import { keyTypeOf, tableLabel, tableSql } from '../catalog/mapping.ts';
import { fieldSql, Path, storedField } from '../catalog/path.ts';
import { Pricing } from '../catalog/pricing.ts';
import type { Source } from '../catalog/source.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { asKey, isUsableKey } from '../catalog/values.ts';
import type { CommandClient } from '../command-client.ts';
import { sqlState } from '../connections.ts';
import { type Bind, onlyRow, statementFor } from '../statement.ts';
import { refusal } from './table.ts';

export interface Preview {
  /** The first five that shoppers would see, in key order. */
  readonly products: readonly Product[];
  /** Of the tenant's rows in the products' table, but for the variants and prices. */
  readonly counts: {
    readonly served: number;
    readonly variants: number;
    readonly drafts: number;
    readonly hidden: number;
    readonly unusableKeys: number;
    readonly unpriced: number;
    readonly unusablePrices: number;
  };
  readonly unusablePriceExamples: readonly { readonly key: string; readonly value: string }[];
}

/** An expression that fails on any row would fail requests, so it fails here. */
async function tryExpressions(client: CommandClient, { root }: Source): Promise<void> {
  for (const { rows, tablePlace } of root.all) {
    const { table } = tablePlace.rows;
    const computed = Object.values(rows.fields).filter(({ sql }) => sql.startsWith('('));
    for (const { sql } of table ? [...computed, ...(rows.where ? [rows.where] : [])] : []) {
      const counted = sql === rows.where?.sql ? 'true' : (rows.where?.sql ?? 'true');
      await client
        .query(`select count(${sql}) from ${table && tableSql(table)} t where ${counted}`)
        .catch((error: Error) => {
          if (!table || !sqlState(error)?.startsWith('22')) throw error;
          throw refusal(`In ${tableLabel(table)}, the SQL ${sql} fails on a row: ${error.message}.`);
        });
    }
  }
}

function previewSql(tenant: Tenant, bind: Bind): string {
  const { source } = tenant;
  const { root, products, key, mapping } = source;
  const pricing = new Pricing(tenant, defaultList, bind);
  const isActive = fieldSql(root, 'status');
  const unusable = pricing.sources(root).map((price) => {
    const stored = storedField(price, 'amount')?.sql;
    const conditions = [
      ...pricing.inList(price),
      `${stored} is not null`,
      `${pricing.amount(price)} is null`,
    ];
    return `select ${key}::text as key, left(${stored}::text, 40) as value ${Path.between(undefined, price).from(...conditions)}`;
  });
  const variants = source.variants.map(
    (variant) => `(select count(*) ${Path.between(undefined, variant).from(isActive)})`,
  );
  const { tenant: column, table, where, fields } = mapping.products;
  const isTenants = column ? `${asKey(root.cell(column))} = ($1::text)::${keyTypeOf(column)}` : 'true';
  const hasKey = fields.key && isUsableKey(fields.key);
  return `with unusable as (${unusable.join(' union all ') || 'select null as key, null as value limit 0'})
    select $1::text as tenant,
      array(select ${productJson(tenant)} ${products.from(isActive)} order by ${key} limit 5) as products,
      array(select to_json(unusable) from unusable order by key limit 5) as "unusablePriceExamples",
      json_build_object('served', served, 'variants', ${variants.join(' + ')}, 'drafts', mapped - served,
        'hidden', total - keyless - mapped, 'unusableKeys', keyless,
        'unpriced', (select count(*) ${products.from(isActive, pricing.isUnpriced())}),
        'unusablePrices', (select count(*) from unusable)) as counts
    from (select count(*) as mapped, count(*) filter (where ${isActive}) as served ${products.from()}) products,
      (select count(*) as total, count(*) filter (where (${where?.sql ?? 'true'}) and (${hasKey}) is not true) as keyless
        from ${tableSql(table)} t where ${isTenants}) stored`;
}

/** Reads the tables whole, with the gateway's own expressions. */
export async function preview(client: CommandClient, tenant: Tenant): Promise<Preview> {
  await tryExpressions(client, tenant.source);
  const { rows } = await client.query<Omit<Preview, 'products'> & { products: StoredProduct[] }>(
    statementFor(tenant.id, (bind) => previewSql(tenant, bind)),
  );
  const { products, counts, unusablePriceExamples } = onlyRow(rows);
  return { products: products.map(toProduct), counts, unusablePriceExamples };
}
