import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Log } from '../domain/log.ts';
import { isAddressedToLoopback, isLoopback } from '../http/loopback.ts';
import type { Fleet } from './fleet.ts';
import { History, stepMs } from './history.ts';
import { metricsType, renderMetrics } from './metrics.ts';
import { renderStatusPage } from './status-page.ts';

export interface AdminOptions {
  readonly fleet: Fleet;
  /** The address that the listener binds. */
  readonly adminHost: string;
  readonly auditRate: number;
  readonly log: Log;
}

type Reply = [status: number, contentType: string, body: string];

const plain = 'text/plain; charset=utf-8';
const assetTypes = new Map([
  ['/status.css', 'text/css; charset=utf-8'],
  ['/live.js', 'text/javascript; charset=utf-8'],
]);
const headers = {
  allow: 'GET, HEAD',
  'cache-control': 'no-store',
  'x-content-type-options': 'nosniff',
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; frame-ancestors 'none'",
};

/** Answers the admin port. It asks for no token, and sends no CORS header that would let a web page read it. */
export class Admin {
  readonly #options: AdminOptions;
  readonly #history = new History();
  #recording: NodeJS.Timeout | undefined;

  constructor(options: AdminOptions) {
    this.#options = options;
  }

  /** Records the status page's history until `close`. */
  async start(): Promise<void> {
    const record = async () => {
      const { counts } = await this.#options.fleet.survey();
      this.#history.record({ atMs: performance.now(), counts });
    };
    await record();
    this.#recording = setInterval(record, stepMs).unref();
  }

  close(): void {
    clearInterval(this.#recording);
  }

  async handle(req: IncomingMessage, res: ServerResponse): Promise<void> {
    const [status, contentType, body] = await this.#reply(req).catch((err: unknown): Reply => {
      this.#options.log.error({ err }, 'The admin listener could not answer');
      return [500, plain, 'Internal error: see the log.\n'];
    });
    res.writeHead(status, { ...headers, 'content-type': contentType }).end(body);
  }

  async #reply(req: IncomingMessage): Promise<Reply> {
    const { method, url = '' } = req;
    const { fleet, adminHost } = this.#options;
    if (isLoopback(adminHost) && !isAddressedToLoopback(req)) {
      return [403, plain, 'Address this port as localhost or 127.0.0.1, or set ADMIN_HOST.\n'];
    }
    if (method !== 'GET' && method !== 'HEAD') return [405, plain, 'This port takes only GET and HEAD.\n'];
    const path = url.replace(/\?.*/, '');
    if (path === '/metrics') return [200, metricsType, await renderMetrics(await fleet.survey())];
    if (path === '/') return [200, 'text/html; charset=utf-8', await this.#statusPage()];
    const assetType = assetTypes.get(path);
    if (!assetType) return [404, plain, 'Not found: the status page is at / and metrics are at /metrics.\n'];
    return [200, assetType, await readFile(new URL(`assets${path}`, import.meta.url), 'utf8')];
  }

  async #statusPage(): Promise<string> {
    const survey = await this.#options.fleet.survey();
    const now = { atMs: performance.now(), counts: survey.counts };
    const situation = {
      survey,
      lastMinute: this.#history.last(60, now),
      lastFiveMinutes: this.#history.last(300, now),
    };
    return renderStatusPage(situation, this.#history.spans, this.#options.auditRate);
  }
}
