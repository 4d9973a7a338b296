import { quoted, Refusal } from './errors.ts';

/** The type of the column that holds a table's product keys. */
export type KeyType = 'text' | 'integer' | 'bigint' | 'uuid';

/** A tenant id has no colon, so no two tenant and key pairs spell the same cache key. */
const tenantIdPattern = /^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$/;

export function isTenantId(id: string): boolean {
  return tenantIdPattern.test(id);
}

export function assertTenantId(id: string): void {
  if (isTenantId(id)) return;
  throw new Refusal(
    'BAD_USER_INPUT',
    `${quoted(id)} is not a tenant id: use 1 to 64 letters, digits, "_", "." or "-", starting with a letter or digit.`,
  );
}

/** Postgres cannot store a NUL, and a lone surrogate would reach it as another character. */
export function isStorable(text: string): boolean {
  return text.isWellFormed() && !text.includes('\0');
}

function canonicalInteger(key: string, bits: number): string | undefined {
  if (!/^[+-]?\d+$/.test(key)) return undefined;
  const value = BigInt(key);
  return BigInt.asIntN(bits, value) === value ? value.toString() : undefined;
}

/**
 * The one spelling under which Postgres prints this key, and so the one the change log uses.
 * Undefined for a key that a column of this type cannot hold.
 */
export function canonicalKey(type: KeyType, key: string): string | undefined {
  switch (type) {
    case 'text':
      return key !== '' && isStorable(key) ? key : undefined;
    case 'integer':
      return canonicalInteger(key, 32);
    case 'bigint':
      return canonicalInteger(key, 64);
    case 'uuid':
      return /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/
        .exec(key.toLowerCase())
        ?.slice(1)
        .join('-');
  }
}
