import { exceedsCharacters, limits } from '../domain/limits.ts';
import type { StagedRow } from '../postgres/import/staging.ts';
import { readBoolean, readKey, readText } from './cells.ts';
import type { Column, Field } from './columns.ts';
import { type Invalid, isInvalid } from './file-error.ts';
import type { DecimalMark, PriceReader } from './prices.ts';
import type { Row, Table } from './table.ts';

const storedAs = {
  name: 'name',
  price: 'price_minor',
  slug: 'slug',
  description: 'description',
  imageUrl: 'image_url',
  category: 'category',
  inStock: 'in_stock',
} as const;

/** Where a field is stored. A translation has a locale, and the key and the currency have no place here. */
export function storageOf(field: Field): { column: string; locale: string | undefined } | undefined {
  const [base = '', locale] = field.split(':');
  if (locale) return { column: `${base}s`, locale };
  return base in storedAs ? { column: storedAs[base as keyof typeof storedAs], locale } : undefined;
}

export interface Layout {
  readonly table: Table;
  readonly columns: readonly Column[];
  readonly prices: PriceReader;
  readonly decimalMark: DecimalMark;
  /** The fewest cells in a row that is at least as long as the header. */
  readonly usualCells: number;
}

type CellReader = (cell: string) => string | boolean | null | Invalid;

function atMost(limit: number, read: (cell: string) => string | null | Invalid): CellReader {
  return (cell) => {
    const text = read(cell);
    const isLong = typeof text === 'string' && exceedsCharacters(text, limit);
    return isLong ? { problem: `is longer than the limit of ${limit} characters` } : text;
  };
}

function cellReader(field: Field, { prices, decimalMark }: Layout): CellReader {
  switch (field) {
    case 'key':
      return atMost(limits.keyCharacters, readKey);
    case 'slug':
    case 'category':
      return atMost(limits.labelCharacters, readText);
    case 'price':
      return (cell) => prices.minor(cell, decimalMark);
    case 'currency':
      return (cell) =>
        prices.isOwnSign(cell)
          ? null
          : { problem: `is not the tenant's currency, ${prices.currency.currency}` };
    case 'inStock':
      return readBoolean;
    default:
      return readText;
  }
}

/** Finds rows whose cells are not under their headers, so that even valid-looking values cannot be trusted. */
function shapeCheck({ table, columns, usualCells }: Layout) {
  const { headers, delimiter } = table;
  const width = headers.findLastIndex((header) => header.trim() !== '') + 1;
  const price = columns.find(({ field }) => field === 'price')?.index ?? Number.NaN;
  const hint = `put quotes around a cell that holds ${JSON.stringify(delimiter)}`;
  return (cells: readonly string[]): [index: number, problem: string] | undefined => {
    if (cells.length === 1 && width > 1) return [0, `is one cell, where the header has ${width}`];
    const extra =
      cells.length > width ? cells.findIndex((cell, at) => at >= width && cell.trim() !== '') : -1;
    if (extra >= 0) return [extra, `is beyond the last header: ${hint}`];
    if (
      cells.length > usualCells &&
      delimiter === ',' &&
      /\d,\d+(\.\d+)?\W*$/.test(cells.slice(price, price + 2).join())
    ) {
      return [price, `may be half of a price, as the row has a cell too many: ${hint}`];
    }
    if (columns.every(({ index }) => cells[index] === headers[index])) return [0, 'repeats the header'];
    return undefined;
  };
}

/** Turns a row of cells into a product, or into the list of all that is wrong with it. */
export function rowReader(layout: Layout): (row: Row) => StagedRow {
  const checkShape = shapeCheck(layout);
  const readers = layout.columns.map(({ field, index }) => ({
    field,
    index,
    storage: storageOf(field),
    read: cellReader(field, layout),
  }));

  return ({ line, cells }) => {
    const row: StagedRow = { line };
    const reject = (index: number, problem: string) => {
      const column = layout.table.headers[index]?.trim() || String(index + 1);
      row.problems ??= [];
      row.problems.push({ column, value: storable(cells[index] ?? ''), problem });
    };
    const misshape = checkShape(cells);
    // Wrong quotes or another delimiter can leave the key anywhere inside a cell.
    const pieces = misshape ? cells.flatMap((cell) => cell.split(/["',;\t|\r\n]/)) : [];
    if (misshape) reject(...misshape);
    if (pieces.map(readKey).some((key) => isInvalid(key) && key.isDamaged)) row.hides_key = true;
    for (const { field, index, storage, read } of misshape ? [] : readers) {
      const value = read(cells[index] ?? '');
      if (value === null) continue;
      if (isInvalid(value)) {
        reject(index, value.problem);
        if (field === 'key' && value.isDamaged) row.hides_key = true;
      } else if (field === 'key') row.key = String(value);
      else if (storage?.locale)
        row[storage.column] = { ...(row[storage.column] as object), [storage.locale]: value };
      else if (storage) row[storage.column] = value;
    }
    if (row.key === undefined) row.clues = [...new Set([...cells, ...pieces].flatMap(clue))];
    return row;
  };
}

function storable(cell: string): string {
  return cell.slice(0, 100).replaceAll('\0', '␀').toWellFormed();
}

function clue(cell: string): string[] {
  const text = readText(cell);
  return typeof text === 'string' && text.length <= 2 * limits.labelCharacters
    ? [text, storable(cell.trim())]
    : [];
}
