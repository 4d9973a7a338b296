import { finished } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { decodeFile } from './encoding.ts';
import { FileError } from './file-error.ts';

const delimiters = [',', ';', '\t', '|'];
const lineBreaks = /\r\n|\r|\n/g;
const maxTitleLines = 100;
const maxRowBytes = 16 * 1024 * 1024;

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

/** The rows below the header that are not empty, in batches of bounded size. */
export async function* readRows(table: Table, onBytes: (count: number) => void): AsyncGenerator<Row[]> {
  let rows: Row[] = [];
  // The parser's own count takes a CRLF inside quotes for two lines.
  let line = table.headerLine;
  const parser = parse({ ...dialect, delimiter: table.delimiter });
  parser.on('data', (cells: string[]) => {
    const text = cells.join(' ');
    if (line > table.headerLine && /\S/.test(text)) rows.push({ line, cells });
    line += 1 + (text.match(lineBreaks)?.length ?? 0);
  });
  const ended = finished(parser).catch((error: CsvError) => error);
  // Rows reach the listener as they are parsed only once the stream flows, which is from the next tick.
  await setImmediate();

  for await (const text of textFromHeader(table, onBytes)) {
    await new Promise((resolve) => parser.write(text, resolve));
    if (parser.errored) break;
    yield rows;
    rows = [];
  }
  parser.end();
  const error = await ended;
  if (error?.code === 'CSV_MAX_RECORD_SIZE') {
    throw new FileError(
      `The limit is 16 MB a row, and the row at line ${line} is longer. Is a quote left open?`,
    );
  }
  if (error) {
    throw new FileError(
      `The row at line ${line} has a quote that is not closed at the end of its cell. Inside quotes, write a quote twice.`,
    );
  }
  yield rows;
}
