import { Snapshot, type Stamp } from '../domain/stamp.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import type { Selected } from './kind.ts';

/** A value with what is needed to tell whether it may still be served. Times are wall-clock milliseconds. */
export class Copy<Value> {
  readonly value: Value | null;
  readonly scopes: readonly string[];
  readonly stamp: Stamp;
  /** A hard end by Postgres's clock, past which nothing serves it. */
  readonly endsAt: number;
  /** Set by the fill, so that no later reader on any instance extends it. */
  readonly expiresAt: number;
  /** From then on a reader starts a refresh, without waiting for it. */
  refreshAt: number;
  /** Until then an expired copy is served while it is refreshed. A superseded one never is. */
  readonly servedUntil: number;
  /** The revision at which this was last found current. */
  #checkedAt = 0;
  /** How many of `scopes` are the kind's own, and so need not be stored. */
  readonly #ownScopes: number;

  constructor(
    { value, scopes: followed, endsAt = Infinity }: Selected<Value>,
    scopes: readonly string[],
    stamp: Stamp,
    expiresAt: number,
    lifetimeMs: number,
  ) {
    this.value = value;
    this.scopes = followed?.length ? scopes.concat(followed) : scopes;
    this.#ownScopes = scopes.length;
    this.endsAt = endsAt;
    this.stamp = stamp;
    this.expiresAt = expiresAt;
    this.refreshAt = expiresAt - lifetimeMs / 10;
    this.servedUntil = expiresAt + Math.min(lifetimeMs, 60_000);
  }

  isCurrent(known: KnownChanges, tenantId: string): boolean {
    if (this.endsAt <= known.now) return false;
    const isCurrent =
      known.isUnchangedSince(tenantId, this.scopes, this.#checkedAt) ||
      known.isCurrent(tenantId, this.scopes, this.stamp);
    if (isCurrent) this.#checkedAt = known.revision;
    return isCurrent;
  }

  /** The form kept in the shared tier. */
  toEntry(): unknown {
    const { stamp, expiresAt, value, scopes, endsAt } = this;
    const end = endsAt === Infinity ? null : endsAt;
    return [stamp.epoch, stamp.snapshot.toString(), expiresAt, value, scopes.slice(this.#ownScopes), end];
  }
}

export interface Entry extends Selected<unknown> {
  readonly stamp: Stamp;
  readonly expiresAt: number;
}

const isText = (value: unknown) => typeof value === 'string';

/** Undefined for anything that `Copy.toEntry` did not make. The value is still unchecked. */
export function parseEntry(entry: unknown): Entry | undefined {
  if (!Array.isArray(entry) || entry.length !== 6) return undefined;
  const [epoch, snapshotText, expiresAt, value, scopes, end]: unknown[] = entry;
  if (!isText(epoch) || !isText(snapshotText) || typeof expiresAt !== 'number') return undefined;
  if (!Array.isArray(scopes) || !scopes.every(isText)) return undefined;
  if (end !== null && typeof end !== 'number') return undefined;
  const snapshot = Snapshot.parse(snapshotText);
  return snapshot && { stamp: { epoch, snapshot }, expiresAt, value, scopes, endsAt: end ?? Infinity };
}
