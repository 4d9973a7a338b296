import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';
import { createGunzip, gzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { examples } from './graphiql-examples.ts';
import { isAddressedToLoopback } from './loopback.ts';
import { acceptsGzip, etagOf, isUnchanged } from './negotiation.ts';

/** The same file whether this module runs from src or from dist. */
export const pageFile = new URL('../../dist/graphiql.html', import.meta.url);
/** Stands in the built page, as a JSON string, for the argument of assets/graphiql-options.js. */
export const optionsMarker = 'SHELFGATE_GRAPHIQL_OPTIONS';

const pageHeaders = {
  'content-type': 'text/html; charset=utf-8',
  'content-security-policy':
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'",
  'cache-control': 'private, no-cache',
  vary: 'accept, accept-encoding',
};

function optionsJson(token: string | undefined): string {
  const authorization = { authorization: `Bearer ${token ?? 'PASTE-A-TOKEN'}` };
  const headers = JSON.stringify(authorization, null, 2);
  return JSON.stringify({ headers, examples }).replaceAll('<', '\\u003c');
}

/** By options. The page is 9 MB, so it is read and compressed once, off the event loop, and only if asked for. */
const pages = new LRUCache<string, { gzipped: Buffer; etag: string }>({
  max: 4,
  ignoreFetchAbort: true,
  async fetchMethod(options) {
    const built = await readFile(pageFile);
    const marker = JSON.stringify(optionsMarker);
    const at = built.lastIndexOf(marker);
    const page = [built.subarray(0, at), Buffer.from(options), built.subarray(at + marker.length)];
    const gzipped = await promisify(gzip)(Buffer.concat(page));
    return { gzipped, etag: etagOf(gzipped) };
  },
});

/** A proxy on this machine brings visitors from afar. */
function isFromThisMachine(req: IncomingMessage): boolean {
  const isProxied = Object.keys(req.headers).some((name) =>
    /^(x-forwarded-.*|forwarded|x-real-ip|via)$/.test(name),
  );
  return !isProxied && isAddressedToLoopback(req);
}

/** Sends a page that needs no network but this server. It has no CORS headers, as it may hold a token. */
export function serveGraphiql(
  req: IncomingMessage,
  res: ServerResponse,
  demoToken: string | undefined,
): void {
  pages.forceFetch(optionsJson(isFromThisMachine(req) ? demoToken : undefined)).then(
    ({ gzipped, etag }) => {
      const headers = { ...pageHeaders, etag };
      if (isUnchanged(req, etag)) {
        res.writeHead(304, headers).end();
      } else if (acceptsGzip(req)) {
        res.writeHead(200, { ...headers, 'content-encoding': 'gzip', 'content-length': gzipped.length });
        res.end(gzipped);
      } else {
        // The only failure left is that the browser has gone.
        pipeline(createGunzip().end(gzipped), res.writeHead(200, headers), () => {});
      }
    },
    () => {
      res.writeHead(503, { 'content-type': 'text/plain; charset=utf-8' });
      res.end('GraphiQL has not been built: run `npm run build`.\n');
    },
  );
}
