import { limits } from '../domain/limits.ts';
import type { FileProduct, StagedRow } from '../postgres/import/staging.ts';
import { readKey, readText } from './cells.ts';
import { isInvalid } from './file-error.ts';
import type { ChosenFormat } from './formats/choose.ts';
import type { Findings, Found, Rows } from './formats/format.ts';
import { RowCells, type Spelling, storable } from './row-cells.ts';
import type { Survey } from './survey.ts';
import type { Row, Table } from './tables/table.ts';

export interface Layout extends ChosenFormat, Spelling {
  readonly table: Table;
  readonly survey: Survey;
}

/** Finds rows whose cells are not under their headers, so that even valid-looking values cannot be trusted. */
function shapeCheck({ table, used, format, survey }: Layout) {
  const { headers, delimiter } = table;
  const width = headers.findLastIndex((header) => header.trim() !== '') + 1;
  const price = format.priceColumns[0]?.[0] ?? Number.NaN;
  const hint = delimiter ? `: put quotes around a cell that holds ${JSON.stringify(delimiter)}` : '';
  const named = [...used];
  const hasNames = headers.some((header) => /\D/.test(header));
  return ({ line, cells }: Row): [index: number, problem: string] | undefined => {
    if (cells.length === 1 && width > 1) return [0, `is one cell, where the header has ${width}`];
    if (line === survey.cutLine) {
      return [
        cells.length - 1,
        'is where the file ends, as if cut off: if the row is whole, add a line break after it',
      ];
    }
    const extra =
      cells.length > width ? cells.findIndex((cell, at) => at >= width && cell.trim() !== '') : -1;
    if (extra >= 0) return [extra, `is beyond the last header${hint}`];
    if (
      cells.length > survey.usualCells &&
      delimiter === ',' &&
      /\d,\d+(\.\d+)?\W*$/.test(cells.slice(price, price + 2).join())
    ) {
      return [price, `may be half of a price, as the row has a cell too many${hint}`];
    }
    if (hasNames && named.every((index) => cells[index] === headers[index])) return [0, 'repeats the header'];
    return undefined;
  };
}

function clue(cell: string): string[] {
  const text = readText(cell);
  return typeof text === 'string' && text.length <= 2 * limits.labelCharacters
    ? [text, storable(cell.trim())]
    : [];
}

function exceededLimit({
  variants = [],
  images = [],
  categories = [],
  attributes = [],
}: Partial<FileProduct>) {
  const counts = [
    [variants.length, limits.productVariants, 'variants'],
    [images.length, limits.productImages, 'images'],
    [categories.length, limits.productCategories, 'categories'],
    [
      attributes.reduce((sum, { values }) => sum + values.length, 0),
      limits.productAttributeValues,
      'values of attributes',
    ],
    [
      variants.reduce((most, { options }) => Math.max(most, options?.length ?? 0), 0),
      limits.variantOptions,
      'options',
    ],
  ] as const;
  const [, limit, what] = counts.find(([count, limit]) => count > limit) ?? [];
  return what && `starts a product with more than the limit of ${limit} ${what}`;
}

/**
 * Turns rows into products, or into the list of all that is wrong with them. A product's rows are held until
 * the last has come. One bad row spoils its product, which would otherwise lose that variant.
 */
export function productReader(layout: Layout, findings: Findings): (row: Row) => StagedRow[] {
  const { format, survey } = layout;
  const checkShape = shapeCheck(layout);
  const namesOf = format.grouping?.();
  const waiting = new Map<string, [Row, ...Row[]]>();

  function staged([product, rows]: Found): StagedRow {
    const [first] = rows;
    const exceeded = exceededLimit(product);
    if (exceeded) first.reject(0, exceeded);
    const row = { line: first.line, rows: rows.length, key: product.key };
    if (product.key !== undefined && rows.every(({ problems }) => problems.length === 0)) {
      if (format.reach?.attributes?.length === 0)
        return { ...row, patch: { ...product, attributes: undefined } as FileProduct };
      return { ...row, patch: product as FileProduct };
    }
    if (rows.every(({ problems }) => problems.length === 0))
      first.reject(0, 'starts a product that has no key');
    return {
      ...row,
      problems: rows.flatMap(({ problems }) => problems),
      hides_key: rows.some(({ hidesKey }) => hidesKey),
      clues:
        product.key === undefined
          ? [...new Set(rows.flatMap(({ cells }) => cells.flatMap(clue)))]
          : undefined,
    };
  }

  function misshapen(rows: readonly Row[], faults: readonly ReturnType<typeof checkShape>[]): StagedRow {
    const problems = rows.flatMap((row, place) => {
      const cells = new RowCells(row, layout);
      if (faults[place]) cells.reject(...faults[place]);
      return cells.problems;
    });
    const cells = rows.flatMap((row) => row.cells);
    // Wrong quotes or another delimiter can leave the key anywhere inside a cell.
    const pieces = cells.flatMap((cell) => cell.split(/["',;\t|\r\n]/));
    const isCut = rows.some(({ line }) => line === survey.cutLine);
    return {
      line: problems[0]?.line ?? 0,
      rows: rows.length,
      problems,
      hides_key: isCut || pieces.map(readKey).some((key) => isInvalid(key) && key.isDamaged),
      clues: [...new Set([...cells, ...pieces].flatMap(clue))],
    };
  }

  function read(rows: readonly [Row, ...Row[]]): StagedRow[] {
    const faults = rows.map(checkShape);
    if (faults.some(Boolean)) return [misshapen(rows, faults)];
    const cells = rows.map((row) => new RowCells(row, layout)) as unknown as Rows;
    return format.products(cells, findings).map(staged);
  }

  return (row) => {
    if (!namesOf) return read([row]);
    const group = survey.groupOf(namesOf(row)[0]);
    const earlier = waiting.get(group);
    earlier?.push(row);
    const rows = earlier ?? [row];
    if (rows.length < survey.sizeOf(group)) {
      waiting.set(group, rows);
      return [];
    }
    waiting.delete(group);
    return read(rows);
  };
}
