import { unavailable } from '../domain/errors.ts';
import type { Log } from '../domain/log.ts';
import { Breaker } from '../guard/breaker.ts';
import { FairQueue, isWrite, type Priority } from '../guard/fair-queue.ts';
import { traced } from '../tracing/observation.ts';
import { Connections, isOutage, type Query, sqlState, type Target, type Work } from './connections.ts';
import { planTls } from './tls.ts';

const deadlines = { workMs: 10_000, bulkMs: 300_000, pollMs: 1500, embeddedMs: 300_000 };

/** Attached sources that can be polled at once. No connection is opened unless there is one. */
const tablePolls = 3;

/** Postgres rolled the work back, and it may well succeed at once: a deadlock or a serialization failure. */
const retryStates = ['40P01', '40001'];
const maxAttempts = 4;

/** Failures of one statement that are no fault of the request or of this program, by SQLSTATE or its class. */
const temporaryStates: Record<string, string> = {
  '53': 'Postgres is out of disk space or memory.',
  '58': 'Postgres could not use one of its files.',
  XX: 'Postgres had an internal error.',
  '25P03': 'The change took too long, and was not applied.',
  '57014': 'Postgres cancelled a statement that took too long.',
  '55P03': 'A lock in Postgres was not free in time.',
  '25006': 'Postgres is read-only.',
  '3F000': 'A schema that the catalog needs is missing.',
  '42P01': 'A table that the catalog needs is missing.',
  '42703': 'A column that the catalog needs is missing.',
  '42883': 'A column has changed its type, or a function that the catalog needs is missing.',
};

/** The gateway's way to Postgres: a fair queue, then a circuit breaker, then a pool with deadlines. */
export class Database {
  readonly queue: FairQueue;
  /** For the reads that requests wait for. */
  readonly breaker: Breaker;
  readonly isEmbedded: boolean;
  /** Commits can hang while reads work, as when a synchronous standby is lost. Background work also writes. */
  readonly #writeBreaker: Breaker;
  readonly #pool: Connections;
  readonly #reserved: Record<'log' | 'tables', Connections>;

  constructor(target: Target, { poolSize, log }: { poolSize: number; log: Log }) {
    const { warning } = planTls(target.url);
    if (warning) log.warn({}, warning);
    this.isEmbedded = target.embedded;
    this.breaker = new Breaker({ name: 'Postgres', log, isOutage });
    this.#writeBreaker = new Breaker({ name: 'Writing to Postgres', log, isOutage });
    if (target.embedded) {
      this.queue = new FairQueue(1, deadlines.embeddedMs);
      this.#pool = new Connections(target, 1, deadlines.embeddedMs);
      this.#reserved = { log: this.#pool, tables: this.#pool };
    } else {
      this.queue = new FairQueue(poolSize);
      this.#pool = new Connections(target, poolSize, deadlines.workMs);
      this.#reserved = {
        log: new Connections(target, 1, deadlines.pollMs),
        tables: new Connections(target, tablePolls, deadlines.pollMs),
      };
    }
  }

  /**
   * A `write` or `bulk` is one transaction, as `Work` describes. Otherwise each statement stands alone.
   * `work` runs again if Postgres rolls it back, so it must keep nothing from one run to the next.
   */
  run<Result>(tenantId: string, priority: 'write' | 'bulk', work: Work<Result>): Promise<Result>;
  run<Result>(tenantId: string, priority: Priority, work: (query: Query) => Promise<Result>): Promise<Result>;
  run<Result>(tenantId: string, priority: Priority, work: Work<Result>): Promise<Result> {
    const run = () => this.#run(tenantId, priority, work);
    return priority === 'background'
      ? run()
      : traced(`postgres ${priority}`, { 'db.system.name': 'postgresql' }, run);
  }

  #run<Result>(tenantId: string, priority: Priority, work: Work<Result>): Promise<Result> {
    const breaker = isWrite(priority) || priority === 'background' ? this.#writeBreaker : this.breaker;
    const attemptOnce = () =>
      isWrite(priority)
        ? this.#pool.transact(work, priority === 'bulk' ? deadlines.bulkMs : undefined)
        : this.#pool.use(work as (query: Query) => Promise<Result>);
    return this.queue.run(tenantId, priority, async () => {
      for (let attempt = 1; ; attempt++) {
        try {
          return await breaker.run(attemptOnce);
        } catch (error) {
          const state = sqlState(error) ?? '';
          if (retryStates.includes(state)) {
            if (attempt < maxAttempts) continue;
            throw unavailable(
              'The change kept colliding with other transactions, and was not applied.',
              error,
            );
          }
          const reason = temporaryStates[state] ?? temporaryStates[state.slice(0, 2)];
          throw reason ? unavailable(reason, error) : error;
        }
      }
    });
  }

  /** Uses the connections of the log's poll, or of attached tables' polls, which no flood can occupy. */
  runReserved<Result>(poll: 'log' | 'tables', work: (query: Query) => Promise<Result>): Promise<Result> {
    return this.#reserved[poll].use(work).catch((error: unknown) => {
      // What silently cut this connection has likely cut the idle ones, and each would hang a request.
      if (isOutage(error)) this.#pool.distrust();
      throw error;
    });
  }

  async close(): Promise<void> {
    await Promise.all(
      [...new Set([this.#pool, ...Object.values(this.#reserved)])].map((connections) => connections.close()),
    );
  }
}
