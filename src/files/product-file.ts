import { stat } from 'node:fs/promises';
import { quoted } from '../domain/errors.ts';
import { defaultList, type PriceList } from '../domain/prices.ts';
import type { StagedRow } from '../postgres/import/staging.ts';
import { FileError } from './file-error.ts';
import { chooseFormat, countFields } from './formats/choose.ts';
import { parseChoices } from './formats/columns.ts';
import type { Findings } from './formats/format.ts';
import { type DecimalMark, PriceReader } from './prices.ts';
import { type Layout, productReader } from './product-rows.ts';
import { Survey } from './survey.ts';
import { openTable } from './tables/open.ts';

export interface FileOptions {
  /** Each is FIELD=HEADER. */
  readonly column?: readonly string[];
  readonly header?: boolean;
  readonly list?: string;
  readonly encoding?: string;
  readonly decimal?: DecimalMark;
}

/** Starts a step of `total` units. The result is called with each further amount that is done. */
export type Progress = (step: string, total: number) => (amount: number) => void;

export interface Note {
  count: number;
  /** The first few. */
  readonly lines: number[];
}

export interface ProductFile extends Layout {
  readonly ignored: readonly string[];
  /** By their text. They are complete once all rows have been read. */
  readonly notes: ReadonlyMap<string, Note>;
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
  lists: ReadonlyMap<string, PriceList>,
  options: FileOptions,
  progress: Progress,
): Promise<ProductFile> {
  const list = lists.get(options.list ?? defaultList);
  if (!list) {
    throw new FileError(
      `There is no price list ${quoted(options.list ?? '')}: add it with \`shelfgate price-list add\`.`,
    );
  }
  const wishes = { choices: parseChoices(options.column ?? []), lists, list };
  const { size, mtimeMs } = await describe(path);
  const count =
    options.header === false ? undefined : (cells: readonly string[]) => countFields(cells, wishes);
  const table = await openTable(path, size, options.encoding, count);
  const { headers } = table;
  const chosen = chooseFormat(headers, wishes);

  const prices = new PriceReader(list);
  const survey = await Survey.of(table, chosen.format, prices, progress('Checking', table.size));
  const decimalMark = options.decimal ?? survey.vote.decide(table.delimiter ?? ';');
  const layout = { ...chosen, table, headers, survey, prices, decimalMark };

  const notes = new Map<string, Note>();
  const findings: Findings = {
    isRepeated: (sku) => survey.isRepeated(sku),
    note(text, { line }) {
      const note = notes.get(text) ?? { count: 0, lines: [] };
      if (note.count++ < 10) note.lines.push(line);
      notes.set(text, note);
    },
  };

  async function* rows() {
    const read = productReader(layout, findings);
    for await (const batch of table.rows(progress('Reading', table.size))) yield batch.flatMap(read);
    const now = await describe(path);
    if (now.size !== size || now.mtimeMs !== mtimeMs) {
      throw new FileError('The file changed while it was read. Import it again once it is complete.');
    }
  }
  const ignored = headers.filter((header, at) => header.trim() !== '' && !chosen.used.has(at));
  return { ...layout, ignored, notes, rows };
}
