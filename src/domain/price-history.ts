import { isBelow } from './prices.ts';

// Times here are in microseconds since 1970, which tell apart two commits within one millisecond.

export const day = 86_400_000_000;

/** How far back a prior price looks: Directive 98/6/EC, article 6a. */
const priorPeriod = 30 * day;

export const keptDays = 400;

/** "From now on this price row is so." */
export interface Entry {
  /** Names the row. */
  readonly row: string;
  /** When its transaction committed. */
  readonly at: number;
  /** Null when the row is gone, or has no price. */
  readonly amount: string | null;
  readonly startsAt: number | null;
  readonly endsAt: number | null;
  readonly actor: string;
  readonly changeId: string;
}

/** The time for which an entry's amount applied. It is empty unless `from` is before `until`. */
export interface Span<Recorded extends Entry = Entry> {
  readonly entry: Recorded;
  readonly from: number;
  readonly until: number;
  /** The entry that replaced it, or itself if it ran out. */
  readonly endedBy: Recorded;
  /** When it and all earlier entries of its row had stopped mattering. */
  readonly spentAt: number;
}

/** A time with one price in force. The next one has another. */
export interface Period {
  readonly from: number;
  /** Infinity for the last. */
  readonly until: number;
  readonly amount: string | null;
  readonly cause: Entry;
}

/**
 * Takes one variant's entries in the order in which they were written. An entry counts from its commit, so a sale
 * cannot start in the past, and what its own transaction replaced never counts.
 */
export function spansOf<Recorded extends Entry>(entries: readonly Recorded[]): Span<Recorded>[] {
  // A quick transaction is timed by its start, which can precede the commit of one whose lock it waited for.
  const corrected = new Map<number, number>();
  const timeOf = ({ at }: Entry) => corrected.get(at) ?? at;
  const latest = new Map<string, Recorded>();
  const successors = new Map<Recorded, Recorded>();
  for (const entry of entries) {
    const previous = latest.get(entry.row);
    latest.set(entry.row, entry);
    if (!previous) continue;
    successors.set(previous, entry);
    if (previous.at !== entry.at && timeOf(previous) >= timeOf(entry)) {
      corrected.set(entry.at, timeOf(previous) + 1);
    }
  }
  return entries.map((entry) => {
    const successor = successors.get(entry);
    const replacedAt = successor ? timeOf(successor) : Infinity;
    const endsAt = entry.amount === null ? -Infinity : (entry.endsAt ?? Infinity);
    return {
      entry,
      from: Math.max(timeOf(entry), entry.startsAt ?? -Infinity),
      until: Math.min(replacedAt, endsAt),
      endedBy: successor && replacedAt <= endsAt ? successor : entry,
      spentAt: Math.min(replacedAt, Math.max(timeOf(entry), endsAt)),
    };
  });
}

/** The lowest amount that applies, from the first price on and through all that is scheduled. */
export function periodsOf(spans: readonly Span[]): Period[] {
  const lasting = spans.filter(({ from, until }) => from < until);
  const starting = Map.groupBy(lasting, ({ from }) => from);
  const times = new Set(lasting.flatMap(({ from, until }) => (until === Infinity ? from : [from, until])));
  const changes: Omit<Period, 'until'>[] = [];
  let applying: Span[] = [];
  let winner: Span | undefined;
  for (const time of [...times].sort((a, b) => a - b)) {
    const loser = winner;
    applying = [...applying.filter(({ until }) => until > time), ...(starting.get(time) ?? [])];
    winner = lowestBy(applying, ({ entry }) => entry.amount);
    const amount = winner?.entry.amount ?? null;
    const cause = winner?.from === time ? winner.entry : loser?.endedBy;
    if (cause && amount !== changes.at(-1)?.amount) changes.push({ from: time, amount, cause });
  }
  return changes.map((change, index) => ({ ...change, until: changes[index + 1]?.from ?? Infinity }));
}

function lowestBy<Item>(items: readonly Item[], amountOf: (item: Item) => string | null): Item | undefined {
  let lowest: { item: Item; amount: string } | undefined;
  for (const item of items) {
    const amount = amountOf(item);
    if (amount !== null && (!lowest || isBelow(amount, lowest.amount))) lowest = { item, amount };
  }
  return lowest?.item;
}

/** Where the time begins that a period's prior price is taken from. */
export const priorFrom = ({ from }: Period) => from - priorPeriod;

/** The lowest amount in force in the 30 days before `period` began. */
export function priorAmount(periods: readonly Period[], period: Period): string | null {
  const earlier = periods.filter(({ from, until }) => from < period.from && until > priorFrom(period));
  return lowestBy(earlier, ({ amount }) => amount)?.amount ?? null;
}

/** What was spent before this time bears neither on the last `keptDays` nor on any prior price from now on. */
export function neededFrom(periods: readonly Period[], now: number): number {
  const pricedAt = (time: number) =>
    periods.find(({ from, until, amount }) => from <= time && time < until && amount !== null);
  // A day's margin, for a change that is being committed and will count from a moment ago.
  const present = pricedAt(now - day);
  const earliest = Math.min(now - keptDays * day, present ? priorFrom(present) : Infinity);
  return pricedAt(earliest)?.from ?? earliest;
}
