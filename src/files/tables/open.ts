import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { FileError } from '../file-error.ts';
import { openDelimited } from './delimited.ts';
import { chooseEncoding } from './encoding.ts';
import type { FieldCount, Table } from './table.ts';

const signatures = {
  '\xd0\xcf\x11\xe0': 'an .xls workbook, or one with a password. Save it as .xlsx without one',
  '\x1f\x8b': 'packed with gzip. Unpack it first',
  '%PDF-': 'a PDF. Import reads CSV and .xlsx',
};

export async function openTable(
  path: string,
  size: number,
  encoding: string | undefined,
  countFields: FieldCount,
): Promise<Table> {
  const head = await buffer(createReadStream(path, { end: 65_535 }));
  const start = head.toString('latin1', 0, 8);
  if (start.startsWith('PK\x03\x04')) {
    const { openWorkbook } = await import('./workbook.ts');
    return openWorkbook(path, size, countFields);
  }
  for (const [signature, what] of Object.entries(signatures)) {
    if (start.startsWith(signature)) throw new FileError(`The file is ${what}.`);
  }
  return openDelimited(path, size, chooseEncoding(head, encoding), countFields);
}
