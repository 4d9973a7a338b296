import pg from 'pg';
import { Refusal, unavailable } from '../domain/errors.ts';
import { withDeadline } from '../guard/deadline.ts';
import { Client } from './client.ts';
import { Dialer, planTls } from './tls.ts';

export interface Statement {
  readonly text: string;
  readonly values?: unknown[];
  /** Prepare it where the connection allows. Only for a small, fixed set of texts. */
  readonly prepare?: boolean;
}

export type Query = <Row extends object>(statement: Statement) => Promise<Row[]>;

/**
 * The statements of one transaction. It is committed when the work resolves, unless `rollBack` has been
 * called by then; the work's result stands either way. It is also rolled back if the work rejects.
 */
export type Work<Result> = (query: Query, rollBack: () => void) => Promise<Result>;

/** Where Postgres is. */
export interface Target {
  readonly url: string;
  /** Embedded Postgres is one session that all connections share, and it stalls while anyone writes. */
  readonly embedded: boolean;
}

/** SQLSTATE classes that are about the server, not the statement: connection, login, shutdown. */
const outageCodes = /^(08|28|3D|57P)/;

/** Parts of a use's deadline. Postgres's come first, so that slow work is cancelled, not taken for an outage. */
const shares = { statements: 0.8, idle: 0.4, drift: 0.02 };

/**
 * How long anything waits for a lock on a shop's table before it lets go of the others that it holds. Postgres
 * looks for a deadlock after a second, by default, and could then end the shop's transaction instead of ours.
 */
export const longestLockWaitMs = 250;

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

/** Gives the rows of the last of `statements` that is no plain string. The strings only frame it. */
async function send(client: Client, statements: readonly (string | pg.QueryConfig)[]) {
  try {
    const results = await client.together(statements);
    return results[statements.findLastIndex((statement) => typeof statement !== 'string')]?.rows ?? [];
  } catch (error) {
    const state = sqlState(error);
    throw state && !outageCodes.test(state) ? error : unavailable('Postgres is unavailable.', error);
  }
}

const begin = 'begin isolation level read committed';
const cancelAfter = (ms: number) => `set local statement_timeout = ${Math.max(1, Math.round(ms))}`;

/**
 * A pool whose failures to reach Postgres are UNAVAILABLE. Postgres itself enforces each statement's deadline
 * and isolation, whatever the role's defaults and whichever session a pooler hands out.
 */
export class Connections {
  readonly #pool: pg.Pool;
  readonly #dialer: Dialer;
  readonly #embedded: boolean;
  readonly #deadlineMs: number;
  readonly #statementsMs: number;
  readonly #ownsSession = new WeakMap<Client, boolean>();
  #trusted = new WeakSet<object>();

  constructor(target: Target, size: number, deadlineMs: number) {
    this.#embedded = target.embedded;
    this.#deadlineMs = deadlineMs;
    this.#statementsMs = Math.round(deadlineMs * shares.statements);
    const tls = planTls(target.url);
    this.#dialer = new Dialer(tls);
    this.#pool = new pg.Pool({
      Client,
      connectionString: tls.connectionString,
      max: size,
      connectionTimeoutMillis: target.embedded ? deadlineMs : Math.min(deadlineMs, 2000),
      idleTimeoutMillis: 60_000,
      keepAlive: true,
    });
    // An idle connection's error only takes it out of the pool.
    this.#pool.on('error', () => {});
    this.#pool.on('connect', (client) => this.#trusted.add(client));
  }

  /** Has each connection that is open now replaced before its next use. */
  distrust(): void {
    this.#trusted = new WeakSet();
  }

  /** Each statement is a transaction of its own, and takes one round trip unless it meets a lock. */
  use<Result>(work: (query: Query) => Promise<Result>): Promise<Result> {
    const opening = `${begin}; set local jit = off; set local lock_timeout = ${longestLockWaitMs}; ${cancelAfter(this.#statementsMs)}`;
    return this.#lend((client) =>
      this.#inTime(client, () =>
        work((statement) => {
          const config = this.#configOf(client, statement);
          const isPooled = this.#ownsSession.get(client) === false;
          return this.#whileLocked(() => send(client, isPooled ? [opening, config, 'commit'] : [config]));
        }),
      ),
    );
  }

  /**
   * All statements are one transaction. The commit is sent only once the work has finished in time, so work
   * that was given up on is never applied, however long it goes on waiting in a pooler or for a lock.
   */
  transact<Result>(work: Work<Result>, deadlineMs = this.#deadlineMs): Promise<Result> {
    const statementsMs = Math.round(deadlineMs * shares.statements);
    const idleMs = Math.round(this.#deadlineMs * shares.idle);
    return this.#lend(async (client) => {
      const timeLeft = this.#countdown(statementsMs);
      let isRolledBack = false;
      const begun = async () => {
        const limits = `set local jit = off; set local lock_timeout to default; ${cancelAfter(statementsMs)};
          set local idle_in_transaction_session_timeout = ${idleMs}`;
        // Not pipelined: if it failed, the statement behind it would commit by itself.
        await send(client, [this.#embedded ? begin : `${begin}; ${limits}`]);
        return work(
          (statement) => send(client, [...timeLeft(), this.#configOf(client, statement)]),
          () => {
            isRolledBack = true;
          },
        );
      };
      const result = await this.#inTime(client, begun, deadlineMs);
      // COMMIT is exempt from the timeout, so deferred triggers run before it. Postgres hangs up on a
      // commit that is `idleMs` late, so by the end of this wait it has either begun to commit or never will.
      const ending = isRolledBack ? ['rollback'] : [...timeLeft(), 'set constraints all immediate', 'commit'];
      await this.#inTime(client, () => send(client, [ending.join('; ')]), idleMs + deadlineMs).catch(
        (error: unknown) => {
          if (isRolledBack || !isOutage(error)) throw error;
          throw unavailable('Postgres did not confirm the commit: the change may have been applied.', error);
        },
      );
      return result;
    });
  }

  /** See `longestLockWaitMs`. A statement that gave up has let go of all its locks, and can start again. */
  async #whileLocked<Result>(attempt: () => Promise<Result>): Promise<Result> {
    const lastStart = performance.now() + this.#statementsMs - 3 * longestLockWaitMs;
    for (;;) {
      try {
        return await attempt();
      } catch (error) {
        if (sqlState(error) !== '55P03' || performance.now() > lastStart) throw error;
      }
    }
  }

  /** Postgres times each statement afresh. This gives the statement, if any is due, that tells it what is left. */
  #countdown(statementsMs: number): () => string[] {
    const startedAt = performance.now();
    let toldAt = startedAt;
    return () => {
      const now = performance.now();
      if (this.#embedded || now - toldAt < this.#deadlineMs * shares.drift) return [];
      toldAt = now;
      return [cancelAfter(startedAt + statementsMs - now)];
    };
  }

  /** If `work` fails, the connection is closed, which rolls back what it left open. */
  async #lend<Result>(work: (client: Client) => Promise<Result>): Promise<Result> {
    const connecting = this.#dialer.dial((ssl) => {
      this.#pool.options.ssl = ssl;
      return this.#pool.connect();
    });
    const client = (await connecting.catch((error: unknown) => {
      throw unavailable('Postgres is unavailable.', error);
    })) as Client & pg.PoolClient;
    if (!this.#trusted.has(client)) {
      client.release(true);
      return this.#lend(work);
    }
    try {
      const result = await work(client);
      client.release();
      return result;
    } catch (error) {
      client.release(true);
      throw error;
    }
  }

  #inTime<Result>(client: Client, work: () => Promise<Result>, ms = this.#deadlineMs): Promise<Result> {
    const isReady = this.#embedded || this.#ownsSession.has(client);
    return withDeadline(isReady ? work() : this.#setUpSession(client).then(work), ms, () => {
      throw unavailable(`Postgres did not answer within ${ms} ms.`);
    });
  }

  #configOf(client: Client, { text, values, prepare }: Statement): pg.QueryConfig {
    return { name: prepare && this.#ownsSession.get(client) ? nameOf(text) : undefined, text, values };
  }

  /**
   * A pooler such as PgBouncer announces a process id of its own, and passes sessions around. Only a
   * session that is ours gets lasting settings and prepared statements.
   */
  async #setUpSession(client: Client): Promise<void> {
    const text = `select set_config('statement_timeout', $2, false), set_config('jit', 'off', false),
        set_config('default_transaction_isolation', 'read committed', false),
        set_config('lock_timeout', '${longestLockWaitMs}', false)
      where pg_backend_pid() = $1`;
    const rows = await send(client, [{ text, values: [client.processID, this.#statementsMs] }]);
    this.#ownsSession.set(client, rows.length > 0);
  }

  close(): Promise<void> {
    return this.#pool.end();
  }
}
