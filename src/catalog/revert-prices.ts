import { quoted } from '../domain/errors.ts';
import { keptDays } from '../domain/price-history.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import { type Reverted, revertChange, type SomeKeys } from '../postgres/prices/revert.ts';
import type { UserError } from './input-check.ts';
import { requireOwnPrices } from './sales.ts';
import type { Writing } from './writing.ts';

export function spellKeys({ count, first }: SomeKeys): string {
  const more = count > first.length ? ` and ${count - first.length} more` : '';
  return first.map((key) => JSON.stringify(key)).join(', ') + more;
}

export function refusalOf(changeId: string, reverted: Exclude<Reverted, { outcome: 'done' }>): UserError {
  const field = ['changeId'];
  if (reverted.outcome === 'changed') {
    const message = `Nothing was undone, since these prices have been changed again: ${spellKeys(reverted.keys)}.`;
    return { code: 'PRICE_CHANGED', field, message };
  }
  const message = `No change ${quoted(changeId)} has altered a price in the last ${keptDays} days.`;
  return { code: 'NOT_FOUND', field, message };
}

export async function revertPrices(
  tenant: Tenant,
  writing: Writing,
  actor: string | undefined,
  changeId: string,
): Promise<{ variantCount: number; removedKeys: readonly string[]; userErrors: UserError[] }> {
  requireOwnPrices(tenant);
  return writing.commit(async (query, rollBack) => {
    const reverted = await revertChange(query, tenant.id, changeId, actor);
    if (reverted.outcome === 'done') {
      return { variantCount: reverted.variantCount, removedKeys: reverted.removed.first, userErrors: [] };
    }
    rollBack();
    return { variantCount: 0, removedKeys: [], userErrors: [refusalOf(changeId, reverted)] };
  }, 'bulk');
}
