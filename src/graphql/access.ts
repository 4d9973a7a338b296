import type { Grant } from '../auth/grant.ts';
import { readScope, writeScope } from '../auth/tokens.ts';
import { quoted, Refusal } from '../domain/errors.ts';
import { defaultList, listChain, type PriceList } from '../domain/prices.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';

// What a token may see is decided here, and only by what `Grant.rights` names, since answers are shared by that.

const lacks = (scope: string) => new Refusal('FORBIDDEN', `This needs a token with the scope ${scope}.`);

export function requireRead({ canRead }: Grant): void {
  if (!canRead) throw lacks(readScope);
}

export function requireWrite({ canWrite }: Grant): void {
  if (!canWrite) throw lacks(writeScope);
}

/** A list shows the prices of those beneath it, and a token that names one may see all that it shows. */
function mayRead({ canWrite, lists }: Grant, tenant: Tenant, list: PriceList): boolean {
  if (canWrite || (list.over === null && !list.isPrivate)) return true;
  for (const id of listChain(tenant.lists, list.id)) {
    if (lists.includes(id)) return true;
    if (tenant.lists.get(id)?.isPrivate) return false;
  }
  return true;
}

/** Refuses a list that does not exist, or that shows prices which the token may not see. */
export function priceListOf(
  { tenant, grant }: { readonly tenant: Tenant; readonly grant: Grant },
  id: string | null | undefined,
): PriceList {
  const list = tenant.lists.get(id ?? defaultList);
  if (!list) throw new Refusal('BAD_USER_INPUT', `There is no price list ${quoted(id ?? '')}.`);
  if (mayRead(grant, tenant, list)) return list;
  throw new Refusal('FORBIDDEN', `This token may not read the price list ${quoted(list.id)}.`);
}
