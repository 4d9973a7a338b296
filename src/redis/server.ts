import type { Log } from '../domain/log.ts';
import type { BreakerState } from '../guard/breaker.ts';
import { withDeadline } from '../guard/deadline.ts';
import { type Endpoint, nameOf } from './access.ts';
import { Clients, lateness } from './clients.ts';

/** The pauses before reconnecting. The last repeats. */
const retryMs = [0, 100, 250, 500, 1000];
/** A connection that lasted this long starts the pauses afresh. */
const steadyMs = 2000;

export interface ServerOptions {
  readonly timeoutMs: number;
  readonly log: Log;
  /** Called whenever the server is lost or cannot be reached. */
  readonly onTrouble: () => void;
}

/**
 * One Redis server, and its circuit breaker. The first missed deadline or lost connection opens it: both
 * connections are dropped with all that waits on them, and calls are refused until new ones have been
 * answered in the background. Unlike with `Breaker`, no request is ever the probe or waits for it.
 * An error reply, such as that of a full Redis to a write, fails only its own call.
 */
export class Server {
  readonly name: string;
  state: BreakerState = 'half-open';
  /** Resolves when the first attempt to connect has ended, either way. */
  readonly firstAttempt: Promise<void>;

  readonly #endpoint: Endpoint;
  readonly #options: ServerOptions;
  #clients: Clients | undefined;
  #retry: NodeJS.Timeout | undefined;
  #failures = 0;
  #connectedAt = Infinity;
  #isReportedFailing = false;

  constructor(endpoint: Endpoint, options: ServerOptions) {
    this.name = nameOf(endpoint);
    this.#endpoint = endpoint;
    this.#options = options;
    this.firstAttempt = this.#connect();
  }

  /** Undefined, at once, while the breaker is open. */
  run<Result>(call: (clients: Clients) => Promise<Result>): Promise<Result> | undefined {
    const clients = this.#clients;
    if (!clients || this.state !== 'closed') return undefined;
    const work = call(clients);
    const { timeoutMs } = this.#options;
    // In two halves, because a busy event loop can use up the first before the command is even sent.
    return withDeadline<Result | Promise<Result>>(work, timeoutMs / 2, () =>
      withDeadline(work, timeoutMs / 2, () => {
        const error = lateness(timeoutMs);
        this.#drop(clients, error);
        throw error;
      }),
    ) as Promise<Result>;
  }

  /** For a server that has become a replica: its name may lead to the new primary by now. */
  reconnect(reason: unknown): void {
    if (this.#clients && this.state === 'closed') this.#drop(this.#clients, reason);
  }

  close(): void {
    const clients = this.#clients;
    this.#clients = undefined;
    this.state = 'open';
    clearTimeout(this.#retry);
    clients?.close();
  }

  async #connect(): Promise<void> {
    const clients: Clients = new Clients(this.#endpoint, (error) => this.#drop(clients, error));
    this.#clients = clients;
    try {
      await clients.open();
    } catch (error) {
      this.#drop(clients, error);
    }
    if (this.#clients !== clients) return;
    this.state = 'closed';
    this.#connectedAt = performance.now();
    if (this.#isReportedFailing) this.#options.log.info({ server: this.name }, 'Redis is back');
    this.#isReportedFailing = false;
  }

  #drop(clients: Clients, error: unknown): void {
    if (this.#clients !== clients) return;
    this.close();
    if (!this.#isReportedFailing)
      this.#options.log.warn({ err: error, server: this.name }, 'Redis is failing');
    this.#isReportedFailing = true;
    if (performance.now() - this.#connectedAt > steadyMs) this.#failures = 0;
    this.#connectedAt = Infinity;
    const pauseMs = retryMs[Math.min(this.#failures++, retryMs.length - 1)];
    this.#retry = setTimeout(() => void this.#connect(), pauseMs).unref();
    this.#options.onTrouble();
  }
}
