import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { LRUCache } from 'lru-cache';
import Negotiator from 'negotiator';

const gzipVerdicts = new LRUCache<string, boolean>({
  max: 32,
  memoMethod: (header) =>
    new Negotiator({ headers: { 'accept-encoding': header } }).encoding(['gzip', 'identity']) === 'gzip',
});

export function acceptsGzip({ headers }: IncomingMessage): boolean {
  const encodings = headers['accept-encoding'];
  return encodings ? gzipVerdicts.memo(encodings) : false;
}

/** Weak, because the plain and the compressed form share it. */
export function etagOf(content: string | Buffer): string {
  return `W/"${hash('sha256', content, 'base64url').slice(0, 22)}"`;
}

/** Whether the caller already has what `etag` stands for. It may have dropped the `W/`. */
export function isUnchanged({ headers }: IncomingMessage, etag: string): boolean {
  const condition = headers['if-none-match'];
  return condition !== undefined && (condition === '*' || condition.includes(etag.slice(2)));
}

/** HEAD is answered as GET is, and Node leaves the body out. */
export function methodOf({ method }: IncomingMessage): string | undefined {
  return method === 'HEAD' ? 'GET' : method;
}
