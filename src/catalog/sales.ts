import { quoted, Refusal, unavailable } from '../domain/errors.ts';
import { canonicalKey } from '../domain/keys.ts';
import { enforceLength, limits } from '../domain/limits.ts';
import { formatMinor, minorBounds } from '../domain/money.ts';
import { defaultList, type PriceList } from '../domain/prices.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import { type Query, sqlState } from '../postgres/connections.ts';
import { newAuthor, signature } from '../postgres/prices/author.ts';
import { holdList } from '../postgres/prices/lists.ts';
import {
  countPrices,
  findVariants,
  givenPrices,
  insertSale,
  reducedPrices,
  removeSale,
  type Sale,
  type SalePrices,
  transactionTime,
} from '../postgres/prices/sales.ts';
import { holdTenant } from '../postgres/tenants.ts';
import { InputCheck, type UserError } from './input-check.ts';
import { type ListingInput, selectionOf } from './listing.ts';
import type { Writing } from './writing.ts';

interface GivenPrice {
  readonly key: string;
  readonly amount: string;
  readonly ifAmountIs?: string | null;
  readonly compareAt?: string | null;
}

export interface SaleInput {
  readonly key: string;
  readonly list?: string | null;
  readonly startsAt?: number | null;
  readonly endsAt?: number | null;
  readonly dryRun?: boolean | null;
  readonly prices?: readonly GivenPrice[] | null;
  readonly percentOff?: string | null;
  readonly filter?: ListingInput['filter'];
}

export interface SaleResult {
  readonly sale: Sale | null;
  readonly userErrors: readonly UserError[];
  readonly changeId: string | null;
}

/** A sale may have any number of prices, so only the first faults are named. */
function rejectionOf({ rejection }: InputCheck): SaleResult | undefined {
  return (
    rejection && {
      sale: null,
      userErrors: rejection.userErrors.slice(0, limits.mutationRows),
      changeId: null,
    }
  );
}

/** Gives a sale's prices within its transaction. */
type Pricer = (query: Query, check: InputCheck) => Promise<SalePrices>;

export function requireOwnPrices({ source }: Tenant): void {
  if (source.isBuiltIn) return;
  throw new Refusal(
    'FORBIDDEN',
    'This catalog is attached, so its sales and price history are up to the system that owns its tables.',
  );
}

function isKey(key: string): boolean {
  enforceLength(key, limits.keyCharacters, 'a key');
  return canonicalKey('text', key) !== undefined;
}

function byAmounts(
  tenant: Tenant,
  list: PriceList,
  prices: readonly GivenPrice[],
  check: InputCheck,
): Pricer {
  const wanted = prices.map(({ key, amount, ifAmountIs, compareAt }, index) => {
    const at = (field: string) => ['input', 'prices', index, field];
    if (compareAt != null)
      check.fail('INVALID_VALUE', at('compareAt'), 'A sale is compared with the regular price.');
    return {
      at,
      key: check.distinctKey(key, at('key'), 'NOT_FOUND', 'variant'),
      minor: check.minor(amount, at('amount'), list),
      expected: ifAmountIs && check.minor(ifAmountIs, at('ifAmountIs'), list),
    };
  });

  return async (query, check) => {
    const found = await findVariants(
      query,
      tenant,
      list.id,
      wanted.map(({ key }) => key),
    );
    const byKey = new Map(found.map((variant) => [variant.variant_key, variant]));
    const shown = (minor: string | null) => (minor === null ? 'unpriced' : formatMinor(minor, list.digits));
    const rows = wanted.flatMap(({ key, at, minor, expected }) => {
      const variant = byKey.get(key);
      if (!variant) check.fail('NOT_FOUND', at('key'), `There is no variant ${quoted(key)}.`);
      else if (expected && expected !== variant.regular) {
        const message = `${quoted(key)} is ${shown(variant.regular)}, not ${shown(expected)}.`;
        check.fail('PRICE_CHANGED', at('ifAmountIs'), message);
      }
      return variant ? { ...variant, minor } : [];
    });
    return givenPrices(rows);
  };
}

function pricerOf(tenant: Tenant, list: PriceList, input: SaleInput, check: InputCheck): Pricer | undefined {
  const { prices, percentOff, filter } = input;
  if (prices != null && percentOff == null && filter == null) return byAmounts(tenant, list, prices, check);
  if (prices != null || percentOff == null) {
    check.fail('INVALID_VALUE', ['input'], 'Give either `prices`, or `percentOff` with any `filter`.');
    return undefined;
  }
  const { ceiling } = minorBounds(percentOff, 0);
  if (ceiling < 1n || ceiling > 100n) {
    check.fail(
      'INVALID_AMOUNT',
      ['input', 'percentOff'],
      `A sale takes off more than 0% and at most 100%, not ${percentOff}%.`,
    );
  }
  const reduced = reducedPrices(tenant, selectionOf(list, { filter }), percentOff);
  return async () => reduced;
}

/** A product can gain variants, or an import add a sale of this key, while the prices are being worked out. */
function explainCollision(error: unknown): never {
  if (!sqlState(error)?.startsWith('23')) throw error;
  throw unavailable('The catalog changed under this sale, which was not applied.', error);
}

export async function scheduleSale(
  tenant: Tenant,
  writing: Writing,
  actor: string | undefined,
  input: SaleInput,
): Promise<SaleResult> {
  requireOwnPrices(tenant);
  const { key, dryRun } = input;
  const endsAt = input.endsAt ?? null;
  const listId = input.list ?? defaultList;
  const list = tenant.lists.get(listId);
  const lackList = (check: InputCheck) =>
    check.fail('NOT_FOUND', ['input', 'list'], `There is no price list ${quoted(listId)}.`);

  const given = new InputCheck(tenant);
  if (!isKey(key)) given.fail('INVALID_VALUE', ['input', 'key'], `${quoted(key)} cannot be a sale's key.`);
  if ((endsAt ?? Infinity) <= (input.startsAt ?? -Infinity)) {
    given.fail('INVALID_VALUE', ['input', 'endsAt'], 'A sale must end after it starts.');
  }
  if (!list) lackList(given);
  const pricer = list && pricerOf(tenant, list, input, given);
  if (given.rejection || !list || !pricer) return rejectionOf(given) as SaleResult;

  const author = newAuthor(actor);
  return writing.commit(async (query, rollBack) => {
    const check = new InputCheck(tenant);
    await holdTenant(query, tenant.id);
    if (!(await holdList(query, tenant.id, list))) lackList(check);
    const now = await transactionTime(query);
    if ((endsAt ?? Infinity) <= now)
      check.fail('INVALID_VALUE', ['input', 'endsAt'], 'That end has already passed.');
    const prices = await pricer(query, check);
    const rejection = rejectionOf(check);
    if (rejection || dryRun) rollBack();
    if (rejection) return rejection;

    await query(signature(author));
    // Also in a dry run, since a filter by price must not see the sale that is being replaced.
    await removeSale(query, tenant.id, key);
    const sale = { key, list: list.id, startsAt: input.startsAt ?? now, endsAt };
    const variantCount = await (dryRun
      ? countPrices(query, tenant.id, prices)
      : insertSale(query, tenant.id, sale, prices).catch(explainCollision));
    return { sale: { ...sale, variantCount }, userErrors: [], changeId: dryRun ? null : author.changeId };
  }, 'bulk');
}

/** Gives the sale as it had been scheduled. */
export async function cancelSale(
  tenant: Tenant,
  writing: Writing,
  actor: string | undefined,
  key: string,
): Promise<SaleResult> {
  requireOwnPrices(tenant);
  const author = newAuthor(actor);
  const cancel = async (query: Query) => {
    await query(signature(author));
    return removeSale(query, tenant.id, key);
  };
  const sale = isKey(key) && (await writing.commit(cancel, 'bulk'));
  if (sale) return { sale, userErrors: [], changeId: author.changeId };
  const message = `No sale ${quoted(key)} is running or still to come.`;
  return { sale: null, userErrors: [{ code: 'NOT_FOUND', field: ['key'], message }], changeId: null };
}
