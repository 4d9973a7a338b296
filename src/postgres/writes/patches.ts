import type { ProductPatch } from '../../domain/patch.ts';
import type { Query } from '../connections.ts';
import { type Bind, statementFor } from '../statement.ts';

// Statistics may not know a tenant yet, and a join planned on them can be quadratic. So the statements over
// patches probe each table by its key, and look patches up in a jsonb object.

/** A SELECT with the jsonb column `patch`: one checked `ProductPatch` a row, and each product once. */
export type Patches = (bind: Bind) => string;

export function patchesOf(patches: readonly ProductPatch[]): Patches {
  const json = JSON.stringify(patches);
  return (bind) => `select jsonb_array_elements(${bind(json, 'jsonb')}) as patch`;
}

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
  return `lateral (select * from shelfgate.${table} where tenant_id = $1 and ${column} = ${value} offset 0)`;
}

/**
 * Until the transaction ends, nobody else changes these products or gives their keys another use. Every
 * mutation locks products in key order, then their variants, and then claims keys, so that two of them do not deadlock.
 */
export async function lockPatched(query: Query, tenantId: string, patches: Patches): Promise<void> {
  const lock = (table: string, column: string) => (bind: Bind) =>
    `select count(*) from (select p.key from ${productPatches(patches, bind)} order by 1) p,
      lateral (select from shelfgate.${table} where tenant_id = $1 and ${column} = p.key for no key update) locked`;
  const claim = (bind: Bind) => `select shelfgate.claim_keys($1, array(
    select unnest(array(select v.key from ${variantPatches}) || p.key) from ${productPatches(patches, bind)}))`;
  // A table that is nearly empty would be scanned for each row that a statement adds to it.
  await query({ text: 'set local enable_seqscan = off' });
  for (const sql of [lock('products', 'key'), lock('variants', 'product_key'), claim]) {
    await query(statementFor(tenantId, sql));
  }
}
