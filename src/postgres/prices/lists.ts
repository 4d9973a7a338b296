import { quoted, Refusal } from '../../domain/errors.ts';
import { isTenantId } from '../../domain/keys.ts';
import { enforceLimit, limits } from '../../domain/limits.ts';
import { currencyOf } from '../../domain/money.ts';
import { defaultList, listChain, type PriceList } from '../../domain/prices.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { type CommandClient, inTransaction } from '../command-client.ts';
import type { Query } from '../connections.ts';
import { onlyRow } from '../statement.ts';
import { loadTenant } from '../tenants.ts';

const refuse = (message: string) => new Refusal('BAD_USER_INPUT', message);

/** Keeps the list until the transaction ends. False if it is gone, or no longer in that currency. */
export async function holdList(
  query: Query,
  tenantId: string,
  { id, currency }: PriceList,
): Promise<boolean> {
  if (id === defaultList) return true;
  const text =
    'select from shelfgate.price_lists where (tenant_id, id, currency) = ($1, $2, $3) for key share';
  return (await query({ text, values: [tenantId, id, currency] })).length > 0;
}

/** Changes to one tenant's lists take turns, so that each is checked against all the others. */
function withLists<Result>(
  client: CommandClient,
  tenantId: string,
  work: (tenant: Tenant) => Promise<Result>,
) {
  return inTransaction(client, async () => {
    await client.query('select from shelfgate.tenants where id = $1 for no key update', [tenantId]);
    return work(await loadTenant(client, tenantId));
  });
}

function checkBeneath({ lists }: Tenant, { over, currency, isPrivate }: PriceList): void {
  if (over === null) return;
  const beneath = lists.get(over);
  if (!beneath) throw refuse(`There is no price list ${quoted(over)} to lie over.`);
  if (beneath.currency !== currency) {
    throw refuse(`A list in ${currency} cannot lie over ${over}, which is in ${beneath.currency}.`);
  }
  if (beneath.isPrivate && !isPrivate) {
    throw refuse(`A public list would show the prices of ${over}, which is private: add --private.`);
  }
  enforceLimit(listChain(lists, over).length + 1, limits.priceListDepth, 'lists lying over one another');
}

/** Safe to repeat. A list can only lie over an older one and is never altered, so there can be no circle. */
export function addPriceList(client: CommandClient, tenantId: string, wanted: Omit<PriceList, 'digits'>) {
  return withLists(client, tenantId, (tenant) => insertPriceList(client, tenant, wanted));
}

/** The same, in a transaction that has locked the tenant and then read it. */
export async function insertPriceList(
  client: CommandClient,
  tenant: Tenant,
  wanted: Omit<PriceList, 'digits'>,
): Promise<PriceList> {
  const list = { ...wanted, ...currencyOf(wanted.currency) };
  const { id, currency, digits, over, isPrivate } = list;
  if (!isTenantId(id)) {
    throw refuse(
      `${quoted(id)} is not a list id: use 1 to 64 letters, digits, "_", "." or "-", starting with a letter or digit.`,
    );
  }
  const existing = tenant.lists.get(id);
  if (existing) {
    if (existing.currency === currency && existing.over === over && existing.isPrivate === isPrivate)
      return existing;
    throw refuse(`The price list ${id} already exists with another currency, --over or --private.`);
  }
  const prices = tenant.source.root.sourcesOf('price');
  if (!prices.some((price) => price.holderOf('list') || price.holderOf('currency'))) {
    throw refuse(
      `Tenant ${tenant.id} is attached, and its mapping gives prices neither a list nor a currency.`,
    );
  }
  enforceLimit(tenant.lists.size, limits.tenantPriceLists, 'price lists for a tenant');
  checkBeneath(tenant, list);
  await client.query(
    `insert into shelfgate.price_lists (tenant_id, id, currency, digits, over_id, is_private)
      values ($1, $2, $3, $4, $5, $6)`,
    [tenant.id, id, currency, digits, over, isPrivate],
  );
  return list;
}

/** Its prices, sales and history go with it, so one that has prices or sales is removed only with `apply`. */
export function removePriceList(client: CommandClient, tenantId: string, id: string, apply: boolean) {
  return withLists(client, tenantId, async ({ lists }) => {
    if (id === defaultList) throw refuse('The default list cannot be removed.');
    if (!lists.has(id)) throw refuse(`Tenant ${tenantId} has no price list ${quoted(id)}.`);
    const above = [...lists.values()].filter(({ over }) => over === id).map((list) => list.id);
    if (above.length > 0) throw refuse(`First remove the lists that lie over ${id}: ${above.join(', ')}.`);

    const values = [tenantId, id];
    await client.query(
      'select from shelfgate.price_lists where tenant_id = $1 and id = $2 for update',
      values,
    );
    const { rows } = await client.query<{ prices: number; sales: number }>(
      `select (select count(*)::int from shelfgate.list_prices where tenant_id = $1 and list_id = $2) as prices,
        (select count(*)::int from shelfgate.sales
          where tenant_id = $1 and list_id = $2 and (ends_at is null or ends_at > now())) as sales`,
      values,
    );
    const { prices, sales } = onlyRow(rows);
    if (prices + sales > 0 && !apply) {
      throw refuse(
        `The price list ${id} has ${prices} price(s) and ${sales} sale(s). Add --apply to remove it with them and their history.`,
      );
    }
    await client.query('delete from shelfgate.price_lists where tenant_id = $1 and id = $2', values);
  });
}
