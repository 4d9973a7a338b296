import type { Copy } from './copy.ts';
import type { BatchCost } from './request-reads.ts';

export interface Filled<Value> {
  readonly copy: Copy<Value>;
  readonly tier: 'redis' | 'postgres';
  readonly cost: BatchCost;
}

interface Waiter {
  left: number;
  readonly resolve: () => void;
}

/** One lookup on its way past memory. It is no promise, since a cart would pay for one with every key. */
export class Flight<Args, Value> {
  readonly id: string;
  readonly args: Args;
  readonly scopes: readonly string[];
  /** For a refresh: the expiry of the copy in hand, which a shared one has to beat. */
  outlive = 0;
  /** The expiry of the shared entry that was last found wanting, which tells it from any other. */
  replaces = 0;
  outcome: Filled<Value> | Error | undefined;
  #list: Map<string, Flight<Args, Value>> | undefined;
  #waiters: Waiter[] | undefined;

  constructor(id: string, args: Args, scopes: readonly string[]) {
    this.id = id;
    this.args = args;
    this.scopes = scopes;
  }

  /** Resolves once all of them have an outcome. It never rejects. */
  static landed<Args, Value>(flights: readonly Flight<Args, Value>[]): Promise<void> {
    return new Promise((resolve) => {
      const waiter = { left: 0, resolve };
      for (const flight of flights) {
        if (flight.outcome) continue;
        waiter.left++;
        if (flight.#waiters) flight.#waiters.push(waiter);
        else flight.#waiters = [waiter];
      }
      if (waiter.left === 0) resolve();
    });
  }

  /** Lets others join it. It is off the list before any of them resumes. */
  listIn(list: Map<string, Flight<Args, Value>>): void {
    this.#list = list.set(this.id, this);
  }

  /** Only the first outcome counts. */
  land(outcome: Filled<Value> | Error): void {
    if (this.outcome) return;
    this.outcome = outcome;
    this.#list?.delete(this.id);
    if (this.#waiters) for (const waiter of this.#waiters) if (--waiter.left === 0) waiter.resolve();
  }
}
