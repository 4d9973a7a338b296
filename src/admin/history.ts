import { type Counts, minus } from './counts.ts';

export const stepMs = 2000;
/** Five minutes. */
export const steps = 150;

/** What was counted between two moments. */
export interface Span {
  readonly seconds: number;
  readonly counts: Counts;
}

interface Moment {
  readonly atMs: number;
  readonly counts: Counts;
}

/** The last five minutes of counts, so that the status page opens on what has just happened. */
export class History {
  readonly #moments: Moment[] = [];
  /** One for each step, oldest first. */
  readonly spans: Span[] = [];

  record(moment: Moment): void {
    const previous = this.#moments.at(-1);
    if (previous) {
      const seconds = (moment.atMs - previous.atMs) / 1000;
      this.spans.push({ seconds, counts: minus(moment.counts, previous.counts) });
    }
    this.#moments.push(moment);
    if (this.spans.length > steps) for (const list of [this.spans, this.#moments]) list.shift();
  }

  /** What was counted in the `seconds` before `now`. */
  last(seconds: number, now: Moment): Counts {
    const start = this.#moments.find(({ atMs }) => now.atMs - atMs <= 1000 * seconds) ?? now;
    return minus(now.counts, start.counts);
  }
}
