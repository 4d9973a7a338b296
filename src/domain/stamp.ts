/** Which transactions a statement could see. Ids are 64-bit and stay far below 2^53. */
export class Snapshot {
  static readonly empty = new Snapshot(0, []);

  /** The first transaction id that had not finished: it and all later ones are unseen. */
  readonly xmax: number;
  /** Ids below `xmax` that were still running. */
  readonly inProgress: readonly number[];

  constructor(xmax: number, inProgress: readonly number[]) {
    this.xmax = xmax;
    this.inProgress = inProgress;
  }

  /** Reads Postgres's `xmin:xmax:id,id`. Undefined for anything else. */
  static parse(text: string): Snapshot | undefined {
    const match = /^\d+:(\d+):((?:\d+(?:,\d+)*)?)$/.exec(text);
    return match
      ? new Snapshot(Number(match[1]), match[2] ? match[2].split(',').map(Number) : [])
      : undefined;
  }

  sees(xid: number): boolean {
    return xid < this.xmax && !this.inProgress.includes(xid);
  }

  /** Whether this sees all that `other` sees. An equal `xmax` is not enough: commits come in any order. */
  covers(other: Snapshot): boolean {
    return this.xmax >= other.xmax && !this.inProgress.some((xid) => other.sees(xid));
  }

  /** A snapshot that sees whatever either of the two sees. */
  union(other: Snapshot): Snapshot {
    const running = new Set([...this.inProgress, ...other.inProgress]);
    return new Snapshot(
      Math.max(this.xmax, other.xmax),
      [...running].filter((xid) => !this.sees(xid) && !other.sees(xid)),
    );
  }

  /** A snapshot that sees what this one sees among the ids up to and including `xid`. */
  upTo(xid: number): Snapshot {
    return new Snapshot(
      Math.min(this.xmax, xid + 1),
      this.inProgress.filter((running) => running <= xid),
    );
  }

  toString(): string {
    return `${Math.min(this.xmax, ...this.inProgress)}:${this.xmax}:${this.inProgress.join(',')}`;
  }
}

/** When a copy was read from Postgres. */
export interface Stamp {
  /**
   * Names the server run and the state of the table. Snapshots compare only within one epoch.
   * Null when changes to the table are not being logged, so that the copy may not be reused.
   */
  readonly epoch: string | null;
  readonly snapshot: Snapshot;
}

export interface Stamped<Value> {
  readonly stamp: Stamp;
  readonly value: Value;
}
