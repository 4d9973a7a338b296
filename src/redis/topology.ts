import type { Log } from '../domain/log.ts';
import { Access, type Address, nameOf, type RedisSettings } from './access.ts';
import { Discovery, slotCount } from './discovery.ts';
import { Server } from './server.ts';

/** The least time between two discoveries, and the age at which use of the last one starts another. */
const discovery = { pauseMs: 250, maxAgeMs: 5000 };

/**
 * Which server has which slot. Both clients follow this one view, so they cannot disagree.
 *
 * The libraries' own Cluster and Sentinel clients (@keyv/redis 6.2, ioredis 6.2) do not keep a failure cheap.
 * Keyv's batches never follow MOVED, and fail whole when one shard does. Its Cluster client does not connect
 * while a primary is dead, and its Sentinel client holds a call past its timeout during a failover. Neither
 * library has a breaker for each node, so every call to a frozen one waits out the deadline.
 */
export class Topology {
  readonly servers = new Map<string, Server>();
  /** Resolves when the first discovery and the first attempts to connect have ended, either way. */
  readonly firstAttempt: Promise<unknown>;

  readonly #settings: RedisSettings;
  readonly #log: Log;
  readonly #access: Access;
  readonly #discovery: Discovery;
  readonly #closing = new AbortController();
  readonly #slots = new Array<Server | undefined>(slotCount).fill(undefined);
  /** Undefined while a discovery is under way or about to start. */
  #discoveredAt: number | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isReportedFailing = false;

  constructor(settings: RedisSettings, log: Log) {
    this.#settings = settings;
    this.#log = log;
    this.#access = new Access(settings);
    this.#discovery = new Discovery(this.#access, settings);
    this.firstAttempt = this.#discover().then(() =>
      Promise.all([...this.servers.values()].map((server) => server.firstAttempt)),
    );
  }

  serverOf(slot: number): Server | undefined {
    return this.#slots[slot];
  }

  /** Takes a Cluster node's word that a slot has moved. Others have probably moved with it. */
  move(slot: number, primary: Address): void {
    if (this.#closing.signal.aborted) return;
    this.#slots[slot] = this.#serverAt(primary);
    this.refresh();
  }

  /** Catches a change that causes no error, such as a failover that leaves the old primary running. */
  refreshIfOld(): void {
    if (this.#settings.redisMode === 'standalone' || this.#discoveredAt === undefined) return;
    if (performance.now() - this.#discoveredAt > discovery.maxAgeMs) this.refresh();
  }

  refresh(): void {
    if (this.#settings.redisMode === 'standalone' || this.#discoveredAt === undefined) return;
    const pauseMs = Math.max(0, this.#discoveredAt + discovery.pauseMs - performance.now());
    this.#discoveredAt = undefined;
    this.#timer = setTimeout(() => void this.#discover(), pauseMs).unref();
  }

  close(): void {
    this.#closing.abort();
    clearTimeout(this.#timer);
    this.#discoveredAt = undefined;
    for (const server of this.servers.values()) server.close();
  }

  async #discover(): Promise<void> {
    const { signal } = this.#closing;
    const shards = await this.#discovery.shards(signal).catch((error: unknown) => {
      if (!this.#isReportedFailing && !signal.aborted) {
        this.#log.warn({ err: error }, 'The Redis primaries could not be found');
      }
    });
    if (signal.aborted) return;
    this.#discoveredAt = performance.now();
    this.#isReportedFailing = !shards;
    if (!shards) return this.refresh();

    this.#slots.fill(undefined);
    for (const { from, to, primary } of shards) this.#slots.fill(this.#serverAt(primary), from, to + 1);
    const primaries = new Set(shards.map((shard) => nameOf(shard.primary)));
    for (const [name, server] of this.servers) {
      if (primaries.has(name)) continue;
      server.close();
      this.servers.delete(name);
    }
    if ([...this.servers.values()].some((server) => server.state === 'open')) this.refresh();
  }

  #serverAt(address: Address): Server {
    const server =
      this.servers.get(nameOf(address)) ??
      new Server(this.#access.server(address), {
        timeoutMs: this.#settings.redisTimeoutMs,
        log: this.#log,
        onTrouble: () => this.refresh(),
      });
    this.servers.set(server.name, server);
    return server;
  }
}
