import { Refusal } from '../domain/errors.ts';

/**
 * In the order in which a tenant's waiting work starts. `share` is the part of all permits that one
 * tenant may hold for it, so that slow scans or blocked writes leave room for lookups.
 */
const policies = {
  lookup: { share: 1, maxWaiting: 512, maxWaitMs: 3000 },
  write: { share: 0.4, maxWaiting: 512, maxWaitMs: 10_000 },
  /** A write that may touch a whole catalog. */
  bulk: { share: 0.2, maxWaiting: 64, maxWaitMs: 30_000 },
  scan: { share: 0.2, maxWaiting: 256, maxWaitMs: 3000 },
  optional: { share: 0.2, maxWaiting: 128, maxWaitMs: 1000 },
  background: { share: 0.2, maxWaiting: 64, maxWaitMs: 10_000 },
};

export type Priority = keyof typeof policies;

export const isWrite = (priority: Priority) => priority === 'write' || priority === 'bulk';

const priorities = Object.keys(policies) as Priority[];

/** Past this many waiters in all, only a tenant with fewer than its even share may add one. */
const maxWaitingInAll = 4096;

/** The part of all permits that writes may hold, since row locks can block those of several tenants at once. */
const writesShare = 0.7;

/**
 * Each scan also costs this process the time and garbage to read and render a page, which delays warm reads.
 * So while other tenants are about, one with a line of scans rests after each.
 */
const pacing = { priorities: ['scan', 'optional'], minWaiting: 8, restMs: 25, companyMs: 1000 };

class Line {
  running = 0;
  /** The waiters' start functions, oldest first. */
  readonly waiting = new Set<() => void>();
}

class TenantQueue {
  running = 0;
  waiting = 0;
  readonly lines: Record<Priority, Line> = {
    lookup: new Line(),
    write: new Line(),
    bulk: new Line(),
    scan: new Line(),
    optional: new Line(),
    background: new Line(),
  };
}

/** A fixed number of permits, handed to tenants in turn. Work that cannot start in time is shed. */
export class FairQueue {
  readonly permits: number;
  running = 0;
  waiting = 0;
  shed = 0;

  /** Tenants with any work. The one served last is last. */
  readonly #tenants = new Map<string, TenantQueue>();
  readonly #minWaitMs: number;
  #writing = 0;
  #lastCaller: string | undefined;
  #callerChangedAt = -Infinity;

  /** `minWaitMs` lengthens every wait that is shorter, for a database that is known to stall. */
  constructor(permits: number, minWaitMs = 0) {
    this.permits = permits;
    this.#minWaitMs = minWaitMs;
  }

  /** To be told of every request, warm ones too. */
  notice(tenantId: string): void {
    if (this.#lastCaller !== undefined && tenantId !== this.#lastCaller)
      this.#callerChangedAt = performance.now();
    this.#lastCaller = tenantId;
  }

  /** Rejects with OVERLOADED without having started `work`. */
  async run<Result>(tenantId: string, priority: Priority, work: () => Promise<Result>): Promise<Result> {
    const queue = this.#tenants.get(tenantId) ?? new TenantQueue();
    this.#tenants.set(tenantId, queue);
    try {
      if (this.#canStart(queue, priority)) this.#count(queue, priority, 1);
      else await this.#wait(queue, priority);
      try {
        return await work();
      } finally {
        this.#count(queue, priority, -1);
        if (this.#mustRest(queue, priority)) this.#rest(queue.lines[priority]);
        this.#startNext();
      }
    } finally {
      if (queue.running + queue.waiting === 0 && this.#tenants.get(tenantId) === queue) {
        this.#tenants.delete(tenantId);
      }
    }
  }

  /** Takes up a place in the line's share, but no permit. */
  #rest(line: Line): void {
    line.running++;
    setTimeout(() => {
      line.running--;
      this.#startNext();
    }, pacing.restMs);
  }

  #mustRest(queue: TenantQueue, priority: Priority): boolean {
    return (
      queue.lines[priority].waiting.size >= pacing.minWaiting &&
      pacing.priorities.includes(priority) &&
      performance.now() - this.#callerChangedAt < pacing.companyMs
    );
  }

  #count(queue: TenantQueue, priority: Priority, change: number): void {
    this.running += change;
    if (isWrite(priority)) this.#writing += change;
    queue.running += change;
    queue.lines[priority].running += change;
  }

  /** No tenant may take the last fifth of the permits. */
  #canStart(queue: TenantQueue, priority: Priority): boolean {
    return (
      this.running < this.permits &&
      (!isWrite(priority) || this.#writing < Math.max(1, Math.floor(this.permits * writesShare))) &&
      queue.running < Math.max(1, Math.floor(this.permits * 0.8)) &&
      queue.lines[priority].running < Math.ceil(this.permits * policies[priority].share)
    );
  }

  #wait(queue: TenantQueue, priority: Priority): Promise<void> {
    const { maxWaiting, maxWaitMs } = policies[priority];
    const line = queue.lines[priority].waiting;
    const isOverShare =
      this.waiting >= maxWaitingInAll && queue.waiting * this.#tenants.size >= maxWaitingInAll;
    if (line.size >= maxWaiting || isOverShare) return Promise.reject(this.#shed());

    return new Promise((resolve, reject) => {
      const leave = () => {
        clearTimeout(timer);
        line.delete(start);
        queue.waiting--;
        this.waiting--;
      };
      const start = () => {
        leave();
        this.#count(queue, priority, 1);
        resolve();
      };
      const timer = setTimeout(
        () => {
          leave();
          reject(this.#shed());
        },
        Math.max(maxWaitMs, this.#minWaitMs),
      );
      line.add(start);
      queue.waiting++;
      this.waiting++;
    });
  }

  #startNext(): void {
    if (this.waiting === 0) return;
    for (const [tenantId, queue] of this.#tenants) {
      for (const priority of priorities) {
        const [start] = queue.lines[priority].waiting;
        if (!start || !this.#canStart(queue, priority)) continue;
        this.#tenants.delete(tenantId);
        this.#tenants.set(tenantId, queue);
        start();
        this.#startNext();
        return;
      }
    }
  }

  #shed(): Refusal {
    this.shed++;
    return new Refusal('OVERLOADED', 'Too much work is waiting for Postgres.', { retryAfterSeconds: 1 });
  }
}
