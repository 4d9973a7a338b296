import type { Socket } from 'node:net';
import type { PGlite } from '@electric-sql/pglite';

function message(type: string, body = ''): Buffer {
  const bytes = Buffer.from(`${type}....${body}`);
  bytes.writeInt32BE(bytes.length - 1, 1);
  return bytes;
}

const query = (sql: string) => message('Q', `${sql}\0`);
const readyAndIdle = message('Z', 'I');
const welcome = Buffer.concat([message('R', '\0\0\0\0'), readyAndIdle]);

/** Sync alone would commit a half-sent query, and ROLLBACK alone is skipped while an error awaits its Sync. */
const abandon = Buffer.concat([query('rollback'), message('S'), query('rollback')]);

/** The messages after which a client waits for an answer: Query, Sync and Flush. */
const batchEnds = Buffer.from('QSH');
const [flush] = Buffer.from('H');

/** Splits what a client sends into protocol messages. The first, its startup packet, has no type byte. */
async function* messagesOf(socket: Socket): AsyncGenerator<Buffer> {
  let chunks: Buffer[] = [];
  let buffered = 0;
  let typeBytes = 0;
  let needed = 4;
  for await (const chunk of socket) {
    chunks.push(chunk);
    buffered += chunk.length;
    if (buffered < needed) continue;
    let rest = Buffer.concat(chunks);
    for (;;) {
      const header = typeBytes + 4;
      needed = rest.length < header ? header : typeBytes + Math.max(4, rest.readInt32BE(typeBytes));
      if (rest.length < needed) break;
      yield rest.subarray(0, needed);
      rest = rest.subarray(needed);
      typeBytes = 1;
    }
    chunks = [rest];
    buffered = rest.length;
  }
}

/**
 * Shares PGlite's one session between connections, as a pooler in transaction mode does. A connection has
 * the session to itself from its first message until it is idle again, and the others wait in order.
 * Settings, temporary tables and prepared statements are dropped when the session changes hands.
 *
 * pglite-socket 0.3 takes turns by message instead: one connection's Bind can meet another's statement,
 * the half-sent query of a dead connection gets committed, and settings pass from one to the next.
 */
export class SharedSession {
  readonly #database: PGlite;
  #line: Promise<void> = Promise.resolve();
  #lastUser: Socket | undefined;

  constructor(database: PGlite) {
    this.#database = database;
  }

  /** Resolves when the connection has ended and what it left open is rolled back. */
  async serve(socket: Socket): Promise<void> {
    const messages = messagesOf(socket);
    // A connection that breaks is one that has ended.
    const next = () =>
      messages.next().then(
        ({ value }): Buffer | undefined => value,
        () => undefined,
      );
    let endTurn: (() => void) | undefined;
    let batch: Buffer[] = [];

    if (await next()) socket.write(welcome);
    for (let received = await next(); received; received = await next()) {
      batch.push(received);
      if (!batchEnds.includes(received[0] ?? 0)) continue;
      endTurn ??= await this.#takeTurn(socket);
      if (socket.destroyed) break;
      const answer = await this.#execute(Buffer.concat(batch));
      batch = [];
      socket.write(answer);
      if (received[0] !== flush && answer.subarray(-readyAndIdle.length).equals(readyAndIdle)) {
        endTurn();
        endTurn = undefined;
      }
    }
    if (endTurn) await this.#execute(abandon);
    endTurn?.();
    socket.destroy();
  }

  /** Closes the database once the connections that are in line have had their turn. */
  async close(): Promise<void> {
    await this.#takeTurn(undefined);
    await this.#database.close();
  }

  async #takeTurn(user: Socket | undefined): Promise<() => void> {
    const ahead = this.#line;
    const turn = Promise.withResolvers<void>();
    this.#line = turn.promise;
    await ahead;
    if (this.#lastUser !== user) await this.#execute(query('discard all'));
    this.#lastUser = user;
    return turn.resolve;
  }

  async #execute(messages: Buffer): Promise<Buffer> {
    const chunks: Buffer[] = [];
    // Each chunk is a view of memory that Postgres goes on to reuse.
    await this.#database.execProtocolRawStream(messages, {
      onRawData: (chunk) => chunks.push(Buffer.from(chunk)),
    });
    return Buffer.concat(chunks);
  }
}
