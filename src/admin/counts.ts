import type { Tier } from '../cache/request-reads.ts';
import type { Lane, LaneTraffic, Traffic } from '../http/traffic.ts';

/** Everything that only ever goes up, so that processes can be added and moments subtracted. */
export interface Counts {
  readonly lanes: Record<Lane, Pick<LaneTraffic, 'requests' | 'totalMs'> & { readonly buckets: number[] }>;
  readonly statuses: Record<string, number>;
  readonly failures: Traffic['failures'];
  readonly kinds: Record<string, { answered: Record<Tier, number>; superseded: number; refreshes: number }>;
  readonly stale: number;
  readonly shed: number;
  readonly limited: number;
  readonly polls: number;
  readonly resets: number;
  readonly audited: number;
  readonly mismatches: number;
  readonly redis: { calls: number; errors: number; skipped: number; oversized: number };
  readonly droppedViews: number;
  readonly cpuSeconds: number;
}

function combine(left: unknown, right: unknown, sign: 1 | -1): unknown {
  if (typeof (left ?? right) === 'number') return Number(left ?? 0) + sign * Number(right ?? 0);
  const [a, b] = [left ?? {}, right ?? {}] as [Record<string, unknown>, Record<string, unknown>];
  const entries = Object.keys({ ...a, ...b }).map((key) => [key, combine(a[key], b[key], sign)]);
  return Array.isArray(left) ? entries.map(([, value]) => value) : Object.fromEntries(entries);
}

/** Adds two trees of numbers, leaf by leaf. A missing leaf is zero. */
export function plus<Tree extends object>(left: Tree, right: Tree): Tree {
  return combine(left, right, 1) as Tree;
}

export function minus(later: Counts, earlier: Counts): Counts {
  return combine(later, earlier, -1) as Counts;
}

export function sum<Item>(items: readonly Item[], amountOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + amountOf(item), 0);
}

/** A stored answer is one read, however many lookups once went into it. */
export function readsByPlace({ lanes, kinds }: Counts): Record<'stored' | Tier, number> {
  const byTier = Object.values(kinds).map(({ answered }) => answered);
  return { stored: lanes.stored.requests, ...byTier.reduce(plus) };
}
