import type { Dependencies } from '../cache/request-reads.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';

/** What some bytes were made from, and so for how long they may be sent again. Callers must hold the lease. */
export class Basis implements Dependencies {
  readonly scopes: readonly string[];
  readonly refreshAt: number;
  readonly endsAt: number;
  /** The revision at which it is known to have been current. */
  #revision: number;

  /**
   * `revision` is from before anything was read. A change that was learned since then may or may not be in
   * the bytes, and so supersedes them.
   */
  constructor({ scopes, refreshAt, endsAt }: Dependencies, revision: number) {
    this.scopes = [...new Set(scopes)];
    this.refreshAt = refreshAt;
    this.endsAt = endsAt;
    this.#revision = revision;
  }

  /** `now` is wall-clock time. */
  holds(known: KnownChanges, tenantId: string, now: number): boolean {
    if (now >= this.refreshAt || this.endsAt <= known.now) return false;
    if (!known.isUnchangedSince(tenantId, this.scopes, this.#revision)) return false;
    this.#revision = known.revision;
    return true;
  }
}
