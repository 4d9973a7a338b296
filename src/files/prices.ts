import { type Currency, formatMinor, parsePrice } from '../domain/money.ts';
import { signTest } from './currency-signs.ts';
import type { Invalid } from './file-error.ts';

export type DecimalMark = '.' | ',';

/** A cell's value as a plain decimal under each decimal mark with which it is well formed. */
export type Readings = Partial<Record<DecimalMark, string>>;

/** Thousands come in threes, or in twos and a last three as in India, and never start with a zero. */
function numberPattern(mark: string, groupMark: string): RegExp {
  const grouped = String.raw`[1-9]\d{0,2}([${groupMark} '٬])\d{3}(?:\2\d{3})*|[1-9]\d?(?:${groupMark}\d\d)+${groupMark}\d{3}`;
  return new RegExp(String.raw`^(\d*|${grouped})(?:[${mark}٫](\d+))?$`);
}
const patterns = { '.': numberPattern('.', ','), ',': numberPattern(',', '\\.') };

/** Arabic-Indic, Persian and full-width digits, and the spaces, apostrophes and direction marks around them. */
function toPlainDigits(cell: string): string {
  return cell
    .replaceAll(/\p{Cf}/gu, '')
    .replaceAll(/[٠-٩۰-۹０-９]/g, (digit) => String(digit.charCodeAt(0) % 16))
    .replaceAll(/[．，]/g, (mark) => mark.normalize('NFKC'))
    .replaceAll('،', ',')
    .replaceAll('’', "'")
    .replaceAll(/\s/g, ' ')
    .trim();
}

function plainDecimal(number: string, mark: DecimalMark): string | undefined {
  const [, whole, , fraction] = patterns[mark].exec(number) ?? [];
  if (whole === undefined) return undefined;
  return (whole.replaceAll(/\D/g, '') || '0') + (fraction ? `.${fraction}` : '');
}

/** Reads prices as people write them, in one currency. Nothing is rounded or passes through a float. */
export class PriceReader {
  readonly currency: Currency;
  readonly isOwnSign: (sign: string) => boolean;

  constructor(currency: Currency) {
    this.currency = currency;
    this.isOwnSign = signTest(currency.currency);
  }

  /** Null for a blank cell. */
  readings(cell: string): Readings | Invalid | null {
    if (cell.length > 100) return cell.trim() === '' ? null : { problem: 'is not a number' };
    const text = /^[\d.,]+$/.test(cell) ? cell : toPlainDigits(cell);
    if (text === '') return null;
    const scientific = /^(\d+)(?:[.,](\d+))?e([+-]?\d\d?)$/i.exec(text);
    if (scientific) return this.#scientific(scientific);
    // The dot of "Rs.50" belongs to the sign, and "12,-" is twelve.
    const [, before = '', number, after = ''] =
      /^(\D*?)((?:(?<!\p{L} ?)[.,٫])?\d(?:[\d.,' ٫٬]*\d)?)(?:[.,][-–]{1,2})?(\D*)$/u.exec(text) ?? [];
    if (number === undefined || /[.,٫]$/.test(before.replace(/\p{L}\.$/u, ''))) {
      return { problem: 'is not a number' };
    }
    if (/[-−(]/.test(before) || after.trim() === '-') return { problem: 'is negative' };
    if (!this.isOwnSign(before) || !this.isOwnSign(after)) {
      return { problem: `is not a number, or not a price in ${this.currency.currency}` };
    }
    return { '.': plainDecimal(number, '.'), ',': plainDecimal(number, ',') };
  }

  /** A spreadsheet rounds when it writes 1.2E+03, so the digits must reach down to the minor unit. */
  #scientific([, whole, fraction = '', exponent]: RegExpExecArray): Readings | Invalid {
    const decimals = fraction.length - Number(exponent);
    if (decimals < this.currency.digits)
      return { problem: 'is in scientific notation, which may be rounded' };
    const decimal = formatMinor(whole + fraction, decimals);
    return { '.': decimal, ',': decimal };
  }

  /** Minor units in decimal digits, or null for a blank cell. */
  minor(cell: string, mark: DecimalMark): string | null | Invalid {
    const readings = this.readings(cell);
    if (readings === null || 'problem' in readings) return readings;
    const decimal = readings[mark];
    if (decimal === undefined) {
      const hasOtherMark = readings['.'] ?? readings[','];
      return {
        problem: `is not a number${hasOtherMark ? ` with the file's decimal mark "${mark}" (see --decimal)` : ''}`,
      };
    }
    const price = parsePrice(decimal, this.currency);
    // The sentence starts with the decimal, and the report already shows the cell.
    return price.problem === undefined ? price.minor : { problem: price.problem.replace(/^\S+ |\.$/g, '') };
  }
}
