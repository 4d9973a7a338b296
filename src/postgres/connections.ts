import pg from 'pg';
import { Refusal, unavailable } from '../domain/errors.ts';
import { withDeadline } from '../guard/deadline.ts';

export interface Statement {
  readonly text: string;
  readonly values?: unknown[];
  /** Prepare it where the connection allows. Only for a small, fixed set of texts. */
  readonly prepare?: boolean;
}

export type Query = <Row extends object>(statement: Statement) => Promise<Row[]>;

/** Where Postgres is. */
export interface Target {
  readonly url: string;
  /** Embedded Postgres is one session that all connections share, and it stalls while anyone writes. */
  readonly embedded: boolean;
}

/** SQLSTATE classes that are about the server, not the statement: connection, login, resources, shutdown. */
const outageCodes = /^(08|28|3D|53|57P|58|XX)/;

export function sqlState(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

/** Whether a failure to connect or query means that the server is out of reach. */
export function isOutage(error: unknown): boolean {
  return error instanceof Refusal && error.code === 'UNAVAILABLE';
}

const statementNames = new Map<string, string>();

function nameOf(text: string): string {
  const name = statementNames.get(text) ?? `shelfgate_${statementNames.size}`;
  statementNames.set(text, name);
  return name;
}

/** A pool whose every use has a deadline, and whose failures to reach Postgres are UNAVAILABLE. */
export class Connections {
  readonly #pool: pg.Pool;
  readonly #embedded: boolean;
  readonly #deadlineMs: number;
  readonly #ownsSession = new WeakMap<pg.PoolClient, boolean>();
  #trusted = new WeakSet<pg.PoolClient>();

  constructor(target: Target, size: number, deadlineMs: number) {
    this.#embedded = target.embedded;
    this.#deadlineMs = deadlineMs;
    this.#pool = new pg.Pool({
      connectionString: target.url,
      fallback_application_name: 'shelfgate',
      max: size,
      connectionTimeoutMillis: target.embedded ? deadlineMs : Math.min(deadlineMs, 2000),
      idleTimeoutMillis: 60_000,
      keepAlive: true,
    });
    // A connection's error also fails the query that uses it, which is where it is handled.
    this.#pool.on('error', () => {});
    this.#pool.on('connect', (client) => this.#trusted.add(client.on('error', () => {})));
  }

  /** Has each connection that is open now replaced before its next use. */
  distrust(): void {
    this.#trusted = new WeakSet();
  }

  /** Lends one connection. If `work` fails, the connection is closed, which rolls back what it left open. */
  async use<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    const client = await this.#pool.connect().catch((error: unknown) => {
      throw unavailable('Postgres is unavailable.', error);
    });
    if (!this.#trusted.has(client)) {
      client.release(true);
      return this.use(work);
    }
    try {
      const result = await withDeadline(this.#run(client, work), this.#deadlineMs, () => {
        throw unavailable(`Postgres did not answer within ${this.#deadlineMs} ms.`);
      });
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  async #run<Result>(client: pg.PoolClient, work: (query: Query) => Promise<Result>): Promise<Result> {
    const query: Query = async ({ text, values, prepare }) => {
      const name = prepare && this.#ownsSession.get(client) ? nameOf(text) : undefined;
      try {
        return (await client.query({ name, text, values })).rows;
      } catch (error) {
        const state = sqlState(error);
        throw state && !outageCodes.test(state) ? error : unavailable('Postgres is unavailable.', error);
      }
    };
    if (!this.#embedded && !this.#ownsSession.has(client)) {
      this.#ownsSession.set(client, await this.#setUpSession(client, query));
    }
    return work(query);
  }

  /**
   * A pooler such as PgBouncer announces a process id of its own, and passes sessions around. Only a
   * session that is ours gets settings and prepared statements. The server's timeout is the shorter one,
   * so that a slow statement is cancelled rather than taken for an outage.
   */
  async #setUpSession(client: pg.PoolClient, query: Query): Promise<boolean> {
    const rows = await query({
      text: `select set_config('statement_timeout', $2, false), set_config('jit', 'off', false),
          set_config('default_transaction_isolation', 'read committed', false)
        where pg_backend_pid() = $1`,
      values: ['processID' in client ? client.processID : null, Math.round(this.#deadlineMs * 0.8)],
    });
    return rows.length > 0;
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
