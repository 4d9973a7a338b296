import { isUtf8 } from 'node:buffer';
import type { IncomingMessage } from 'node:http';
import { limits } from '../domain/limits.ts';
import type { Variables } from '../graphql/operation.ts';
import { badRequest } from './errors.ts';

const noBody = Buffer.alloc(0);

const tooLarge = () =>
  badRequest(413, `The limit is ${limits.bodyBytes / 1024 / 1024} MB for a request body.`, 'LIMIT_EXCEEDED');

type BodyCallback = (body: Buffer | Error) => void;

/** Calls back once, or never if the caller hangs up. It makes no promise, which a warm read would pay for. */
export function readBody(req: IncomingMessage, done: BodyCallback): void {
  if (req.method === 'GET') done(noBody);
  else if (Number(req.headers['content-length']) > limits.bodyBytes) done(tooLarge());
  else if (req.readableEnded)
    done(new Error('The body was already read: mount Shelfgate before body parsers.'));
  else collect(req, done);
}

function collect(req: IncomingMessage, done: BodyCallback): void {
  const chunks: Buffer[] = [];
  let size = 0;
  req.on('data', (chunk: Buffer) => {
    if (size > limits.bodyBytes) return;
    size += chunk.length;
    if (size > limits.bodyBytes) done(tooLarge());
    else chunks.push(chunk);
  });
  req.on('end', () => {
    if (size <= limits.bodyBytes) done(chunks.length > 1 ? Buffer.concat(chunks) : (chunks[0] ?? noBody));
  });
}

export function isJson({ headers }: IncomingMessage): boolean {
  const type = headers['content-type'];
  return type === 'application/json' || /^application\/json\s*(;|$)/i.test(type ?? '');
}

/** A GraphQL request's parameters, when they are of the ordinary kind. */
export interface Params {
  readonly query?: string | null;
  readonly operationName?: string | null;
  readonly variables?: Variables;
  readonly extensions?: Variables;
}

const isText = (value: unknown) => typeof value === 'string';
const isRecord = (value: unknown) => typeof value === 'object' && value !== null && !Array.isArray(value);
const paramChecks = new Map([
  ['query', isText],
  ['operationName', isText],
  ['variables', isRecord],
  ['extensions', isRecord],
]);

function isOrdinary(params: unknown): params is Params {
  if (!isRecord(params)) return false;
  const record = params as Record<string, unknown>;
  for (const name in record) if (record[name] != null && !paramChecks.get(name)?.(record[name])) return false;
  return true;
}

function fromQueryString(url: string): unknown {
  const search = new URLSearchParams(url.slice(url.indexOf('?') + 1));
  const text = (name: string) => search.get(name) || undefined;
  const json = (name: string): unknown => {
    try {
      return JSON.parse(text(name) ?? 'null');
    } catch {
      throw badRequest(400, `The parameter "${name}" is not JSON.`);
    }
  };
  return {
    query: text('query'),
    operationName: text('operationName'),
    variables: json('variables'),
    extensions: json('extensions'),
    onError: text('onError'),
  };
}

function fromBody(req: IncomingMessage, body: Buffer): unknown {
  // A page on any site can post a form, so that is never a way in.
  if (!isJson(req) && !/^application\/graphql(\+json)?\s*(;|$)/i.test(req.headers['content-type'] ?? '')) {
    throw badRequest(415, 'Send the request as application/json.');
  }
  if (!isUtf8(body)) throw badRequest(400, 'The request body is not UTF-8.');
  try {
    return isJson(req) ? JSON.parse(body.toString()) : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined for anything unusual, which Yoga then reads for itself, and answers or refuses. */
export function readParams(req: IncomingMessage, body: Buffer): Params | undefined {
  if (req.method !== 'GET' && req.method !== 'POST' && req.method !== 'QUERY') return undefined;
  const params = req.method === 'GET' ? fromQueryString(req.url ?? '') : fromBody(req, body);
  return isOrdinary(params) ? params : undefined;
}

/** The age in seconds that the caller accepts when freshness cannot be proven. */
export function staleIfErrorSeconds({ headers }: IncomingMessage): number | undefined {
  const seconds = /(?:^|,)\s*stale-if-error="?(\d+)/i.exec(headers['cache-control'] ?? '')?.[1];
  return seconds === undefined ? undefined : Number(seconds);
}
