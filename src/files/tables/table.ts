import { FileError } from '../file-error.ts';

export interface Row {
  /** Where the row starts, counted as an editor does. */
  readonly line: number;
  readonly cells: readonly string[];
  /** The cells that a workbook holds as numbers. They have a decimal point, whatever the text cells have. */
  readonly numbers?: ReadonlySet<number>;
  /** The file ends in this row, with no line break. */
  isOpen?: boolean;
}

/** A file's cells from its header down. */
export interface Table {
  /** How it is read, for the report. */
  readonly description: string;
  /** Undefined for a workbook. */
  readonly delimiter?: string;
  readonly headers: readonly string[];
  /** In the units that `rows` reports. */
  readonly size: number;
  /** Those that are not empty, in batches of bounded size. */
  rows(onRead: (amount: number) => void): AsyncIterable<Row[]> | Iterable<Row[]>;
}

/** How many fields a row names, if taken as the header. Undefined for a file that has none. */
export type FieldCount = ((headers: readonly string[]) => number) | undefined;

export const maxTitleLines = 100;

interface Candidate {
  readonly line: number;
  readonly cells: readonly string[];
}

/** The first of the rows that names the most fields. Without a header, it is the first row of data. */
export function findHeader<Found extends Candidate>(candidates: Iterable<Found>, countFields: FieldCount) {
  let best: { found: Found; fields: number; width: number } | undefined;
  for (const found of candidates) {
    const width = found.cells.filter((cell) => cell !== '').length;
    if (!countFields && best && found.line > best.found.line) break;
    const fields = countFields?.(found.cells) ?? 0;
    // Where no line names a field, the message should still show the likeliest one.
    const isWider =
      best?.fields === 0 ? width >= 2 * best.width : found.line === best?.found.line && width > best.width;
    if (width > 0 && (!best || fields > best.fields || (fields === best.fields && isWider))) {
      best = { found, fields, width };
    }
  }
  if (!best) throw new FileError('The file is empty: it has no header row.');
  const { found } = best;
  return countFields
    ? { ...found, headers: found.cells, firstLine: found.line + 1 }
    : { ...found, headers: found.cells.map((_, index) => String(index + 1)), firstLine: found.line };
}
