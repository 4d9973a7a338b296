import type { Snapshot } from './stamp.ts';

/** What one statement did to one tenant. A scope names a piece of data that copies can depend on. */
export interface Change {
  readonly xid: number;
  /** Null for every tenant. */
  readonly tenantId: string | null;
  /** Null for the whole tenant. */
  readonly scopes: readonly string[] | null;
}

/** One reading of the change log. */
export interface Poll {
  /** Transaction ids of different runs of the server cannot be compared. */
  readonly run: string;
  readonly snapshot: Snapshot;
  /** Postgres's clock, in milliseconds since 1970. */
  readonly now: number;
  /** What `snapshot` sees and the previous poll's did not, except for what is pruned or omitted. */
  readonly changes: readonly Change[];
  readonly pruned: Snapshot | undefined;
  /** Tenants with too many changes to return. Those up to and including `xid` are left out. */
  readonly omitted: readonly Omit<Change, 'scopes'>[];
}
