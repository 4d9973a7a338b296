import currencyCodes from 'currency-codes';
import { quoted, Refusal } from './errors.ts';

export interface Currency {
  /** ISO 4217 code. */
  readonly currency: string;
  /** ISO 4217 digits after the decimal point. */
  readonly digits: number;
}

/** The largest Postgres bigint. */
export const maxMinor = 2n ** 63n - 1n;

const decimalPattern = /^(-?\d{1,40})(?:\.(\d{1,40}))?$/;

export function isDecimal(text: string): boolean {
  return decimalPattern.test(text);
}

/** Added to ISO 4217 since the package's table was published, by amendments 176 and 179. */
const newerCurrencies = [
  { code: 'XCG', digits: 2 },
  { code: 'XAD', digits: 2 },
];

export function currencyOf(code: string): Currency {
  const record =
    currencyCodes.code(code) ?? newerCurrencies.find((newer) => newer.code === code.toUpperCase());
  if (!record) throw new Refusal('BAD_USER_INPUT', `${quoted(code)} is not an ISO 4217 currency code.`);
  return { currency: record.code, digits: record.digits };
}

/** The whole minor units on either side of a decimal. They are equal when it needs no rounding. */
export function minorBounds(decimal: string, digits: number): { floor: bigint; ceiling: bigint } {
  const match = decimalPattern.exec(decimal);
  if (!match) throw new Refusal('BAD_USER_INPUT', `${quoted(decimal)} is not a decimal number.`);
  const fraction = match[2] ?? '';
  const truncated = BigInt(match[1] + fraction.slice(0, digits).padEnd(digits, '0'));
  if (!/[1-9]/.test(fraction.slice(digits))) return { floor: truncated, ceiling: truncated };
  return decimal.startsWith('-')
    ? { floor: truncated - 1n, ceiling: truncated }
    : { floor: truncated, ceiling: truncated + 1n };
}

/** A price in minor units, or a sentence saying why the decimal is not one. It never rounds. */
export function parsePrice(
  decimal: string,
  { currency, digits }: Currency,
): { minor: string; problem?: undefined } | { problem: string } {
  if (!isDecimal(decimal)) return { problem: `${quoted(decimal)} is not a number.` };
  const { floor, ceiling } = minorBounds(decimal, digits);
  if (floor < 0n) return { problem: `${decimal} is negative.` };
  if (floor !== ceiling) return { problem: `${decimal} has too many decimals: ${currency} has ${digits}.` };
  if (floor > maxMinor) return { problem: `${decimal} is too large.` };
  return { minor: floor.toString() };
}

/** Prints non-negative minor units with exactly the currency's digits. */
export function formatMinor(minor: string, digits: number): string {
  if (digits === 0) return minor;
  const padded = minor.padStart(digits + 1, '0');
  return `${padded.slice(0, -digits)}.${padded.slice(-digits)}`;
}
