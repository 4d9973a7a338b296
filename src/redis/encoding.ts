import { promisify } from 'node:util';
import { deflateRaw, inflateRaw } from 'node:zlib';

/** In bytes. `plain` bounds the JSON, and so what decompression may produce. */
export const sizes = { compressFrom: 4096, stored: 1_000_000, plain: 4 * 1024 * 1024 } as const;

/** No JSON text starts with it. */
const compressedMark = 'z';

const compress = promisify(deflateRaw);
const decompress = promisify(inflateRaw);

export interface Encoded {
  readonly text: string;
  readonly bytes: number;
}

/** JSON, or for a large value the mark and its deflated JSON in base64. Undefined for an oversized one. */
export function encode(value: unknown): Encoded | undefined | Promise<Encoded | undefined> {
  const text = JSON.stringify(value);
  const plain = { text, bytes: Buffer.byteLength(text) };
  if (plain.bytes < sizes.compressFrom) return plain;
  if (plain.bytes > sizes.plain) return undefined;
  return compress(text).then((deflated) => {
    const packed = compressedMark + deflated.toString('base64');
    const smaller = packed.length < plain.bytes ? { text: packed, bytes: packed.length } : plain;
    return smaller.bytes <= sizes.stored ? smaller : undefined;
  });
}

function parseJson(text: string): { value: unknown } {
  try {
    return { value: JSON.parse(text) };
  } catch {
    return { value: undefined };
  }
}

/**
 * Keyv's serializer. Values reach it already encoded, since their size decides whether they are stored at
 * all. It leaves out Keyv's envelope: Redis keeps the expiry. What does not decode is undefined.
 */
export const serializer = {
  stringify: (data: unknown) => (data as { value: string }).value,
  parse: <Data>(text: string) =>
    (text.startsWith(compressedMark)
      ? decompress(Buffer.from(text.slice(1), 'base64'), { maxOutputLength: sizes.plain }).then(
          (json) => parseJson(json.toString()),
          () => ({ value: undefined }),
        )
      : parseJson(text)) as Data | Promise<Data>,
};
