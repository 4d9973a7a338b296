import { hash } from 'node:crypto';
import { quoted, Refusal } from '../domain/errors.ts';
import { isStorable } from '../domain/keys.ts';
import { enforceLength, enforceLimit, limits } from '../domain/limits.ts';
import { formatMinor } from '../domain/money.ts';
import type { Product } from '../domain/product.ts';
import { writeOnce } from '../postgres/catalog/idempotency.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import {
  breaksTableRule,
  type PriceChange,
  type PriceOutcome,
  updatePrices,
} from '../postgres/catalog/writes.ts';
import type { Query } from '../postgres/connections.ts';
import { InputCheck, type ProductsResult } from './input-check.ts';
import type { Writing } from './writing.ts';

export interface SetPricesInput {
  readonly prices: readonly { key: string; amount: string; ifAmountIs?: string | null }[];
  readonly currencyCode?: string | null;
  readonly idempotencyKey?: string | null;
  readonly dryRun?: boolean | null;
}

const rowPath = (index: number, field: string) => ['input', 'prices', index, field];
const idempotencyPath = ['input', 'idempotencyKey'];

function readChanges(tenant: Tenant, input: SetPricesInput, check: InputCheck): PriceChange[] {
  const { prices, currencyCode, idempotencyKey } = input;
  enforceLimit(prices.length, limits.mutationRows, 'rows in a mutation');
  if (currencyCode != null && currencyCode.toUpperCase() !== tenant.currency) {
    const message = `Prices here are in ${tenant.currency}, not ${quoted(currencyCode)}.`;
    check.fail('CURRENCY_MISMATCH', ['input', 'currencyCode'], message);
  }
  if (idempotencyKey != null) {
    enforceLength(idempotencyKey, limits.keyCharacters, 'an idempotency key');
    if (idempotencyKey === '' || !isStorable(idempotencyKey)) {
      check.fail('INVALID_VALUE', idempotencyPath, `${quoted(idempotencyKey)} cannot be an idempotency key.`);
    }
  }
  return prices.map(({ key, amount, ifAmountIs }, index) => ({
    key: check.distinctKey(key, rowPath(index, 'key'), 'NOT_FOUND'),
    minor: check.minor(amount, rowPath(index, 'amount')),
    expectedMinor: ifAmountIs == null ? null : check.minor(ifAmountIs, rowPath(index, 'ifAmountIs')),
  }));
}

function report(
  tenant: Tenant,
  changes: PriceChange[],
  outcomes: PriceOutcome[],
  dryRun: boolean,
): ProductsResult {
  const check = new InputCheck(tenant);
  const amount = (minor: string | null) => (minor === null ? 'unpriced' : formatMinor(minor, tenant.digits));
  const products: Product[] = [];
  for (const [index, { key, minor, expectedMinor }] of changes.entries()) {
    const { problem, product } = outcomes[index] ?? {};
    if (!product) {
      check.fail('NOT_FOUND', rowPath(index, 'key'), `There is no product ${quoted(key)}.`);
    } else if (problem === 'PRICE_CHANGED') {
      const message = `${quoted(key)} is ${amount(product.variants[0]?.prices[0]?.amount ?? null)}, not ${amount(expectedMinor)}.`;
      check.fail(problem, rowPath(index, 'ifAmountIs'), message);
    } else if (problem) {
      check.fail(problem, rowPath(index, 'amount'), `The price column cannot hold ${amount(minor)} exactly.`);
    } else {
      products.push(
        dryRun
          ? { ...product, variants: product.variants.map((it) => ({ ...it, prices: [{ amount: minor }] })) }
          : product,
      );
    }
  }
  return check.rejection ?? { products, userErrors: [], replayed: false };
}

export async function setPrices(
  tenant: Tenant,
  writing: Writing,
  input: SetPricesInput,
): Promise<ProductsResult> {
  if (!tenant.source.mapping.writable) {
    throw new Refusal(
      'FORBIDDEN',
      'This catalog is an attached table that was not attached with --writable.',
    );
  }
  const check = new InputCheck(tenant);
  const changes = readChanges(tenant, input, check);
  if (check.rejection) return check.rejection;

  const dryRun = input.dryRun ?? false;
  const apply = async (query: Query) =>
    report(tenant, changes, await updatePrices(query, tenant, changes, dryRun), dryRun);

  const applyOnce = async (query: Query, rollBack: () => void, key: string): Promise<ProductsResult> => {
    const requestHash = hash('sha256', JSON.stringify(changes.map((change) => Object.values(change))));
    const result = await writeOnce(query, rollBack, { tenantId: tenant.id, key, requestHash }, () =>
      apply(query),
    );
    if ('userErrors' in result) return result;
    if (result.requestHash !== requestHash) {
      check.fail(
        'IDEMPOTENCY_CONFLICT',
        idempotencyPath,
        `${quoted(key)} was already used for other prices.`,
      );
    }
    return check.rejection ?? { products: result.products, userErrors: [], replayed: true };
  };

  const { idempotencyKey } = input;
  const result = await writing
    .commit((query, rollBack) =>
      idempotencyKey == null || dryRun ? apply(query) : applyOnce(query, rollBack, idempotencyKey),
    )
    .catch((error: unknown) => {
      // Postgres's own message may show columns that are not mapped.
      if (breaksTableRule(error)) {
        check.fail(
          'PRICE_NOT_STORABLE',
          ['input', 'prices'],
          'A rule of the table rejects one of these prices.',
        );
      }
      if (check.rejection) return check.rejection;
      throw error;
    });
  if (!dryRun && !result.replayed) writing.wrote(result.products.map((product) => product.key));
  return result;
}
