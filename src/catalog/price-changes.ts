import { quoted } from '../domain/errors.ts';
import { formatMinor } from '../domain/money.ts';
import { defaultList, type Price, type PriceList, priceAt } from '../domain/prices.ts';
import type { Product } from '../domain/product.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Query } from '../postgres/connections.ts';
import { type Author, signedByVariantSql, signedSql } from '../postgres/prices/author.ts';
import type { Bind } from '../postgres/statement.ts';
import { lockListPrices, storeListPrices } from '../postgres/writes/list-prices.ts';
import { byIndex } from '../postgres/writes/patches.ts';
import {
  findUnstorable,
  type Held,
  isApplied,
  lockOwners,
  lockVariants,
  type PriceChange,
  storeRegularPrices,
} from '../postgres/writes/prices.ts';
import { readWritten } from '../postgres/writes/products.ts';
import { type ProductsResult, rejected, type UserError, userError } from './input-check.ts';

/** One `setPrices` whose input is well formed. */
export interface PriceRequest {
  readonly list: PriceList;
  readonly changes: readonly PriceChange[];
  readonly author: Author;
}

type Regular = ReadonlyMap<string, Pick<Held, 'amount' | 'compareAt'>>;

export const rowPath = (index: number, field: string) => ['input', 'prices', index, field];

const keysOf = ({ changes }: PriceRequest) => changes.map(({ key }) => key);

const ownersOf = (keys: readonly string[], held: ReadonlyMap<string, Held>) => [
  ...new Set(keys.flatMap((key) => held.get(key)?.productKey ?? [])),
];

function regularRows(product: Product | undefined, key: string, list: string): Price[] {
  const rows =
    list === defaultList
      ? product?.variants.find((variant) => variant.key === key)?.prices
      : product?.writtenPrices?.get(list)?.find(([variantKey]) => variantKey === key)?.[1];
  return rows?.filter(({ isSale }) => !isSale) ?? [];
}

function unmetConditions({ list, changes }: PriceRequest, regular: Regular): UserError[] {
  const shown = (minor: string | null) => (minor === null ? 'unpriced' : formatMinor(minor, list.digits));
  return changes.flatMap(({ key, expected }, index) => {
    const amount = regular.get(key)?.amount;
    if (expected === null || amount === undefined || expected === amount) return [];
    const message = `${quoted(key)} is ${shown(amount)}, not ${shown(expected)}.`;
    return userError('PRICE_CHANGED', rowPath(index, 'ifAmountIs'), message);
  });
}

async function unstorableAmounts(
  query: Query,
  tenant: Tenant,
  { changes }: PriceRequest,
): Promise<UserError[]> {
  const errors: UserError[] = [];
  for (const field of ['amount', 'compareAt'] as const) {
    const unstorable = new Set(
      await findUnstorable(
        query,
        tenant,
        field,
        changes.flatMap((it) => it[field] ?? []),
      ),
    );
    for (const [index, { [field]: minor }] of changes.entries()) {
      if (minor == null || !unstorable.has(minor)) continue;
      const column = field === 'amount' ? 'The price column cannot' : 'No compareAt column can';
      const message = `${column} hold ${formatMinor(minor, tenant.digits)} exactly.`;
      errors.push(userError('PRICE_NOT_STORABLE', rowPath(index, field), message));
    }
  }
  return errors;
}

/** The answer to a request that has been written, or its errors if the tables do not show what it asked for. */
function outcome(
  { list, changes, author }: PriceRequest,
  held: ReadonlyMap<string, Held>,
  before: Regular,
  written: ReadonlyMap<string, Product>,
): ProductsResult {
  const errors = changes.flatMap((change, index) => {
    const rows = regularRows(written.get(held.get(change.key)?.productKey ?? ''), change.key, list.id);
    if (rows.some((row) => isApplied(change, row))) return [];
    const message = `A trigger of the table skips or alters the price of ${quoted(change.key)}.`;
    return userError('PRICE_NOT_STORABLE', rowPath(index, 'amount'), message);
  });
  if (errors.length > 0) return rejected(errors);
  return {
    products: ownersOf(
      changes.map(({ key }) => key),
      held,
    ).flatMap((key) => written.get(key) ?? []),
    userErrors: [],
    replayed: false,
    changeId: changes.every((change) => isApplied(change, before.get(change.key))) ? null : author.changeId,
  };
}

/** A variant that has no row of its own in a list has the regular price of the lists beneath. */
async function inherited(
  query: Query,
  tenant: Tenant,
  list: string,
  held: ReadonlyMap<string, Held>,
  keys: string[],
) {
  const products = keys.length > 0 ? await readWritten(query, tenant, ownersOf(keys, held), list) : undefined;
  return keys.map((key) => {
    const rows = regularRows(products?.get(held.get(key)?.productKey ?? ''), key, list);
    return [key, priceAt(rows, 0)] as const;
  });
}

/** Waits for the rows that it needs. If it gives errors, the transaction must be rolled back. */
export async function changeAlone(
  query: Query,
  tenant: Tenant,
  request: PriceRequest,
): Promise<ProductsResult> {
  const { list, changes, author } = request;
  const keys = keysOf(request);
  if (tenant.source.isBuiltIn) await query(byIndex);
  const products = tenant.source.isBuiltIn ? await lockOwners(query, tenant.id, keys) : [];
  const held = await lockVariants(query, tenant, keys, 'wait');
  const own = list.id === defaultList ? held : await lockListPrices(query, tenant.id, list.id, held);
  const lacking = changes.flatMap(({ key, expected }) =>
    expected !== null && held.has(key) && !own.has(key) ? key : [],
  );
  const regular = new Map([...own, ...(await inherited(query, tenant, list.id, held, lacking))]);

  const errors = [
    ...keys.flatMap((key, index) => {
      if (held.has(key)) return [];
      const message = products.includes(key)
        ? `The product ${quoted(key)} has variants, and so no price of its own. Give their keys.`
        : `There is no product or variant ${quoted(key)}.`;
      return userError(
        products.includes(key) ? 'INVALID_VALUE' : 'NOT_FOUND',
        rowPath(index, 'key'),
        message,
      );
    }),
    ...unmetConditions(request, regular),
    ...(await unstorableAmounts(query, tenant, request)),
  ];
  if (errors.length > 0) return rejected(errors.sort((a, b) => Number(a.field[2]) - Number(b.field[2])));

  const signed = (bind: Bind) => signedSql(author, bind);
  if (list.id === defaultList) await storeRegularPrices(query, tenant, changes, held, signed);
  else await storeListPrices(query, tenant.id, list.id, changes, held, own, signed);
  return outcome(request, held, own, await readWritten(query, tenant, ownersOf(keys, held), list.id));
}

/**
 * For requests in the default list that name different variants. It waits for no row, and gives no result for a
 * request that has to be run alone: one whose variant is locked or missing, or all if a trigger interferes.
 */
export async function changeTogether(
  query: Query,
  rollBack: () => void,
  tenant: Tenant,
  requests: readonly PriceRequest[],
): Promise<Map<PriceRequest, ProductsResult>> {
  const held = await lockVariants(query, tenant, requests.flatMap(keysOf), 'skip');
  const results = new Map<PriceRequest, ProductsResult>();
  const ready: PriceRequest[] = [];
  for (const request of requests.filter(({ changes }) => changes.every(({ key }) => held.has(key)))) {
    const errors = unmetConditions(request, held);
    if (errors.length > 0) results.set(request, rejected(errors));
    else ready.push(request);
  }
  if (ready.length === 0) return results;

  const authors = ready.flatMap(({ changes, author }) => changes.map(({ key }) => [key, author] as const));
  const changes = ready.flatMap((request) => request.changes);
  const [, written] = await Promise.all([
    storeRegularPrices(query, tenant, changes, held, (bind) => signedByVariantSql(authors, bind)),
    readWritten(query, tenant, ownersOf(ready.flatMap(keysOf), held)),
  ]);
  for (const request of ready) {
    const result = outcome(request, held, held, written);
    if (result.userErrors.length > 0) {
      rollBack();
      return new Map();
    }
    results.set(request, result);
  }
  return results;
}
