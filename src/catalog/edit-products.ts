import { quoted, Refusal } from '../domain/errors.ts';
import { enforceLimit, limits } from '../domain/limits.ts';
import type { ProductPatch } from '../domain/patch.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Work } from '../postgres/connections.ts';
import { newAuthor, signature } from '../postgres/prices/author.ts';
import { holdTenant } from '../postgres/tenants.ts';
import { findKeyProblems } from '../postgres/writes/key-rules.ts';
import { lockPatched, patchesOf } from '../postgres/writes/patches.ts';
import { breaksTableRule, deleteRows, findUnstored, readWritten } from '../postgres/writes/products.ts';
import { removeUnlistedVariants, storePatches } from '../postgres/writes/upsert.ts';
import {
  InputCheck,
  lookupKey,
  type ProductsResult,
  rejected,
  type UserError,
  userError,
} from './input-check.ts';
import { type ProductInput, productPatch } from './product-input.ts';
import type { Writing } from './writing.ts';

function assertEditable(tenant: Tenant, rows: number): void {
  if (!tenant.source.isBuiltIn) {
    throw new Refusal(
      'FORBIDDEN',
      'This catalog is an attached table: its products cannot be created or deleted.',
    );
  }
  enforceLimit(rows, limits.mutationRows, 'rows in a mutation');
}

export function countVariants(inputs: readonly ProductInput[]): number {
  return inputs.reduce((sum, { variants }) => sum + (variants?.length ?? 0), 0);
}

/** Postgres's own message may show what the caller is not meant to see. */
function ruleError(error: unknown, argument: string): UserError[] {
  if (!breaksTableRule(error)) throw error;
  return [userError('INVALID_VALUE', [argument], 'A rule of the table rejects this change.')];
}

const overruled = (key: string) => `A trigger of the table skips or alters the change to ${quoted(key)}.`;

function storing(tenant: Tenant, patches: readonly ProductPatch[], actor?: string): Work<ProductsResult> {
  const keys = patches.map(({ key }) => key);
  const all = patchesOf(patches);
  return async (query, rollBack) => {
    const refuse = (errors: UserError[]) => {
      rollBack();
      return rejected(errors.sort((a, b) => Number(a.field[1]) - Number(b.field[1])));
    };
    await holdTenant(query, tenant.id);
    await lockPatched(query, tenant.id, all);
    const problems = await findKeyProblems(query, tenant.id, all);
    if (problems.length > 0) {
      return refuse(
        problems.map(({ productKey, rule, path, message }) => {
          const code = rule === 'ownValue' ? 'INVALID_VALUE' : 'DUPLICATE_KEY';
          return userError(code, ['products', keys.indexOf(productKey), ...path], message);
        }),
      );
    }

    const author = (await findUnstored(query, tenant.id, all)).length > 0 ? newAuthor(actor) : undefined;
    if (author) {
      await query(signature(author));
      if (patches.some(({ variants }) => variants)) await removeUnlistedVariants(query, tenant.id, all);
      await storePatches(query, tenant.id, all);
      const unstored = await findUnstored(query, tenant.id, all);
      if (unstored.length > 0) {
        return refuse(
          unstored.map((key) => userError('INVALID_VALUE', ['products', keys.indexOf(key)], overruled(key))),
        );
      }
    }
    const written = await readWritten(query, tenant, keys);
    const products = keys.flatMap((key) => written.get(key) ?? []);
    return { products, userErrors: [], replayed: false, changeId: author?.changeId ?? null };
  };
}

export async function upsertProducts(
  tenant: Tenant,
  writing: Writing,
  inputs: readonly ProductInput[],
  actor: string | undefined,
): Promise<ProductsResult> {
  assertEditable(tenant, inputs.length);
  enforceLimit(countVariants(inputs), limits.mutationVariants, 'variants in a mutation');
  const check = new InputCheck(tenant);
  const patches = inputs.map((input, index) => productPatch(check, input, ['products', index]));
  if (check.rejection) return check.rejection;
  const locales = new Set([...tenant.locales, ...patches.flatMap(({ names }) => Object.keys(names ?? {}))]);
  if (locales.size > tenant.locales.length)
    enforceLimit(locales.size, limits.tenantLocales, 'locales in a tenant');

  const result = await writing
    .commit(storing(tenant, patches, actor))
    .catch((error: unknown) => rejected(ruleError(error, 'products')));
  if (result.userErrors.length > 0) return result;
  writing.wrote(patches.map(({ key }) => key));
  writing.placed(patches.flatMap(({ variants = [] }) => variants.map(({ key }) => key)));
  return result;
}

/** Gives the keys that existed. Deleting what is already gone is no error, so that a retry is safe. */
export async function deleteProducts(
  tenant: Tenant,
  writing: Writing,
  keys: readonly string[],
  actor: string | undefined,
): Promise<{ deletedKeys: string[]; userErrors: UserError[] }> {
  assertEditable(tenant, keys.length);
  const possible = keys.flatMap((key) => lookupKey(tenant, key) ?? []);
  const result = await writing
    .commit(async (query, rollBack) => {
      await query(signature(newAuthor(actor)));
      const { found, kept } = await deleteRows(query, tenant.id, possible);
      if (kept.length === 0) return { deletedKeys: found, userErrors: [] };
      rollBack();
      const userErrors = kept.map((key) =>
        userError('INVALID_VALUE', ['keys', keys.indexOf(key)], overruled(key)),
      );
      return { deletedKeys: [], userErrors };
    })
    .catch((error: unknown) => ({ deletedKeys: [], userErrors: ruleError(error, 'keys') }));
  writing.wrote(result.deletedKeys);
  return result;
}
