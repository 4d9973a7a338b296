import type { IncomingMessage } from 'node:http';
import { limits } from '../domain/limits.ts';
import { type Caller, ordinaryBytes } from '../guard/caller.ts';
import { badRequest } from './errors.ts';
import { methodOf } from './negotiation.ts';

const noBody = Buffer.alloc(0);
/** A shorter body is cheap to parse whatever its shape. */
const minCheckedBytes = 8192;
/** Roughly what a value of a body takes once it is parsed. */
const valueBytes = 24;

const tooLarge = (limit = `${limits.bodyBytes / 1024 / 1024} MB for`) =>
  badRequest(413, `The limit is ${limit} a request body.`, 'LIMIT_EXCEEDED');

/** It gets nothing if the client has hung up. */
type BodyCallback = (body: Buffer | Error | undefined) => void;

/** Calls back once. It makes no promise, which a warm read would pay for. */
export function readBody(req: IncomingMessage, caller: Caller, done: BodyCallback): void {
  const declared = Number(req.headers['content-length'] ?? 0);
  if (methodOf(req) === 'GET') done(noBody);
  else if (declared > limits.bodyBytes) done(tooLarge());
  else if (req.readableEnded)
    done(new Error('The body was already read: mount Shelfgate before body parsers.'));
  else if (req.destroyed) done(undefined);
  else collect(req, declared, caller, done);
}

function collect(req: IncomingMessage, declared: number, caller: Caller, done: BodyCallback): void {
  /** Undefined once the outcome is known. */
  let buffer: Buffer | undefined = noBody;
  let size = 0;
  const end = (outcome: Buffer | Error | undefined) => {
    if (!buffer) return;
    buffer = undefined;
    done(outcome);
  };
  req.on('data', (chunk: Buffer) => {
    if (!buffer) return;
    const start = size;
    size += chunk.length;
    if (size > limits.bodyBytes) return end(tooLarge());
    try {
      // An ordinary body comes whole, and takes no room.
      if (start === 0 && size === declared) buffer = chunk;
      else {
        if (size > buffer.length)
          buffer = enlarged(buffer, Math.max(declared, Math.min(2 * start, limits.bodyBytes), size), caller);
        chunk.copy(buffer, start);
      }
    } catch (error) {
      end(error as Error);
    }
  });
  req.on('end', () => end(buffer?.length === size ? buffer : buffer?.subarray(0, size)));
  req.on('close', () => end(undefined));
}

function enlarged(buffer: Buffer, bytes: number, caller: Caller): Buffer {
  caller.holdBody(bytes);
  const larger = Buffer.allocUnsafe(bytes);
  buffer.copy(larger);
  return larger;
}

const [quote, backslash, comma, openArray, closeArray, openObject, closeObject] = Buffer.from('"\\,[]{}');

/** Refuses JSON that would take many times its size to parse, and takes room for what the rest will. */
export function checkShape(body: Buffer, caller: Caller): void {
  if (body.length < minCheckedBytes) return;
  let depth = 0;
  let values = 0;
  for (let at = 0; at < body.length; at++) {
    const byte = body[at];
    if (byte === quote) {
      while (++at < body.length && body[at] !== quote) if (body[at] === backslash) at++;
    } else if (byte === comma) {
      values++;
    } else if (byte === openArray || byte === openObject) {
      values++;
      if (++depth > limits.bodyDepth) throw tooLarge(`${limits.bodyDepth} for the depth of`);
    } else if (byte === closeArray || byte === closeObject) {
      depth--;
    }
  }
  if (values > limits.bodyValues) throw tooLarge(`${limits.bodyValues} values in`);
  const parsedBytes = body.length + values * valueBytes;
  if (parsedBytes > ordinaryBytes) caller.holdBody(parsedBytes);
}
