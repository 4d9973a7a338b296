import { quoted } from '../domain/errors.ts';
import { isStorable } from '../domain/keys.ts';
import type { Invalid } from './file-error.ts';

// Text in a cell, both ways: reading what `writeText` or `writeKey` wrote gives the same text.
// A spreadsheet drops quotes and keeps apostrophes, so the two escapes start with an apostrophe:
//   '=SUM(A1)    text that would be taken for a formula
//   '" a\tb "    a JSON string, for text that reading would otherwise trim, tidy or refuse

const formula = /^'*[=+@＝＋－＠-]/;
/** Where Excel splits on semicolons, it ignores the quotes of a comma-separated file, and a cell can start here. */
const innerFormula = /[;\t\r\n][ "]*(=|[+@-][^;\t\r\n]*[(|!])/;
const garbled = /[\u0080-\u009f\ufffd]/;
const errorValue = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!)$/;
const decomposed = /[\u0300-\u036f]|[\u1100-\u11ff]|\u3099|\u309a/;

function exactText(cell: string): string | undefined {
  if (!cell.startsWith(`'"`)) return undefined;
  try {
    const text: string = JSON.parse(cell.slice(1));
    return isStorable(text) ? text : undefined;
  } catch {
    return undefined;
  }
}

function plainText(cell: string): string | null | Invalid {
  if (cell === '') return null;
  if (cell.includes('\0')) return { problem: 'holds a NUL character', isDamaged: true };
  const at = cell.search(garbled);
  if (at >= 0) {
    const code = cell.charCodeAt(at).toString(16).toUpperCase().padStart(4, '0');
    const around = quoted(cell.slice(Math.max(0, at - 20), at + 20).toWellFormed());
    return {
      problem: `is garbled by U+${code} at character ${at + 1}, in ${around}: check --encoding, or correct the file`,
      isDamaged: true,
    };
  }
  if (errorValue.test(cell)) return { problem: "is a spreadsheet's error", isDamaged: true };
  if (cell.startsWith("'") && formula.test(cell)) return cell.slice(1);
  // How other programs keep a spreadsheet from turning 007 into 7.
  return /^="([^"]+)"$/.exec(cell)?.[1] ?? cell;
}

/** Null for a blank cell. Accents that macOS stores apart are joined, so that equal labels are equal. */
export function readText(padded: string): string | null | Invalid {
  const cell = padded.trim();
  return exactText(cell) ?? plainText(decomposed.test(cell) ? cell.normalize() : cell);
}

export function readKey(padded: string): string | Invalid {
  const cell = padded.trim();
  if (/^\d([.,]\d+)?E\+\d\d$/.test(cell)) {
    return {
      problem: 'is a long number that a spreadsheet rounded: format the column as text',
      isDamaged: true,
    };
  }
  if (/^(grand |sub)?totals?:?$/i.test(cell)) return { problem: 'starts a row of totals, not a product' };
  return (exactText(cell) ?? plainText(cell)) || { problem: 'is no key: every row needs one' };
}

function write(text: string, read: (cell: string) => unknown): string {
  const cell = formula.test(text) ? `'${text}` : text;
  if (read(cell) === text && !innerFormula.test(text)) return cell;
  return `'${JSON.stringify(text).replaceAll(';', '\\u003b')}`;
}

export function writeText(text: string | null | undefined): string {
  return text == null ? '' : write(text, readText);
}

export function writeKey(key: string): string {
  return write(key, readKey);
}

/** Blank is unknown. Excel translates TRUE and FALSE when it saves. */
export function readBoolean(padded: string): boolean | null | Invalid {
  const cell = padded.trim();
  if (cell === '') return null;
  if (/^(true|t|yes|y|1|in[ _]?stock|wahr|vrai|vero|verdadero|verdadeiro|waar)$/i.test(cell)) return true;
  if (/^(false|f|no|n|0|out[ _]?of[ _]?stock|falsch|faux|falso|onwaar)$/i.test(cell)) return false;
  return { problem: 'is not true or false' };
}

/** A count stands for true above zero. */
export function readStock(padded: string): boolean | null | Invalid {
  const [, minus, digits] = /^'?(-)?\+?(\d[\d.,' \u00a0\u202f]*)\+?$/.exec(padded.trim()) ?? [];
  if (digits !== undefined) return !minus && /[1-9]/.test(digits);
  return /^(on)?backorder$/i.test(padded.trim()) || readBoolean(padded);
}

export function readStatus(padded: string): 'ACTIVE' | 'DRAFT' | null | Invalid {
  const cell = padded.trim();
  if (/^(active|publish(ed)?|visible|enabled|live)$/i.test(cell)) return 'ACTIVE';
  if (/^(draft|archived|unpublished|unlisted|hidden|inactive|disabled|private|pending|'?-1|2)$/i.test(cell)) {
    return 'DRAFT';
  }
  const isActive = readBoolean(cell);
  if (typeof isActive === 'boolean') return isActive ? 'ACTIVE' : 'DRAFT';
  return isActive && { problem: 'is not active or draft: --column status= leaves the column out' };
}

const timePattern =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d?\d:[0-5]\d)(:[0-5]\d(?:\.\d{1,6})?)? ?(Z|[+-](?:0\d|1[0-4])(?::?[0-5]\d)?)?)?$/;

/** In a spelling that Postgres reads. One without an offset is in the import's time zone. */
export function readTime(padded: string): string | null | Invalid {
  const cell = padded.trim();
  if (cell === '') return null;
  const [, day, minute = '0:00', second = ':00', offset = ''] = timePattern.exec(cell) ?? [];
  const start = `${day}T${minute.padStart(5, '0')}`;
  // A day that the month lacks would be moved into the next.
  const exists = day && day >= '0001' && new Date(`${start}Z`).toJSON()?.startsWith(start);
  return exists ? start + second + offset : { problem: 'is not a time such as 2027-01-31 18:00' };
}
