/**
 * UTF-8, held in a string with one character for each byte. Such strings join without being encoded again,
 * know their Content-Length, and go to a socket as `latin1`, which is a plain copy.
 */
export type Bytes = string;

export function toBytes(text: string): Bytes {
  return Buffer.byteLength(text) === text.length ? text : Buffer.from(text).toString('latin1');
}

export function toJsonBytes(value: unknown): Bytes {
  return toBytes(JSON.stringify(value));
}
