import { readFile } from 'node:fs/promises';
import { type Unzipped, unzipSync, zipSync } from 'fflate';
import readWorkbook from 'read-excel-file/node';
import { quoted } from '../../domain/errors.ts';
import { FileError } from '../file-error.ts';
import { withShownValues } from './shown-values.ts';
import { type FieldCount, findHeader, maxTitleLines, type Row, type Table } from './table.ts';

const maxUnpackedBytes = 50_000_000;
const batchRows = 500;

const tooLarge = () =>
  new FileError('The limit is 50 MB for a workbook, packed or unpacked. Save the sheet as "CSV UTF-8".');

/** A part is never unpacked beyond the size that the archive states for it. */
function unpack(archive: Buffer): Unzipped {
  let bytes = 0;
  return unzipSync(archive, {
    filter({ name, originalSize }) {
      if (!/^xl\/.*\.(xml|rels)$/.test(name)) return false;
      bytes += originalSize;
      if (bytes > maxUnpackedBytes) throw tooLarge();
      return true;
    },
  });
}

async function readSheets(path: string) {
  const archive = await readFile(path);
  try {
    const parts = unpack(archive);
    if (!parts['xl/workbook.xml']) {
      throw new FileError(
        'The file is a ZIP archive, but no .xlsx workbook. Unpack it, or save it as .xlsx.',
      );
    }
    const shown = Buffer.from(zipSync(withShownValues(parts), { level: 0 }).buffer);
    return await readWorkbook(shown, { parseNumber: (digits) => ({ digits }) });
  } catch (error) {
    if (error instanceof FileError) throw error;
    throw new FileError(`The workbook cannot be read (${(error as Error).message}). Save it as "CSV UTF-8".`);
  }
}

function toRow(values: readonly unknown[], place: number): Row {
  const numbers = new Set<number>();
  const cells = values.map((value, index) => {
    if (value instanceof Date) return value.toJSON()?.replace(/(T00:00:00)?\.000Z$|Z$/, '') ?? '#VALUE!';
    if (typeof value !== 'object' || value === null) return String(value ?? '');
    numbers.add(index);
    return (value as { digits: string }).digits;
  });
  return { line: place + 1, cells, numbers };
}

/** Takes the first of the sheets whose header names the most fields. */
export async function openWorkbook(path: string, size: number, countFields: FieldCount): Promise<Table> {
  if (size > maxUnpackedBytes) throw tooLarge();
  const sheets = (await readSheets(path)).filter(({ data }) => data.length > 0);
  const tops = sheets.flatMap((sheet) =>
    sheet.data.slice(0, maxTitleLines + 1).map((values, place) => ({ ...toRow(values, place), sheet })),
  );
  const { sheet, headers, firstLine } = findHeader(
    countFields ? tops : tops.filter((top) => top.sheet === sheets[0]),
    countFields,
  );
  const others = sheets.filter((other) => other !== sheet).map((other) => quoted(other.sheet));
  return {
    description: `the sheet ${quoted(sheet.sheet)}${others.length > 0 ? ` and not ${others.join(' or ')}` : ''}`,
    headers,
    size: sheet.data.length,
    *rows(onRead) {
      for (let start = firstLine - 1; start < sheet.data.length; start += batchRows) {
        const rows = sheet.data
          .slice(start, start + batchRows)
          .map((values, at) => toRow(values, start + at));
        onRead(rows.length);
        yield rows.filter(({ cells }) => cells.some((cell) => cell.trim() !== ''));
      }
    },
  };
}
