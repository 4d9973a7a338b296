import pg from 'pg';

/** pg's client, which may send statements without waiting for the answers to earlier ones. */
export class Client extends pg.Client {
  declare readonly processID: number | null;
  declare readonly readyForQuery: boolean | undefined;

  constructor(config?: pg.ClientConfig) {
    super({ ...config, pipeline: true, fallback_application_name: 'shelfgate' });
    // A connection's error also fails the query that uses it, which is where it is handled.
    this.on('error', () => {});
  }

  /**
   * Settles when the last has been answered or any has failed. They share a packet with whatever else is sent
   * before an answer is waited for.
   */
  together(statements: readonly (string | pg.QueryConfig)[]): Promise<pg.QueryResult[]> {
    const { stream } = this.connection;
    stream.cork();
    queueMicrotask(() => stream.uncork());
    return Promise.all(statements.map((statement) => this.query(statement)));
  }

  /** A pipelining client would wait for its outstanding answers, which a dead server never sends. */
  override end(): Promise<void>;
  override end(callback: (error: Error) => void): void;
  override end(callback?: (error: Error) => void): Promise<void> | void {
    const ended = callback ? super.end(callback) : super.end();
    if (!this.readyForQuery) this.connection.stream.destroy();
    return ended;
  }
}
