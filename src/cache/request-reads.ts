export type Tier = 'memory' | 'filter' | 'flight' | 'redis' | 'postgres';

/** The calls made for one batch, which several requests may share. */
export interface BatchCost {
  redisCalls: number;
  sqlCalls: number;
}

export interface Trace {
  readonly lookups: { kind: string; id: string; tier: Tier }[];
  readonly costs: Set<BatchCost>;
}

/** What something that was derived from the cache depends on. */
export interface Dependencies {
  readonly scopes: readonly string[];
  /** The earliest wall-clock time at which something that was read wants refreshing. */
  readonly refreshAt: number;
  /** The earliest time, by Postgres's clock, at which something that was read or derived is wrong. */
  readonly endsAt: number;
}

/** One request's passage through the cache: how it may read, and what its answer came to depend on. */
export class RequestReads implements Dependencies {
  /** Wall-clock time. */
  readonly now: number;
  /** Charges the request for going past memory. It may refuse. */
  readonly charge: (points: number) => void;
  /** Postgres is out of reach, so that a copy past its lifetime is better than none. */
  acceptsExpired = false;
  /** Cached values are also compared with Postgres, in the background. */
  isAudited = false;
  trace: Trace | undefined;
  /** The tiers that answered, if anyone wants to know. */
  tiers: Set<Tier> | undefined;
  /** How many lookups were taken to Postgres and found nothing. */
  absences = 0;

  readonly #scopeLists: (readonly string[])[] = [];
  refreshAt = Infinity;
  endsAt = Infinity;

  constructor(now: number, charge: (points: number) => void) {
    this.now = now;
    this.charge = charge;
  }

  /** Gathered on demand, since most requests are neither stored nor sampled. */
  get scopes(): string[] {
    const scopes: string[] = [];
    for (const list of this.#scopeLists) scopes.push(...list);
    return scopes;
  }

  /** Runs `work`, and also gives what it came to depend on before it returned, if anything. */
  during<Result>(work: () => Result): [Result, Dependencies | undefined] {
    const { refreshAt, endsAt } = this;
    const start = this.#scopeLists.length;
    this.refreshAt = Infinity;
    this.endsAt = Infinity;
    try {
      const result = work();
      if (this.#scopeLists.length === start && this.endsAt === Infinity) return [result, undefined];
      return [
        result,
        { scopes: this.#scopeLists.slice(start).flat(), refreshAt: this.refreshAt, endsAt: this.endsAt },
      ];
    } finally {
      this.refreshAt = Math.min(this.refreshAt, refreshAt);
      this.endAt(endsAt);
    }
  }

  dependOn(scopes: readonly string[], refreshAt: number): void {
    this.#scopeLists.push(scopes);
    if (refreshAt < this.refreshAt) this.refreshAt = refreshAt;
  }

  /** For whoever derives something that holds only until `time`, such as a price from a schedule. */
  endAt(time: number): void {
    if (time < this.endsAt) this.endsAt = time;
  }
}
