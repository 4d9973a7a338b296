import type { IncomingMessage, ServerResponse } from 'node:http';
import { finished } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { type Answer, minCompressedBytes } from '../graphql/answer.ts';
import type { Caller } from '../guard/caller.ts';
import { deliver, deliverEvents } from './delivery.ts';
import { acceptsGzip, etagOf, isUnchanged, methodOf } from './negotiation.ts';

/** Any origin may call, since a bearer token is the only credential and no browser adds one by itself. */
const corsHeaders = [
  'access-control-allow-origin',
  '*',
  'access-control-expose-headers',
  'etag, retry-after',
];

export function sendPreflight({ headers }: IncomingMessage, res: ServerResponse): void {
  res.writeHead(204, {
    'access-control-allow-origin': '*',
    'access-control-allow-methods': 'GET, HEAD, POST, QUERY',
    'access-control-allow-headers':
      headers['access-control-request-headers'] ?? 'authorization, content-type',
    'access-control-max-age': '86400',
    vary: 'access-control-request-headers',
  });
  res.end();
}

/** Returns the status that was sent. An ETag hashes an answer just proven fresh, so a 304 is as fresh as a 200. */
export function sendAnswer(
  req: IncomingMessage,
  res: ServerResponse,
  tenantId: string,
  contentType: string,
  answer: Answer,
  caller: Caller | undefined,
): number {
  const headers = req.headers.origin === undefined ? [] : [...corsHeaders];
  if (methodOf(req) === 'GET' && answer.isRepeatable) {
    answer.etag ??= etagOf(`${tenantId}:${answer.body}`);
    headers.push('etag', answer.etag, 'cache-control', 'private, no-cache');
    headers.push('vary', 'authorization, accept, accept-encoding, origin');
    if (isUnchanged(req, answer.etag)) {
      res.writeHead(304, headers).end();
      return 304;
    }
  } else {
    headers.push('cache-control', 'private, no-store');
  }

  let { body } = answer;
  if (body.length >= minCompressedBytes && acceptsGzip(req)) {
    answer.gzipped ??= gzipSync(Buffer.from(body, 'latin1'), { level: 3 }).toString('latin1');
    body = answer.gzipped;
    headers.push('content-encoding', 'gzip');
  }
  if (answer.headers) headers.push(...Object.entries(answer.headers).flat());
  headers.push('content-type', contentType, 'content-length', String(body.length));
  deliver(res, answer.status, headers, body, caller);
  return answer.status;
}

/** `onGone` is called however it ends. */
export function sendStream(
  res: ServerResponse,
  { status, headers, body }: Response,
  caller: Caller,
  onGone = () => {},
): void {
  const kept = [...headers].filter(([name]) => name === 'content-type' || name === 'retry-after').flat();
  // The last header keeps nginx from holding events back.
  res.writeHead(status, [
    ...kept,
    ...corsHeaders,
    'cache-control',
    'private, no-store',
    'x-accel-buffering',
    'no',
  ]);
  finished(res, onGone);
  void deliverEvents(res, res.req.method === 'HEAD' ? [] : (body ?? []), caller);
}
