import { day, keptDays, periodsOf, priorAmount, priorFrom, spansOf } from '../domain/price-history.ts';
import type { ByVariant } from '../domain/prices.ts';
import type { StoredHistory } from '../postgres/prices/history.ts';

// What is cached of a product's history. It covers what is scheduled too, so a sale starts without a fill. Times
// are in milliseconds, and `until` is null for a price that has no end.

interface Lasting {
  readonly amount: string | null;
  readonly until: number | null;
}

/** The present price and each that is to come, with its prior price. */
export type PriorPrices = ByVariant<Lasting & { readonly prior: string | null }>;

/** Oldest first. */
export type PriceRecords = ByVariant<
  Lasting & { readonly from: number; readonly actor: string; readonly changeId: string }
>;

/** A reader's "now" is that of its last poll, and so may be a little before the fill's. */
const slackMs = 60_000;
const keptMs = (keptDays * day) / 1000;

const toMs = (time: number) => Math.floor(time / 1000);
const endMs = (time: number) => (time === Infinity ? null : toMs(time));

function timelines({ variants }: StoredHistory) {
  return variants.map(([key, entries]) => ({
    key,
    periods: periodsOf(spansOf(entries ?? [])),
    knownFrom: entries?.findLast(({ isCut }) => isCut)?.at ?? -Infinity,
  }));
}

export function lastingPast<Row extends Lasting>(variants: ByVariant<Row>, time: number): ByVariant<Row> {
  return variants.map(([key, rows]) => [key, rows.filter(({ until }) => (until ?? Infinity) > time)]);
}

export const isKeptAt = ({ until }: Lasting, now: number) => (until ?? Infinity) > now - keptMs;

export const keptAt = (records: PriceRecords, now: number) => lastingPast(records, now - keptMs);

export function toPriorPrices(history: StoredHistory): PriorPrices {
  return timelines(history).map(({ key, periods, knownFrom }) => [
    key,
    periods
      .filter(({ until }) => toMs(until) > history.now - slackMs)
      .map((period) => ({
        amount: period.amount,
        until: endMs(period.until),
        prior: priorFrom(period) >= knownFrom ? priorAmount(periods, period) : null,
      })),
  ]);
}

export function toPriceRecords(history: StoredHistory): PriceRecords {
  const records: PriceRecords = timelines(history).map(({ key, periods, knownFrom }) => [
    key,
    periods
      .filter(({ from }) => from > knownFrom)
      .map(({ amount, from, until, cause: { actor, changeId } }) => ({
        amount,
        from: toMs(from),
        until: endMs(until),
        actor,
        changeId,
      })),
  ]);
  return keptAt(records, history.now - slackMs);
}
