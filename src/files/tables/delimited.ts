import { pipeline } from 'node:stream';
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseAll } from 'csv-parse/sync';
import { FileError } from '../file-error.ts';
import { decodeFile } from './encoding.ts';
import { type FieldCount, findHeader, maxTitleLines, type Row, type Table } from './table.ts';

const delimiters = [',', ';', '\t', '|'];
const lineBreaks = /\r\n|\r|\n/g;
const maxRowBytes = 16 * 1024 * 1024;
const batchBytes = 64 * 1024;

const dialect: Options = {
  record_delimiter: ['\r\n', '\n', '\r'],
  trim: true,
  relax_quotes: true,
  relax_column_count: true,
  max_record_size: maxRowBytes,
};

const otherFormats = {
  JSON: /^\s*(\{\s*["}]|\[\s*[[{\]"])/,
  HTML: /^\s*<(!doctype html|html|table)\b/i,
  XML: /^\s*<[?!a-z][^<>]*>\s*</i,
};

interface Layout {
  readonly path: string;
  readonly encoding: string;
  readonly delimiter: string;
  /** Where the header starts, in lines and in characters. */
  readonly line: number;
  readonly offset: number;
  readonly firstLine: number;
}

function firstRow(text: Buffer, delimiter: string): string[] {
  try {
    return parseAll(text, { ...dialect, delimiter, to: 1 })[0] ?? [];
  } catch (error) {
    if (error instanceof CsvError) return [];
    throw error;
  }
}

function* candidateHeaders(head: string) {
  const starts = [0, ...Array.from(head.matchAll(lineBreaks), (found) => found.index + found[0].length)];
  const declared = /^"?sep=([^\r\n"])/i.exec(head)?.[1];
  for (const [place, offset] of starts.slice(0, maxTitleLines + 1).entries()) {
    if (declared && place === 0) continue;
    const text = Buffer.from(head.slice(offset));
    for (const delimiter of declared ? [declared] : delimiters) {
      yield { line: place + 1, offset, delimiter, cells: firstRow(text, delimiter) };
    }
  }
}

function malformedRow({ code }: CsvError, line: number): FileError {
  return new FileError(
    code === 'CSV_MAX_RECORD_SIZE'
      ? `The limit is 16 MB a row, and the row at line ${line} is longer. Is a quote left open?`
      : `The row at line ${line} has a quote that is not closed at the end of its cell. Inside quotes, write a quote twice.`,
  );
}

async function* readRows(layout: Layout, onBytes: (count: number) => void): AsyncGenerator<Row[]> {
  let isOpen = false;
  async function* textFromHeader() {
    let toSkip = layout.offset;
    for await (const text of decodeFile(layout.path, layout.encoding, onBytes)) {
      if (text.length > toSkip) yield text.slice(toSkip);
      if (text !== '') isOpen = !/[\r\n]/.test(text.slice(-1));
      toSkip = Math.max(0, toSkip - text.length);
    }
  }
  // The parser's own count takes a CRLF inside quotes for two lines.
  let nextLine = layout.line;
  let lastLine = 0;
  const numbered = (cells: string[]): Row | null => {
    const line = nextLine;
    const text = cells.join(' ');
    nextLine += 1 + (text.match(lineBreaks)?.length ?? 0);
    lastLine = line;
    return line >= layout.firstLine && /\S/.test(text) ? { line, cells } : null;
  };
  const parser = parse({
    ...dialect,
    delimiter: layout.delimiter,
    on_record: numbered as Options['on_record'],
  });

  let batch: Row[] = [];
  let batchEnd = batchBytes;
  try {
    // A failure of either stream also ends the loop, which is where it is handled.
    for await (const row of pipeline(textFromHeader(), parser, () => {})) {
      if (parser.info.bytes >= batchEnd) {
        batchEnd = parser.info.bytes + batchBytes;
        yield batch;
        batch = [];
      }
      batch.push(row);
    }
  } catch (error) {
    throw error instanceof CsvError ? malformedRow(error, nextLine) : error;
  }
  const last = batch.at(-1);
  if (last?.line === lastLine) last.isOpen = isOpen;
  yield batch;
}

export async function openDelimited(
  path: string,
  size: number,
  encoding: string,
  countFields: FieldCount,
): Promise<Table> {
  let head = '';
  for await (const text of decodeFile(path, encoding)) {
    head += text;
    if (head.length > 100_000) break;
  }
  for (const [name, start] of Object.entries(otherFormats)) {
    if (start.test(head))
      throw new FileError(`The file is ${name}. Import reads CSV and .xlsx: convert it first.`);
  }
  const header = findHeader(candidateHeaders(head), countFields);
  return {
    description: `${encoding}, delimiter ${JSON.stringify(header.delimiter)}`,
    delimiter: header.delimiter,
    headers: header.headers,
    size,
    rows: (onBytes) => readRows({ ...header, path, encoding }, onBytes),
  };
}
