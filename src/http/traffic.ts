/** Who answered: stored bytes, a compiled plan, Yoga, or the front with a refusal. */
export const lanes = ['stored', 'compiled', 'yoga', 'refused'] as const;
export type Lane = (typeof lanes)[number];

/** The upper bounds of the latency buckets. One more bucket takes the rest. */
export const latencyBoundsMs = [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000];

export class LaneTraffic {
  requests = 0;
  totalMs = 0;
  /** Not cumulative. */
  readonly buckets = new Float64Array(latencyBoundsMs.length + 1);
}

/** Plain counters, because a metrics library hashes its labels on every request. */
export class Traffic {
  readonly byLane: Record<Lane, LaneTraffic> = {
    stored: new LaneTraffic(),
    compiled: new LaneTraffic(),
    yoga: new LaneTraffic(),
    refused: new LaneTraffic(),
  };
  readonly byStatus = new Map<number, number>();
  /** Errors that are no fault of the caller. One in a single field does not show in the status. */
  readonly failures = { INTERNAL_SERVER_ERROR: 0, UNAVAILABLE: 0 };
  /** Answers given under stale-if-error. */
  stale = 0;

  noteError(code: unknown): void {
    if (code === 'INTERNAL_SERVER_ERROR' || code === 'UNAVAILABLE') this.failures[code]++;
  }

  record(lane: Lane, status: number, elapsedMs: number): void {
    const traffic = this.byLane[lane];
    traffic.requests++;
    traffic.totalMs += elapsedMs;
    let bucket = 0;
    while (elapsedMs > (latencyBoundsMs[bucket] ?? Infinity)) bucket++;
    traffic.buckets[bucket] = (traffic.buckets[bucket] ?? 0) + 1;
    this.byStatus.set(status, (this.byStatus.get(status) ?? 0) + 1);
  }
}
