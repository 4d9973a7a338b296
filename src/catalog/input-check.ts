import { quoted } from '../domain/errors.ts';
import { canonicalKey, isStorable } from '../domain/keys.ts';
import { enforceLength, limits } from '../domain/limits.ts';
import { type Currency, parsePrice } from '../domain/money.ts';
import type { Product } from '../domain/product.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';

export type UserErrorCode =
  | 'NOT_FOUND'
  | 'DUPLICATE_KEY'
  | 'INVALID_AMOUNT'
  | 'INVALID_VALUE'
  | 'CURRENCY_MISMATCH'
  | 'PRICE_CHANGED'
  | 'PRICE_NOT_STORABLE'
  | 'IDEMPOTENCY_CONFLICT';

export interface UserError {
  readonly code: UserErrorCode;
  readonly field: readonly string[];
  readonly message: string;
}

export interface ProductsResult {
  readonly products: readonly Product[];
  readonly userErrors: readonly UserError[];
  readonly replayed: boolean;
  readonly changeId: string | null;
}

export type Path = readonly (string | number)[];

export function userError(code: UserErrorCode, path: Path, message: string): UserError {
  return { code, field: path.map(String), message };
}

export function rejected(userErrors: readonly UserError[]): ProductsResult {
  return { products: [], userErrors, replayed: false, changeId: null };
}

/** The spelling of a key that caches and the change log use. Undefined if no product can have it. */
export function lookupKey(tenant: Tenant, key: string): string | undefined {
  enforceLength(key, limits.keyCharacters, 'a key');
  return canonicalKey(tenant.source.keyType, key);
}

/** Collects all that is wrong with a mutation's input, so that one answer names every bad row. */
export class InputCheck {
  readonly #errors: UserError[] = [];
  readonly #keys = { product: new Set<string>(), variant: new Set<string>() };
  readonly #tenant: Tenant;

  constructor(tenant: Tenant) {
    this.#tenant = tenant;
  }

  /** The answer to give, if anything was wrong. */
  get rejection(): ProductsResult | undefined {
    return this.#errors.length > 0 ? rejected(this.#errors) : undefined;
  }

  fail(code: UserErrorCode, path: Path, message: string): void {
    this.#errors.push(userError(code, path, message));
  }

  /** `whenImpossible` is the code for a key that nothing can have. */
  distinctKey(
    key: string,
    path: Path,
    whenImpossible: UserErrorCode,
    part: 'product' | 'variant' = 'product',
  ): string {
    const { keyType, variantKeyType } = this.#tenant.source;
    enforceLength(key, limits.keyCharacters, 'a key');
    const canonical = canonicalKey(part === 'product' ? keyType : variantKeyType, key);
    if (canonical === undefined)
      this.fail(whenImpossible, path, `No ${part} can have the key ${quoted(key)}.`);
    else if (this.#keys[part].has(canonical))
      this.fail('DUPLICATE_KEY', path, `The key ${quoted(key)} is given twice.`);
    else this.#keys[part].add(canonical);
    return canonical ?? key;
  }

  /** `what` completes "characters in …". */
  text(value: string, path: Path, limit: number | undefined, what: string): string {
    if (limit) enforceLength(value, limit, what);
    if (!isStorable(value)) this.fail('INVALID_VALUE', path, 'Text cannot hold a NUL or a lone surrogate.');
    return value;
  }

  minor(amount: string, path: Path, currency: Currency = this.#tenant): string {
    const price = parsePrice(amount, currency);
    if (price.problem === undefined) return price.minor;
    this.fail('INVALID_AMOUNT', path, price.problem);
    return '0';
  }
}
