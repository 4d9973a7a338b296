import { Snapshot, type Stamp } from '../domain/stamp.ts';

/** What the cache needs from the instance's knowledge of changes. */
export interface Judge {
  readonly revision: number;
  isCurrent(tenantId: string, scopes: readonly string[], stamp: Stamp): boolean;
  isUnchangedSince(tenantId: string, scopes: readonly string[], revision: number): boolean;
  versionOf(tenantId: string, scopes: readonly string[]): number;
}

/** A value with what is needed to tell whether it may still be served. Times are wall-clock milliseconds. */
export class Copy<Value> {
  readonly value: Value | null;
  readonly scopes: readonly string[];
  readonly stamp: Stamp;
  /** Set by the fill, so that no later reader on any instance extends it. */
  readonly expiresAt: number;
  /** From then on a reader starts a refresh, without waiting for it. */
  refreshAt: number;
  /** Until then an expired copy is served while it is refreshed. A superseded one never is. */
  readonly servedUntil: number;
  /** The judge's revision when this was last found current. */
  #checkedAt = 0;

  constructor(
    value: Value | null,
    scopes: readonly string[],
    stamp: Stamp,
    expiresAt: number,
    lifetimeMs: number,
  ) {
    this.value = value;
    this.scopes = scopes;
    this.stamp = stamp;
    this.expiresAt = expiresAt;
    this.refreshAt = expiresAt - lifetimeMs / 10;
    this.servedUntil = expiresAt + Math.min(lifetimeMs, 60_000);
  }

  isCurrent(judge: Judge, tenantId: string): boolean {
    const isCurrent =
      judge.isUnchangedSince(tenantId, this.scopes, this.#checkedAt) ||
      judge.isCurrent(tenantId, this.scopes, this.stamp);
    if (isCurrent) this.#checkedAt = judge.revision;
    return isCurrent;
  }

  /** The form kept in the shared tier. */
  toEntry(): unknown {
    return [this.stamp.epoch, this.stamp.snapshot.toString(), this.expiresAt, this.value];
  }
}

/** Undefined for anything that `Copy.toEntry` did not make. The value is still unchecked. */
export function parseEntry(entry: unknown): { stamp: Stamp; expiresAt: number; value: unknown } | undefined {
  if (!Array.isArray(entry) || entry.length !== 4) return undefined;
  const [epoch, snapshotText, expiresAt, value]: unknown[] = entry;
  if (typeof epoch !== 'string' || typeof snapshotText !== 'string' || typeof expiresAt !== 'number') {
    return undefined;
  }
  const snapshot = Snapshot.parse(snapshotText);
  return snapshot && { stamp: { epoch, snapshot }, expiresAt, value };
}
