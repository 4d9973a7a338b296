import type { ProductPatch } from '../../domain/patch.ts';
import type { Query, Statement } from '../connections.ts';
import { type Bind, statementFor, unseen } from '../statement.ts';

// Statistics may not know a tenant yet, and a join planned on them can be quadratic. So the statements over
// patches probe each table by its key, and look patches up in a jsonb object.

/** A SELECT with the jsonb column `patch`: one checked `ProductPatch` a row, and each product once. */
export type Patches = ((bind: Bind) => string) & { readonly areFew?: boolean };

/** Up to this many rows, planning costs more than a plan can that was made while the tables were smaller. */
export const fewRows = 25;

export function patchesOf(patches: readonly ProductPatch[]): Patches {
  const json = JSON.stringify(patches);
  const rows = patches.reduce((sum, { variants }) => sum + 1 + (variants?.length ?? 0), 0);
  const sql = (bind: Bind) => `select jsonb_array_elements(${bind(json, 'jsonb')}) as patch`;
  return Object.assign(sql, { areFew: rows <= fewRows });
}

export function statementOver(tenantId: string, patches: Patches, sql: (bind: Bind) => string): Statement {
  return { ...statementFor(tenantId, sql), prepare: patches.areFew };
}

export const ofTenant = `tenant_id = ${unseen('$1::text', 'text')}`;

/** A FROM item `p (key, patch)`. A large stored patch is unpacked here once, and not for each member. */
export function productPatches(patches: Patches, bind: Bind): string {
  return `(select (patch ->> 'key') collate "C" as key, patch
    from (select patch || '{}' as patch from (${patches(bind)}) given offset 0) unpacked offset 0) p`;
}

/** A FROM item `v (key, patch, place)` for the variants that `p` lists. Places count from 0. */
export const variantPatches = `lateral (select (patch ->> 'key') collate "C" as key, patch, place::integer - 1 as place
  from jsonb_array_elements(p.patch -> 'variants') with ordinality listed (patch, place)) v`;

/** A FROM item for the stored rows that have this value in an indexed column. */
export function probe(table: 'products' | 'variants', column: string, value: string): string {
  return `lateral (select * from shelfgate.${table} where ${ofTenant} and ${column} = ${value} offset 0)`;
}

/** For the rest of a transaction whose statements find rows by key: no value, and no small table, changes a plan. */
export const byIndex: Statement = {
  text: "select set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true)",
  prepare: true,
};

/**
 * Until the transaction ends, nobody else changes these products or gives their keys another use. Every
 * mutation locks products in key order, then their variants, and then claims keys, so that two of them do not deadlock.
 */
export async function lockPatched(query: Query, tenantId: string, patches: Patches): Promise<void> {
  const lock = (table: string, column: string) => (bind: Bind) =>
    `select count(*) from (select p.key from ${productPatches(patches, bind)} order by 1) p,
      lateral (select from shelfgate.${table} where ${ofTenant} and ${column} = p.key for no key update) locked`;
  const claim = (bind: Bind) => `select shelfgate.claim_keys($1, array(
    select unnest(array(select v.key from ${variantPatches}) || p.key) from ${productPatches(patches, bind)}))`;
  await query(byIndex);
  for (const sql of [lock('products', 'key'), lock('variants', 'product_key'), claim]) {
    await query(statementOver(tenantId, patches, sql));
  }
}
