import type { Bytes } from './bytes.ts';

/** A shorter body fits in a packet or two either way. */
export const minCompressedBytes = 1024;

/** A JSON answer. A stored one keeps its ETag and its compressed form once they have been needed. */
export interface Answer {
  readonly status: number;
  readonly body: Bytes;
  readonly headers?: Record<string, string> | undefined;
  /** Fresh, whole and the same for all tokens of the same rights, so that it may be stored and have an ETag. */
  readonly isRepeatable: boolean;
  etag?: string;
  gzipped?: Bytes;
}
