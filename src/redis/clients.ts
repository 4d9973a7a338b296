import KeyvRedis, { createClient } from '@keyv/redis';
import { Redis as Commands } from 'ioredis';
import { Keyv } from 'keyv';
import { withDeadline } from '../guard/deadline.ts';
import type { Endpoint } from './access.ts';
import { serializer } from './encoding.ts';

export type { Commands };

/** Nobody waits for a connection, so this can be generous. */
const connectMs = 2000;

export function lateness(ms: number): Error {
  return new Error(`Redis did not answer within ${ms} ms.`);
}

function inTime<Result>(work: Promise<Result>, ms = connectMs): Promise<Result> {
  return withDeadline(work, ms, () => {
    throw lateness(ms);
  });
}

/** An ioredis client for one connection: it queues nothing, resends nothing and never reconnects. */
function createCommands(endpoint: Endpoint): Commands {
  const commands = new Commands({
    ...endpoint,
    protocol: 2,
    lazyConnect: true,
    retryStrategy: null,
    enableOfflineQueue: false,
    enableReadyCheck: false,
    disableClientInfo: true,
    maintNotifications: 'disabled',
    disconnectTimeout: 0,
  });
  // ioredis listens for a socket's first error only. TLS can bring a second, which would end the process.
  // The socket is made just after this event.
  return commands.once('connecting', () => setImmediate(() => commands.stream?.on('error', () => {})));
}

/** ioredis rejects with "Connection is closed", and tells the cause only to its listeners. */
function connect(commands: Commands): Promise<void> {
  return new Promise((resolve, reject) => commands.on('error', reject).connect().then(resolve, reject));
}

/** Lends a connection of its own, which `signal` or the deadline ends early. */
export async function withCommands<Result>(
  endpoint: Endpoint,
  work: (commands: Commands) => Promise<Result>,
  { signal, deadlineMs }: { signal?: AbortSignal; deadlineMs?: number } = {},
): Promise<Result> {
  signal?.throwIfAborted();
  const commands = createCommands(endpoint);
  const close = () => commands.disconnect();
  signal?.addEventListener('abort', close);
  try {
    return await inTime(
      connect(commands).then(() => work(commands)),
      deadlineMs,
    );
  } finally {
    signal?.removeEventListener('abort', close);
    close();
  }
}

/** The adapter connects whenever a call finds it closed, which would revive a connection that was given up. */
class OneConnectionStore extends KeyvRedis<unknown> {
  override async getClient() {
    return this.client;
  }
}

/** Both clients' connections to one server. They are used until the first trouble, and then replaced. */
export class Clients {
  readonly entries: Keyv;
  readonly commands: Commands;
  readonly #store: OneConnectionStore;
  readonly #closing = new AbortController();

  constructor(endpoint: Endpoint, onLost: (error: unknown) => void) {
    const { host, port, username, password, db, tls } = endpoint;
    const socket = { host, port, reconnectStrategy: false as const, signal: this.#closing.signal };
    const client = createClient({
      socket: tls ? { ...socket, ...tls, tls: true } : socket,
      username,
      password,
      database: db,
      RESP: 2,
      disableOfflineQueue: true,
      disableClientInfo: true,
      maintNotifications: 'disabled',
      // The caller has one deadline for a whole batch, which is cheaper than a timer for each command.
      commandOptions: { timeout: undefined },
    });
    this.#store = new OneConnectionStore(client as ConstructorParameters<typeof KeyvRedis>[0], {
      throwOnErrors: true,
    });
    // Keyv rejects only while it has no error listener; with one, a failure would look like a miss.
    this.entries = new Keyv({ store: this.#store, serialization: serializer, checkExpired: false });
    this.#store.removeAllListeners('error');
    this.#store.on('error', onLost);
    this.commands = createCommands(endpoint);
    this.commands.on('error', onLost).on('end', () => onLost(new Error('Redis closed the connection.')));
  }

  /** Resolves once both have been answered: a frozen server still accepts connections. */
  async open(): Promise<void> {
    await inTime(
      Promise.all([
        connect(this.commands).then(() => this.commands.ping()),
        this.#store.client.connect().then((client) => client.ping()),
      ]),
    );
  }

  /** Fails every call under way, and frees what was waiting to be sent. */
  close(): void {
    void this.#store.disconnect(true);
    this.#closing.abort();
    this.commands.disconnect();
  }
}
