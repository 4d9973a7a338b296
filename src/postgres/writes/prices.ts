import pg from 'pg';
import { type Column, columnOf, tableSql } from '../catalog/mapping.ts';
import { fieldSql, ownConditions, Path } from '../catalog/path.ts';
import type { Place } from '../catalog/place.ts';
import type { Source } from '../catalog/source.ts';
import type { Tenant } from '../catalog/tenant.ts';
import type { Query, Statement } from '../connections.ts';
import { type Bind, statementFor } from '../statement.ts';

/** Amounts are in minor units. An undefined `compareAt` stays as it is. */
export interface PriceChange {
  readonly key: string;
  readonly amount: string;
  readonly compareAt: string | null | undefined;
  readonly expected: string | null;
}

/** Variants whose own row has their regular price in the default list. */
interface Holder {
  readonly variant: Place;
  readonly price: Place;
  readonly table: string;
  readonly amount: Column;
  readonly compareAt: Column | undefined;
}

/** A variant whose row is locked, with its regular price. */
export interface Held {
  readonly productKey: string;
  readonly holder: number;
  readonly amount: string | null;
  readonly compareAt: string | null;
}

/** A condition that names the authors of what its statement writes. */
export type Signed = (bind: Bind) => string;

export function holdersOf(source: Source): Holder[] {
  return source.variants.flatMap((variant) => {
    const { table } = variant.tablePlace.rows;
    const price = variant.sourcesOf('price').find(({ tablePlace }) => tablePlace === variant.tablePlace);
    const amount = columnOf(price?.rows.fields.amount);
    if (!table || !price || !amount) return [];
    return {
      variant,
      price,
      table: tableSql(table),
      amount,
      compareAt: columnOf(price.rows.fields.compareAt),
    };
  });
}

/** For the rest of the transaction, a lock is waited for only this long. */
export function lockTimeout(ms: number): Statement {
  return { text: "select set_config('lock_timeout', $1, true)", values: [ms], prepare: true };
}

/** Locks the products that have these keys or variants, in the order of `lockPatched`. Gives their keys. */
export async function lockOwners(query: Query, tenantId: string, keys: readonly string[]): Promise<string[]> {
  const rows = await query<{ key: string }>({
    text: `select key from shelfgate.products where tenant_id = $1 and key = any ($2::text[] || array(
        select product_key from shelfgate.variants where tenant_id = $1 and key = any ($2)))
      order by key for no key update`,
    values: [tenantId, keys],
    prepare: true,
  });
  return rows.map(({ key }) => key);
}

/** Gives the variants by key, as they are once the lock is granted. Keys must be canonical. */
export async function lockVariants(
  query: Query,
  tenant: Tenant,
  keys: readonly string[],
  whenLocked: 'wait' | 'skip',
): Promise<Map<string, Held>> {
  const { source } = tenant;
  const shift = source.shift(tenant.digits);
  const sql = (bind: Bind) => {
    const wanted = bind(keys, `${source.variantKeyType}[]`);
    const selects = holdersOf(source).map(({ variant, price }, holder) => {
      const key = fieldSql(variant, 'key');
      const from = Path.between(undefined, variant).from(
        `${key} = any (${wanted})`,
        ...source.standing(variant),
      );
      return `select * from (
        select $1::text, (${key})::text as key, (${source.key})::text as "productKey", ${holder} as holder,
          ${fieldSql(price, 'amount', shift)} as amount, ${fieldSql(price, 'compareAt', shift)} as "compareAt"
        ${from} order by ${key} for no key update of ${variant.alias} ${whenLocked === 'skip' ? 'skip locked' : ''}) held`;
    });
    return selects.join(' union all ');
  };
  const rows = await query<Held & { key: string }>({ ...statementFor(tenant.id, sql), prepare: true });
  return new Map(rows.map((row) => [row.key, row]));
}

/** Those of the amounts that an attached table's column would round or refuse. */
export async function findUnstorable(
  query: Query,
  tenant: Tenant,
  field: 'amount' | 'compareAt',
  amounts: readonly string[],
): Promise<string[]> {
  if (tenant.source.isBuiltIn || amounts.length === 0) return [];
  const [holder] = holdersOf(tenant.source);
  if (!holder?.[field]) return [...amounts];
  const rows = await query<{ amount: string }>({
    text: `select amount from unnest($1::bigint[]) amount
      where not shelfgate.column_holds($2, $3, amount * 1e${-tenant.source.shift(tenant.digits)})`,
    values: [[...new Set(amounts)], holder.table, holder[field].name],
  });
  return rows.map(({ amount }) => amount);
}

/** Whether a price row is as the change asks. */
export function isApplied(
  { amount, compareAt }: PriceChange,
  row: { amount: string | null; compareAt?: string | null } | undefined,
): boolean {
  return row?.amount === amount && (compareAt === undefined || compareAt === (row.compareAt ?? null));
}

/** Writes those of the held variants' prices that differ. Its statements are on their way when it returns. */
export function storeRegularPrices(
  query: Query,
  tenant: Tenant,
  changes: readonly PriceChange[],
  held: ReadonlyMap<string, Held>,
  signed: Signed,
): Promise<unknown> {
  const { source } = tenant;
  const updates = holdersOf(source).map((holder, index) => {
    const due = changes.filter(
      (it) => held.get(it.key)?.holder === index && !isApplied(it, held.get(it.key)),
    );
    if (due.length === 0) return undefined;
    const { alias } = holder.variant;
    const key = fieldSql(holder.variant, 'key');
    const fields = due.some(({ compareAt }) => compareAt !== undefined && holder.compareAt)
      ? (['amount', 'compareAt'] as const)
      : (['amount'] as const);
    const sql = (bind: Bind) => {
      // A lookup, where a join could be planned as a nested loop.
      const byKey = bind(JSON.stringify(Object.fromEntries(due.map((it) => [it.key, it]))), 'jsonb');
      const change = `(${byKey} -> (${key})::text)`;
      const assignments = fields.map((field) => {
        const column = pg.escapeIdentifier(holder[field]?.name ?? '');
        const value = `(${change} ->> '${field}')::bigint * 1e${-source.shift(tenant.digits)}`;
        return field === 'amount'
          ? `${column} = ${value}`
          : `${column} = case when ${change} ? '${field}' then ${value} else ${alias}.${column} end`;
      });
      const keys = bind(
        due.map((it) => it.key),
        `${source.variantKeyType}[]`,
      );
      const conditions = [
        ...ownConditions(holder.variant.tablePlace),
        `${key} = any (${keys})`,
        signed(bind),
      ];
      return `update ${holder.table} ${alias} set ${assignments.join(', ')}
        where $1::text is not null and ${conditions.join(' and ')}`;
    };
    return query({ ...statementFor(tenant.id, sql), prepare: true });
  });
  return Promise.all(updates);
}
