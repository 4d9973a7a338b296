import { createReadStream } from 'node:fs';
import { analyse } from 'chardet';
import iconv from 'iconv-lite';
import { quoted } from '../../domain/errors.ts';
import { FileError } from '../file-error.ts';

/** The detector can be sure only of Unicode: the same bytes are `Mąka` in one code page and `M¹ka` in another. */
export function chooseEncoding(head: Buffer, named: string | undefined): string {
  if (named !== undefined && !iconv.encodingExists(named)) {
    throw new FileError(`--encoding ${quoted(named)} is unknown: use a name like utf-8 or windows-1252.`);
  }
  const sure = analyse(head).find(({ name, confidence }) => name.startsWith('UTF-') && confidence >= 80);
  return sure?.name.toLowerCase() ?? named ?? 'utf-8';
}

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
    throw new FileError(
      `The file is not valid ${encoding}. Name its encoding, as in --encoding windows-1252, or save it as "CSV UTF-8".`,
    );
  }
}
