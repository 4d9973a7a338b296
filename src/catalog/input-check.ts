import { quoted } from '../domain/errors.ts';
import { canonicalKey } from '../domain/keys.ts';
import { enforceLength, limits } from '../domain/limits.ts';
import { parsePrice } from '../domain/money.ts';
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
}

type Path = readonly (string | number)[];

/** The spelling of a key that caches and the change log use. Undefined if no product can have it. */
export function lookupKey(tenant: Tenant, key: string): string | undefined {
  enforceLength(key, limits.keyCharacters, 'a key');
  return canonicalKey(tenant.source.keyType, key);
}

/** Collects all that is wrong with a mutation's input, so that one answer names every bad row. */
export class InputCheck {
  readonly #errors: UserError[] = [];
  readonly #keys = new Set<string>();
  readonly #tenant: Tenant;

  constructor(tenant: Tenant) {
    this.#tenant = tenant;
  }

  /** The answer to give, if anything was wrong. */
  get rejection(): ProductsResult | undefined {
    return this.#errors.length > 0 ? { products: [], userErrors: this.#errors, replayed: false } : undefined;
  }

  fail(code: UserErrorCode, path: Path, message: string): void {
    this.#errors.push({ code, field: path.map(String), message });
  }

  /** `whenImpossible` is the code for a key that no product can have. */
  distinctKey(key: string, path: Path, whenImpossible: UserErrorCode): string {
    const canonical = lookupKey(this.#tenant, key);
    if (canonical === undefined)
      this.fail(whenImpossible, path, `No product can have the key ${quoted(key)}.`);
    else if (this.#keys.has(canonical))
      this.fail('DUPLICATE_KEY', path, `The key ${quoted(key)} is given twice.`);
    else this.#keys.add(canonical);
    return canonical ?? key;
  }

  minor(amount: string, path: Path): string {
    const price = parsePrice(amount, this.#tenant);
    if (price.problem === undefined) return price.minor;
    this.fail('INVALID_AMOUNT', path, price.problem);
    return '0';
  }
}
