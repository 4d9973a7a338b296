import { Snapshot, type Stamp } from '../domain/stamp.ts';
import type { Selected } from './kind.ts';

/** What the cache needs from the instance's knowledge of changes. */
export interface Judge {
  readonly revision: number;
  /** Postgres's clock at the last poll. */
  readonly now: number;
  isCurrent(tenantId: string, scopes: readonly string[], stamp: Stamp): boolean;
  isUnchangedSince(tenantId: string, scopes: readonly string[], revision: number): boolean;
  versionOf(tenantId: string, scopes: readonly string[]): number;
}

/** A value with what is needed to tell whether it may still be served. Times are wall-clock milliseconds. */
export class Copy<Value> {
  readonly value: Value | null;
  readonly scopes: readonly string[];
  readonly stamp: Stamp;
  /** A hard end by the judge's clock, past which nothing serves it. */
  readonly endsAt: number;
  /** Set by the fill, so that no later reader on any instance extends it. */
  readonly expiresAt: number;
  /** From then on a reader starts a refresh, without waiting for it. */
  refreshAt: number;
  /** Until then an expired copy is served while it is refreshed. A superseded one never is. */
  readonly servedUntil: number;
  /** The judge's revision when this was last found current. */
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

  isCurrent(judge: Judge, tenantId: string): boolean {
    if (this.endsAt <= judge.now) return false;
    const isCurrent =
      judge.isUnchangedSince(tenantId, this.scopes, this.#checkedAt) ||
      judge.isCurrent(tenantId, this.scopes, this.stamp);
    if (isCurrent) this.#checkedAt = judge.revision;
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
