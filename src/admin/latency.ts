import { latencyBoundsMs } from '../http/traffic.ts';
import { type Counts, plus, sum } from './counts.ts';

export function overAllLanes({ lanes }: Counts): number[] {
  return Object.values(lanes)
    .map((lane) => lane.buckets)
    .reduce(plus);
}

/** Interpolates within the bucket, as Prometheus does. Undefined without requests. */
export function quantileMs(buckets: readonly number[], quantile: number): number | undefined {
  let rank = quantile * sum(buckets, Number);
  for (const [index, count] of buckets.entries()) {
    if (count > 0 && rank <= count) {
      const lower = latencyBoundsMs[index - 1] ?? 0;
      return lower + (((latencyBoundsMs[index] ?? lower) - lower) * rank) / count;
    }
    rank -= count;
  }
  return undefined;
}
