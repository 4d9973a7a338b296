import type { Refusal } from '../domain/errors.ts';

/** How much a holder may have, given the room that the others at its level have left. */
export type Share = (room: number) => number;

/** However much some hold, as much again is left for whoever comes next. */
export const halfOfRoom: Share = (room) => Math.ceil(room / 2);

/** One step of the way from the process down to a single caller. */
export interface Level {
  readonly share: Share;
  readonly refusal: () => Refusal;
}

interface Holder {
  held: number;
  readonly members: Map<string, Holder>;
}

const newHolder = (): Holder => ({ held: 0, members: new Map() });

/** Something that a process has only so much of, and that callers hold for a while. */
export class Budget {
  refused = 0;
  readonly #capacity: number;
  readonly #levels: readonly Level[];
  readonly #all = newHolder();

  constructor(capacity: number, levels: readonly Level[]) {
    this.#capacity = capacity;
    this.#levels = levels;
  }

  get held(): number {
    return this.#all.held;
  }

  /** `path` names the holder at each level. Refuses if that takes any of them past its share. */
  take(path: readonly string[], amount: number): void {
    let group = this.#all;
    let limit = this.#capacity;
    for (const [depth, { share, refusal }] of this.#levels.entries()) {
      const holder = group.members.get(path[depth] ?? '') ?? newHolder();
      limit = share(limit - (group.held - holder.held));
      if (holder.held + amount > limit) {
        this.refused++;
        throw refusal();
      }
      group = holder;
    }
    this.#add(path, amount);
  }

  giveBack(path: readonly string[], amount: number): void {
    this.#add(path, -amount);
  }

  #add(path: readonly string[], amount: number): void {
    let group = this.#all;
    group.held += amount;
    for (const name of path) {
      const holder = group.members.get(name) ?? newHolder();
      holder.held += amount;
      if (holder.held > 0) group.members.set(name, holder);
      else group.members.delete(name);
      group = holder;
    }
  }
}

/** What one request has of a budget. */
export class Hold {
  amount = 0;
  readonly #budget: Budget;
  readonly #path: readonly string[];

  constructor(budget: Budget, path: readonly string[]) {
    this.#budget = budget;
    this.#path = path;
  }

  /** It may refuse, and then holds what it did. */
  growTo(amount: number): void {
    if (amount <= this.amount) return;
    this.#budget.take(this.#path, amount - this.amount);
    this.amount = amount;
  }

  release(): void {
    this.#budget.giveBack(this.#path, this.amount);
    this.amount = 0;
  }
}
