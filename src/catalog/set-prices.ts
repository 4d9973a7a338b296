import { hash } from 'node:crypto';
import { quoted, Refusal } from '../domain/errors.ts';
import { isStorable } from '../domain/keys.ts';
import { enforceLength, enforceLimit, limits } from '../domain/limits.ts';
import { defaultList, type PriceList } from '../domain/prices.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Work } from '../postgres/connections.ts';
import { newAuthor } from '../postgres/prices/author.ts';
import { holdList } from '../postgres/prices/lists.ts';
import { holdersOf, type PriceChange } from '../postgres/writes/prices.ts';
import { breaksTableRule } from '../postgres/writes/products.ts';
import { keepReceipt, takeKey } from '../postgres/writes/receipts.ts';
import { InputCheck, type ProductsResult, rejected, userError } from './input-check.ts';
import { changeAlone, type PriceRequest, rowPath } from './price-changes.ts';
import type { Writing } from './writing.ts';

export interface SetPricesInput {
  readonly prices: readonly {
    key: string;
    amount: string;
    ifAmountIs?: string | null;
    compareAt?: string | null;
  }[];
  readonly list?: string | null;
  readonly currencyCode?: string | null;
  readonly idempotencyKey?: string | null;
  readonly dryRun?: boolean | null;
}

const idempotencyPath = ['input', 'idempotencyKey'];

const unknownList = (id: string) =>
  rejected([userError('NOT_FOUND', ['input', 'list'], `There is no price list ${quoted(id)}.`)]);

function readChanges(list: PriceList, input: SetPricesInput, check: InputCheck): PriceChange[] {
  const { prices, currencyCode, idempotencyKey } = input;
  if (currencyCode != null && currencyCode.toUpperCase() !== list.currency) {
    const message = `Prices here are in ${list.currency}, not ${quoted(currencyCode)}.`;
    check.fail('CURRENCY_MISMATCH', ['input', 'currencyCode'], message);
  }
  if (idempotencyKey != null) {
    enforceLength(idempotencyKey, limits.keyCharacters, 'an idempotency key');
    if (idempotencyKey === '' || !isStorable(idempotencyKey)) {
      check.fail('INVALID_VALUE', idempotencyPath, `${quoted(idempotencyKey)} cannot be an idempotency key.`);
    }
  }
  return prices.map(({ key, amount, ifAmountIs, compareAt }, index) => ({
    key: check.distinctKey(key, rowPath(index, 'key'), 'NOT_FOUND', 'variant'),
    amount: check.minor(amount, rowPath(index, 'amount'), list),
    expected: ifAmountIs == null ? null : check.minor(ifAmountIs, rowPath(index, 'ifAmountIs'), list),
    compareAt: compareAt == null ? compareAt : check.minor(compareAt, rowPath(index, 'compareAt'), list),
  }));
}

/** Receipts outlive an upgrade, so what a request leaves out must add nothing to its hash. */
function hashOf({ list, changes }: PriceRequest): string {
  const rows = changes.map(({ key, amount, expected, compareAt }) =>
    compareAt === undefined ? [key, amount, expected] : [key, amount, expected, compareAt],
  );
  return hash('sha256', JSON.stringify(list.id === defaultList ? rows : [list.id, rows]));
}

function changing(tenant: Tenant, request: PriceRequest, input: SetPricesInput): Work<ProductsResult> {
  const key = input.dryRun ? null : input.idempotencyKey;
  return async (query, rollBack) => {
    const receipt = key && (await takeKey(query, tenant.id, key));
    if (receipt) {
      rollBack();
      const { requestHash, ...answer } = receipt;
      if (requestHash === hashOf(request)) return { ...answer, userErrors: [], replayed: true };
      const message = `${quoted(key)} was already used for other prices.`;
      return rejected([userError('IDEMPOTENCY_CONFLICT', idempotencyPath, message)]);
    }
    const isListed = await holdList(query, tenant.id, request.list);
    const result = isListed ? await changeAlone(query, tenant, request) : unknownList(request.list.id);
    if (input.dryRun || result.userErrors.length > 0) {
      rollBack();
      return { ...result, changeId: null };
    }
    if (key) await keepReceipt(query, tenant.id, key, { ...result, requestHash: hashOf(request) });
    return result;
  };
}

export async function setPrices(
  tenant: Tenant,
  writing: Writing,
  input: SetPricesInput,
  actor: string | undefined,
): Promise<ProductsResult> {
  const { source } = tenant;
  if (!source.mapping.writable || holdersOf(source).length === 0) {
    throw new Refusal(
      'FORBIDDEN',
      'This catalog is an attached table that was not attached with --writable.',
    );
  }
  enforceLimit(input.prices.length, limits.mutationRows, 'rows in a mutation');
  const list = tenant.lists.get(input.list ?? defaultList);
  if (!list) return unknownList(input.list ?? '');
  const check = new InputCheck(tenant);
  if (list.id !== defaultList && !source.isBuiltIn) {
    check.fail(
      'INVALID_VALUE',
      ['input', 'list'],
      'Only the default list of an attached table can be written.',
    );
  }
  const request = { list, changes: readChanges(list, input, check), author: newAuthor(actor) };
  if (check.rejection) return check.rejection;

  const mayShare =
    source.isBuiltIn && list.id === defaultList && !input.dryRun && input.idempotencyKey == null;
  const result =
    (mayShare && (await writing.share(request))) ||
    (await writing.commit(changing(tenant, request, input)).catch((error: unknown) => {
      if (!breaksTableRule(error)) throw error;
      // Postgres's own message may show columns that are not mapped.
      const message = 'A rule of the table rejects one of these prices.';
      return rejected([userError('PRICE_NOT_STORABLE', ['input', 'prices'], message)]);
    }));
  if (!input.dryRun && !result.replayed)
    writing.wrote(
      result.products.map(({ key }) => key),
      list.id,
    );
  // Only the built-in tables have a history.
  return source.isBuiltIn ? result : { ...result, changeId: null };
}
