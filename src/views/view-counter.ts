import type { Log } from '../domain/log.ts';
import type { Database } from '../postgres/database.ts';
import { addViews, type ViewBatch } from '../postgres/views.ts';
import type { Redis } from '../redis/redis.ts';
import { parseBatch, Tally } from './view-batches.ts';

/** Views leave memory at every tick, and Redis at every fourth. */
const tickMs = 500;
const ticksPerFlush = 4;
const maxProductsInMemory = 50_000;
/** Ends a flush that other instances keep feeding. The rest waits for the next. */
const maxRounds = 25;

export interface ViewCounterOptions {
  readonly database: Database;
  readonly redis?: Pick<Redis, 'viewBacklog' | 'ready'> | undefined;
  readonly log: Log;
}

/**
 * Write-behind for view counts: memory, then a Redis hash, then Postgres.
 *
 * A batch gets its id before it leaves memory, and Postgres counts each id once. So whenever it is in
 * doubt whether a batch arrived, it is simply sent again, by any road and by any instance.
 */
export class ViewCounter {
  /** Views that were not counted for lack of room while neither Redis nor Postgres took any. */
  dropped = 0;
  readonly #options: ViewCounterOptions;
  readonly #tally = new Tally(maxProductsInMemory);
  /** Batches that neither Redis nor Postgres is known to have. */
  #unsent: ViewBatch[] = [];
  /** Whether Redis may hold batches that this instance should see into Postgres. */
  #hasBacklog = false;
  #lastTurn: Promise<void> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #ticks = 0;
  #isFailing = false;
  #isClosed = false;

  constructor(options: ViewCounterOptions) {
    this.#options = options;
    // An instance that crashed may have left batches behind.
    void options.redis?.ready().then(() => (this.#isClosed ? undefined : this.flush()));
  }

  record(tenantId: string, key: string): void {
    if (!this.#tally.add(tenantId, key)) this.dropped++;
    this.#schedule();
  }

  /** Moves all views into Postgres, as far as it can. It never rejects: what is left is tried again. */
  flush(): Promise<void> {
    return this.#takeTurn(true);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    await this.#lastTurn;
    if (this.#hasWork) await this.flush();
  }

  get #hasWork(): boolean {
    return !this.#tally.isEmpty || this.#unsent.length > 0 || this.#hasBacklog;
  }

  #schedule(): void {
    if (this.#timer || this.#isClosed || !this.#hasWork) return;
    this.#timer = setTimeout(async () => {
      await this.#takeTurn(++this.#ticks % ticksPerFlush === 0);
      this.#timer = undefined;
      this.#schedule();
    }, tickMs).unref();
  }

  #takeTurn(flushesBacklog: boolean): Promise<void> {
    this.#lastTurn = this.#lastTurn.then(async () => {
      try {
        // New views wait in the tally, where they take no more room, until the old ones are gone.
        await this.#send();
        this.#unsent = this.#tally.seal();
        await this.#send();
        if (flushesBacklog) await this.#flushBacklog();
      } catch (error) {
        if (!this.#isFailing) this.#options.log.warn({ err: error }, 'View counts could not be flushed');
        this.#isFailing = true;
      }
      this.#schedule();
    });
    return this.#lastTurn;
  }

  async #send(): Promise<void> {
    for (const batch of [...this.#unsent]) {
      if (await this.#options.redis?.viewBacklog.add(batch.id, JSON.stringify(batch)))
        this.#hasBacklog = true;
      else await this.#store([batch]);
      this.#unsent.shift();
    }
  }

  async #flushBacklog(): Promise<void> {
    const backlog = this.#options.redis?.viewBacklog;
    for (let round = 0; backlog && round < maxRounds; round++) {
      const texts = await backlog.some();
      if (!texts) return;
      this.#hasBacklog = texts.size > 0;
      if (!this.#hasBacklog) return;
      await this.#store([...texts].flatMap(([id, text]) => parseBatch(id, text) ?? []));
      if (!(await backlog.remove([...texts.keys()]))) return;
    }
  }

  async #store(batches: readonly ViewBatch[]): Promise<void> {
    await addViews(this.#options.database, batches);
    this.#isFailing = false;
  }
}
