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

/** One request's passage through the cache: how it may read, and what its answer came to depend on. */
export class Reading {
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
  /** The earliest time at which something that was read wants refreshing. */
  refreshAt = Infinity;
  /** The earliest time, by the judge's clock, at which something that was read or derived is wrong. */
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

  dependOn(scopes: readonly string[], refreshAt: number): void {
    this.#scopeLists.push(scopes);
    if (refreshAt < this.refreshAt) this.refreshAt = refreshAt;
  }

  /** For whoever derives something that holds only until `time`, such as a price from a schedule. */
  endAt(time: number): void {
    if (time < this.endsAt) this.endsAt = time;
  }
}
