import { pipeline } from 'node:stream';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { decodeFile } from './encoding.ts';
import { FileError } from './file-error.ts';

const delimiters = [',', ';', '\t', '|'];
const lineBreaks = /\r\n|\r|\n/g;
const maxTitleLines = 100;
const maxRowBytes = 16 * 1024 * 1024;
const batchBytes = 64 * 1024;

const dialect: Options = {
  record_delimiter: ['\r\n', '\n', '\r'],
  trim: true,
  relax_quotes: true,
  relax_column_count: true,
  max_record_size: maxRowBytes,
};

/** A delimited file from its header down. */
export interface Table {
  readonly path: string;
  readonly encoding: string;
  readonly delimiter: string;
  readonly headers: readonly string[];
  readonly headerLine: number;
  /** How many characters come before the header. */
  readonly offset: number;
}

export interface Row {
  /** Where the row starts, counted as an editor does. */
  readonly line: number;
  readonly cells: readonly string[];
}

function firstRow(text: Buffer, delimiter: string): string[] {
  try {
    return parseAll(text, { ...dialect, delimiter, to: 1 })[0] ?? [];
  } catch (error) {
    if (error instanceof CsvError) return [];
    throw error;
  }
}

/** The header is the first line, split by any delimiter, in which `countFields` finds the most. */
export async function findTable(
  path: string,
  encoding: string,
  countFields: (headers: readonly string[]) => number,
): Promise<Table> {
  let head = '';
  for await (const text of decodeFile(path, encoding)) {
    head += text;
    if (head.length > 100_000) break;
  }
  const starts = [0, ...Array.from(head.matchAll(lineBreaks), (found) => found.index + found[0].length)];
  const declared = /^"?sep=([^\r\n"])/i.exec(head)?.[1];

  let best: { table: Table; fields: number; width: number } | undefined;
  for (const [place, offset] of starts.slice(0, maxTitleLines + 1).entries()) {
    if (declared && place === 0) continue;
    const text = Buffer.from(head.slice(offset));
    for (const delimiter of declared ? [declared] : delimiters) {
      const headers = firstRow(text, delimiter);
      const width = headers.filter((header) => header !== '').length;
      const fields = countFields(headers);
      // Where no line names a field, the message should still show the likeliest one.
      const isWider =
        best?.fields === 0 ? width >= 2 * best.width : offset === best?.table.offset && width > best.width;
      if (width > 0 && (!best || fields > best.fields || (fields === best.fields && isWider))) {
        best = {
          table: { path, encoding, delimiter, headers, headerLine: place + 1, offset },
          fields,
          width,
        };
      }
    }
  }
  if (!best) throw new FileError('The file is empty: it has no header row.');
  return best.table;
}

async function* textFromHeader({ path, encoding, offset }: Table, onBytes: (count: number) => void) {
  let toSkip = offset;
  for await (const text of decodeFile(path, encoding, onBytes)) {
    if (text.length > toSkip) yield text.slice(toSkip);
    toSkip = Math.max(0, toSkip - text.length);
  }
}

function malformedRow({ code }: CsvError, line: number): FileError {
  return new FileError(
    code === 'CSV_MAX_RECORD_SIZE'
      ? `The limit is 16 MB a row, and the row at line ${line} is longer. Is a quote left open?`
      : `The row at line ${line} has a quote that is not closed at the end of its cell. Inside quotes, write a quote twice.`,
  );
}

/** The rows below the header that are not empty, in batches of bounded size. */
export async function* readRows(table: Table, onBytes: (count: number) => void): AsyncGenerator<Row[]> {
  // The parser's own count takes a CRLF inside quotes for two lines.
  let nextLine = table.headerLine;
  const numbered = (cells: string[]): Row | null => {
    const line = nextLine;
    const text = cells.join(' ');
    nextLine += 1 + (text.match(lineBreaks)?.length ?? 0);
    return line > table.headerLine && /\S/.test(text) ? { line, cells } : null;
  };
  const parser = parse({
    ...dialect,
    delimiter: table.delimiter,
    on_record: numbered as Options['on_record'],
  });

  let batch: Row[] = [];
  let batchEnd = batchBytes;
  try {
    // A failure of either stream also ends the loop, which is where it is handled.
    for await (const row of pipeline(textFromHeader(table, onBytes), parser, () => {})) {
      batch.push(row);
      if (parser.info.bytes < batchEnd) continue;
      batchEnd = parser.info.bytes + batchBytes;
      yield batch;
      batch = [];
    }
  } catch (error) {
    throw error instanceof CsvError ? malformedRow(error, nextLine) : error;
  }
  yield batch;
}
