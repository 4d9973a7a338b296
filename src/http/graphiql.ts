import type { IncomingMessage, ServerResponse } from 'node:http';

export function serveGraphiql(
  _req: IncomingMessage,
  res: ServerResponse,
  _demoToken: string | undefined,
): void {
  res.writeHead(503, { 'content-type': 'text/plain; charset=utf-8' });
  res.end('GraphiQL has not been built: run `npm run build`.\n');
}
