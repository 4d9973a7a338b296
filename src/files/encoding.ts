import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import iconv from 'iconv-lite';
import { detect, detectAll } from 'jschardet';
import { quoted } from '../domain/errors.ts';
import { FileError } from './file-error.ts';

/** What spreadsheets save in: the Windows code pages, and Excel's "Macintosh" and "MS-DOS" formats. */
const codePages = [
  ...[1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258].map((page) => `windows-${page}`),
  ...['cp874', 'cp932', 'cp949', 'gb18030', 'big5hkscs', 'macroman', 'cp850'],
];

/** Signs that the Windows code pages share. Inside a word, their bytes may be another page's letters. */
const sharedSigns = /(?<!\p{L})(?:[€«»‘“–—…•°®©\u00a0]|£(?= ?\d))|[€«»’”–—…°®©™\u00a0](?!\p{L})/gu;
const beyondAscii = /\P{ASCII}/u;

class UndecodableError extends FileError {}

/** The file's text, without its byte order mark. It fails on bytes that the encoding does not have. */
export async function* decodeFile(path: string, encoding: string, onBytes?: (count: number) => void) {
  const decoder = iconv.getDecoder(encoding, { fatal: true });
  try {
    for await (const bytes of createReadStream(path)) {
      onBytes?.(bytes.length);
      yield decoder.write(bytes);
    }
    yield decoder.end() ?? '';
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw new UndecodableError(`The file is not valid ${encoding}: name its encoding with --encoding.`);
  }
}

async function isUtf8File(path: string): Promise<boolean> {
  try {
    for await (const _text of decodeFile(path, 'utf-8'));
    return true;
  } catch (error) {
    if (error instanceof UndecodableError) return false;
    throw error;
  }
}

/** The distinct cells that are not ASCII. In a whole table, the detector sees little but keys and numbers. */
async function sampleCells(path: string): Promise<Buffer[]> {
  const cells = new Set<string>();
  let size = 0;
  for await (const chunk of createReadStream(path, 'latin1')) {
    for (const cell of chunk.replaceAll(/\d+/g, '0').split(/[,;\t"\r\n]/)) {
      if (!beyondAscii.test(cell) || cells.has(cell)) continue;
      cells.add(cell);
      size += cell.length;
    }
    if (size > 100_000) break;
  }
  return [...cells].map((cell) => Buffer.from(cell, 'latin1'));
}

/** The detector's answer counts only when it is far ahead of every code page that reads differently. */
async function detectCodePage(path: string): Promise<string> {
  const cells = await sampleCells(path);
  const sample = Buffer.concat(cells.flatMap((cell) => [cell, Buffer.from(' ')]));
  const western = iconv.decode(sample, 'windows-1252');
  if (sample.length < 100_000 && !beyondAscii.test(western.replaceAll(sharedSigns, '')))
    return 'windows-1252';
  if (cells.filter((cell) => isUtf8(cell)).length * 5 > cells.length) {
    throw new FileError(
      'The file mixes UTF-8 with other bytes, so no one --encoding reads all of it. Save it again as UTF-8.',
    );
  }

  const readings = detectAll(sample, { detectEncodings: codePages, minimumThreshold: 0 })
    .flatMap(({ encoding, confidence }) =>
      encoding ? { encoding: encoding.toLowerCase(), confidence, text: iconv.decode(sample, encoding) } : [],
    )
    .filter(({ text }, place, all) => all.findIndex((other) => other.text === text) === place);
  const [best, next] = readings;
  if (best && best.confidence >= Math.max(0.1, 3 * (next?.confidence ?? 0))) return best.encoding;

  const choices = [{ encoding: 'windows-1252', text: western }]
    .concat(readings.filter(({ text }) => text !== western).slice(0, 3))
    .map(({ encoding, text }) => `\n  --encoding ${encoding.padEnd(13)} reads ${quoted(text.trim())}`);
  throw new FileError(
    `The file is not UTF-8, and its code page cannot be told. Name it with --encoding:${choices.join('')}`,
  );
}

/** The encoding to read the file in. `named` counts only for a file that is not Unicode, which it would garble. */
export async function chooseEncoding(path: string, named: string | undefined): Promise<string> {
  if (named !== undefined && !iconv.encodingExists(named)) {
    throw new FileError(`--encoding ${quoted(named)} is unknown: use a name like utf-8 or windows-1252.`);
  }
  const head = await buffer(createReadStream(path, { end: 4095 }));
  const { encoding, mimeType } = detect(head);
  // The detector does not say which byte order the mark gave, and the decoder would assume the other.
  if (encoding === 'UTF-16' && head[0] === 0xfe) return 'utf-16be';
  if (encoding && /^utf-(16|32)/i.test(encoding)) return encoding.toLowerCase();
  if (await isUtf8File(path)) return 'utf-8';
  if (mimeType && !/^text\/|octet-stream/.test(mimeType)) {
    throw new FileError(`The file is not text but ${mimeType}. Save a workbook as "CSV UTF-8" first.`);
  }
  return named ?? detectCodePage(path);
}
