import { type Counts, minus, readsByPlace } from './counts.ts';
import { overAllLanes, quantileMs } from './latency.ts';

export const stepMs = 2000;
/** Five minutes. */
export const steps = 150;

/** What the charts show of one step. It is worked out once, since drawing may hold up requests. */
export interface Span {
  readonly seconds: number;
  readonly reads: ReturnType<typeof readsByPlace>;
  readonly medianMs: number | undefined;
  readonly tailMs: number | undefined;
}

interface Moment {
  readonly atMs: number;
  readonly counts: Counts;
}

function between(earlier: Moment, later: Moment): Span {
  const counts = minus(later.counts, earlier.counts);
  const buckets = overAllLanes(counts);
  return {
    seconds: (later.atMs - earlier.atMs) / 1000,
    reads: readsByPlace(counts),
    medianMs: quantileMs(buckets, 0.5),
    tailMs: quantileMs(buckets, 0.99),
  };
}

/** The last five minutes of counts, so that the status page opens on what has just happened. */
export class History {
  readonly #moments: Moment[] = [];
  /** One for each step, oldest first. */
  readonly spans: Span[] = [];

  record(moment: Moment): void {
    const previous = this.#moments.at(-1);
    if (previous) this.spans.push(between(previous, moment));
    this.#moments.push(moment);
    if (this.spans.length > steps) for (const list of [this.spans, this.#moments]) list.shift();
  }

  /** What was counted in the `seconds` before `now`. */
  last(seconds: number, now: Moment): Counts {
    const start = this.#moments.find(({ atMs }) => now.atMs - atMs <= 1000 * seconds) ?? now;
    return minus(now.counts, start.counts);
  }
}
