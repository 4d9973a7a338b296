import { exceedsCharacters, limits } from '../domain/limits.ts';
import type { CellProblem } from '../postgres/import/staging.ts';
import { readKey, readText } from './cells.ts';
import { type Invalid, isInvalid } from './file-error.ts';
import type { DecimalMark, PriceReader } from './prices.ts';
import type { Row } from './tables/table.ts';

/** A column's index. Undefined for one that the file lacks. */
export type At = number | undefined;

/** What holds for all of a file's rows. */
export interface Spelling {
  readonly headers: readonly string[];
  readonly prices: PriceReader;
  readonly decimalMark: DecimalMark;
}

export function storable(cell: string): string {
  return cell.slice(0, 100).replaceAll('\0', '␀').toWellFormed();
}

/**
 * Reads the values of one row, and collects what is wrong with them. As in a patch, a blank cell is null, and
 * a column that the file lacks is undefined.
 */
export class RowCells {
  readonly line: number;
  readonly problems: CellProblem[] = [];
  /** The row is about a product, but its key is too damaged to say which. */
  hidesKey = false;
  readonly #row: Row;
  readonly #spelling: Spelling;

  constructor(row: Row, spelling: Spelling) {
    this.line = row.line;
    this.#row = row;
    this.#spelling = spelling;
  }

  get cells(): readonly string[] {
    return this.#row.cells;
  }

  raw(at: At): string {
    return cellAt(this.#row, at);
  }

  reject(at: At, problem: string): undefined {
    const column = this.#spelling.headers[at ?? 0]?.trim() || String((at ?? 0) + 1);
    if (this.problems.some((known) => known.column === column && known.problem === problem)) return;
    this.problems.push({ line: this.line, column, value: storable(this.raw(at ?? 0)), problem });
  }

  read<Value extends string | boolean | null>(
    at: At,
    reader: (cell: string) => Value | Invalid,
  ): Value | undefined {
    if (at === undefined) return undefined;
    const value = reader(this.raw(at));
    return isInvalid(value) ? this.reject(at, value.problem) : value;
  }

  text(at: At, limit = Infinity): string | null | undefined {
    return this.#within(at, limit, this.read(at, readText));
  }

  label(at: At): string | null | undefined {
    return this.text(at, limits.labelCharacters);
  }

  key(at: At): string | undefined {
    const key = readKey(this.raw(at));
    if (!isInvalid(key)) return this.#within(at, limits.keyCharacters, key);
    this.hidesKey ||= key.isDamaged === true;
    return this.reject(at, key.problem);
  }

  /** Shops put an apostrophe before a SKU so that spreadsheets leave its digits alone. */
  sku(at: At): string | null | undefined {
    if (/^\d([.,]\d+)?E\+\d\d$/.test(this.raw(at))) return this.key(at);
    const sku = this.label(at);
    return sku && (bareSku(sku) || null);
  }

  /** The distinct parts of a cell that are not blank. */
  list(at: At, separator: string | RegExp, limit: number = limits.labelCharacters): string[] {
    const parts = (this.text(at) ?? '').split(separator).map((part) => this.#within(at, limit, part.trim()));
    return [...new Set(parts.filter((part) => part !== undefined && part !== ''))] as string[];
  }

  price(at: At, prices = this.#spelling.prices): string | null | undefined {
    return this.read(at, (cell) => prices.minor(cell, this.#markAt(at)));
  }

  /** A difference between prices. Blank is zero. */
  signedPrice(at: At): bigint {
    const minus = /^'?-/;
    const size = this.read(at, (cell) =>
      this.#spelling.prices.minor(cell.replace(minus, ''), this.#markAt(at)),
    );
    return BigInt(size ?? 0) * (minus.test(this.raw(at)) ? -1n : 1n);
  }

  #markAt(at: At): DecimalMark {
    return at !== undefined && this.#row.numbers?.has(at) ? '.' : this.#spelling.decimalMark;
  }

  #within<Text extends string | null | undefined>(at: At, limit: number, text: Text): Text | undefined {
    if (!text || !exceedsCharacters(text, limit)) return text;
    return this.reject(at, `is longer than the limit of ${limit} characters`);
  }
}

export function cellAt({ cells }: Row, at: At): string {
  return at === undefined ? '' : (cells[at]?.trim() ?? '');
}

export function bareSku(cell: string): string {
  return cell.replace(/^'\s*/, '');
}
