import { stat } from 'node:fs/promises';
import { quoted } from '../domain/errors.ts';
import type { Currency } from '../domain/money.ts';
import type { StagedRow } from '../postgres/import/staging.ts';
import { candidateColumns, chooseColumns, parseColumnChoices } from './columns.ts';
import { DecimalVote } from './decimal-mark.ts';
import { chooseEncoding } from './encoding.ts';
import { FileError } from './file-error.ts';
import { type DecimalMark, PriceReader } from './prices.ts';
import { type Layout, rowReader } from './product-rows.ts';
import { findTable, readRows } from './table.ts';

export interface FileOptions {
  /** Each is FIELD=HEADER. */
  readonly column?: readonly string[];
  readonly encoding?: string;
  readonly decimal?: DecimalMark;
}

/** Starts a step of `total` units. The result is called with each further amount that is done. */
export type Progress = (step: string, total: number) => (amount: number) => void;

export interface ProductFile extends Layout {
  readonly ignored: readonly string[];
  rows(): AsyncGenerator<StagedRow[]>;
}

async function describe(path: string) {
  const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new FileError(`There is no file ${JSON.stringify(path)}.`) : error;
  });
  if (stats.isFile()) return stats;
  throw new FileError(
    `${quoted(path)} is not a regular file. Import reads it twice, so save piped data first.`,
  );
}

/** Reads the file once to settle all that holds for the whole of it. `rows` then reads it again. */
export async function openProductFile(
  path: string,
  currency: Currency,
  options: FileOptions,
  progress: Progress,
): Promise<ProductFile> {
  const choices = parseColumnChoices(options.column ?? []);
  const { size, mtimeMs } = await describe(path);
  const encoding = await chooseEncoding(path, options.encoding);
  const table = await findTable(
    path,
    encoding,
    (cells) => candidateColumns(cells, choices, currency.currency).size,
  );
  const { columns, ignored } = chooseColumns(table.headers, choices, currency.currency);

  const prices = new PriceReader(currency);
  const vote = new DecimalVote(prices);
  const price = columns.find(({ field }) => field === 'price');
  let usualCells = Number.POSITIVE_INFINITY;
  for await (const rows of readRows(table, progress('Checking', size))) {
    for (const { line, cells } of rows) {
      if (price) vote.add(cells[price.index] ?? '', line);
      if (cells.length >= table.headers.length) usualCells = Math.min(usualCells, cells.length);
    }
  }
  const decimalMark = options.decimal ?? vote.decide(table.delimiter);
  const layout = { table, columns, prices, decimalMark, usualCells };

  async function* rows() {
    const read = rowReader(layout);
    for await (const batch of readRows(table, progress('Reading', size))) yield batch.map(read);
    const now = await describe(path);
    if (now.size !== size || now.mtimeMs !== mtimeMs) {
      throw new FileError('The file changed while it was read. Import it again once it is complete.');
    }
  }
  return { ...layout, ignored, rows };
}
