import type { Change, Poll } from '../domain/changes.ts';
import { Snapshot, type Stamp } from '../domain/stamp.ts';

/** The scope that everything of a tenant depends on. No other scope is empty. */
const wholeTenant = '';

/** All known changes to a scope: none has an id above `xid`, and `snapshot` sees them all. */
interface Latest {
  readonly xid: number;
  readonly snapshot: Snapshot;
  readonly revision: number;
}

/** What is known of one tenant. */
class Ledger {
  epoch: string | null = null;
  /** By scope, in the order of their last change. A scope takes one place however often it changes. */
  readonly latest = new Map<string, Latest>();
  changedAt = 0;
  /** What was last found current before this revision has to prove itself again by its stamp. */
  doubtedAt = 0;
  /** Changes that this sees may have been forgotten, or never have been learned. */
  horizon = Snapshot.empty;

  add(scopes: readonly string[], change: Latest): void {
    this.changedAt = change.revision;
    if (scopes.includes(wholeTenant)) this.doubtedAt = change.revision;
    for (const scope of scopes) {
      const xid = this.latest.get(scope)?.xid ?? 0;
      this.latest.delete(scope);
      this.latest.set(scope, xid > change.xid ? { ...change, xid } : change);
    }
  }

  forget(count: number): void {
    let [forgotten, highest] = [0, 0];
    let last: Latest | undefined;
    for (const [scope, latest] of this.latest) {
      if (forgotten++ === count) break;
      this.latest.delete(scope);
      highest = Math.max(highest, latest.xid);
      last = latest;
    }
    if (!last) return;
    this.doubtedAt = Math.max(this.doubtedAt, last.revision);
    this.horizon = this.horizon.union(last.snapshot.upTo(highest));
  }

  changedAfter(scope: string, revision: number): boolean {
    return (this.latest.get(scope)?.revision ?? 0) > revision;
  }

  /** The highest id alone cannot tell: a lower one may have committed after the snapshot was taken. */
  hasUnseenChange(scope: string, { xmax, inProgress }: Snapshot): boolean {
    const latest = this.latest.get(scope);
    if (!latest) return false;
    return latest.xid >= xmax || inProgress.some((xid) => xid <= latest.xid && latest.snapshot.sees(xid));
  }
}

/** Told of each change. Null arguments mean every tenant and every scope. */
export type ChangeListener = (tenantId: string | null, scopes: readonly string[] | null) => void;

/**
 * What this instance has learned from the change log, and the judge of every cached copy.
 * Its answers hold for a read only while that read has the lease.
 */
export class KnownChanges {
  /** Goes up whenever something is learned. What was current at one revision is cheap to check at a later one. */
  revision = 1;
  /** The last poll's snapshot. */
  snapshot = Snapshot.empty;
  /** Postgres's clock at the last poll, which is this instance's present for whatever begins or ends. */
  now = 0;
  /** How often all tenants' copies had to prove themselves again. */
  resets = 0;
  /** The number of changed scopes that are remembered. */
  size = 0;

  readonly #capacity: number;
  readonly #listeners: ChangeListener[] = [];
  readonly #ledgers = new Map<string, Ledger>();
  #run: string | undefined;
  /** Changes that this sees may never have reached us. */
  #horizon = Snapshot.empty;
  #resetAt = 1;

  /** `capacity` is the number of changed scopes to remember. */
  constructor(capacity = 200_000) {
    this.#capacity = capacity;
  }

  onChange(listener: ChangeListener): void {
    this.#listeners.push(listener);
  }

  apply(poll: Poll): void {
    const previous = this.snapshot;
    const isAnotherRun = this.#run !== undefined && this.#run !== poll.run;
    this.snapshot = poll.snapshot;
    this.now = poll.now;
    this.#run = poll.run;

    if (isAnotherRun) {
      // The poll asked by ids of the old run, so its changes are not to be relied on.
      this.#ledgers.clear();
      this.size = 0;
      this.#horizon = Snapshot.empty;
      this.#reset(null, poll.snapshot);
      return;
    }
    if (poll.pruned && !previous.covers(poll.pruned)) this.#reset(null, poll.pruned);
    for (const { xid, tenantId } of poll.omitted) this.#reset(tenantId, poll.snapshot.upTo(xid));
    if (poll.changes.length > 0) this.#learn(poll.changes);
  }

  /** Null while changes to the tenant could go unlogged. */
  epochOf(tenantId: string): string | null {
    return this.#ledgers.get(tenantId)?.epoch ?? null;
  }

  setEpoch(tenantId: string, epoch: string | null): void {
    if (epoch === this.epochOf(tenantId)) return;
    this.#ledgerOf(tenantId).epoch = epoch;
    this.#reset(tenantId, Snapshot.empty);
  }

  isCurrentEpoch(tenantId: string, epoch: string | null): boolean {
    return epoch !== null && epoch === this.epochOf(tenantId);
  }

  /** The stamp test: no change to these scopes, remembered or not, can be one that the stamp missed. */
  isCurrent(tenantId: string, scopes: readonly string[], { epoch, snapshot }: Stamp): boolean {
    if (!this.isCurrentEpoch(tenantId, epoch) || !snapshot.covers(this.#horizon)) return false;
    const ledger = this.#ledgerOf(tenantId);
    return (
      snapshot.covers(ledger.horizon) &&
      !ledger.hasUnseenChange(wholeTenant, snapshot) &&
      !scopes.some((scope) => ledger.hasUnseenChange(scope, snapshot))
    );
  }

  /** Whether nothing about these scopes has been learned since `revision`. */
  isUnchangedSince(tenantId: string, scopes: readonly string[], revision: number): boolean {
    if (revision === this.revision) return true;
    if (revision < this.#resetAt) return false;
    const ledger = this.#ledgers.get(tenantId);
    if (!ledger || ledger.changedAt <= revision) return true;
    if (revision < ledger.doubtedAt) return false;
    for (const scope of scopes) if (ledger.changedAfter(scope, revision)) return false;
    return true;
  }

  /** Names the known state of these scopes. Instances that know the same changes give the same name. */
  versionOf(tenantId: string, scopes: readonly string[]): number {
    const latest = this.#ledgers.get(tenantId)?.latest;
    if (!latest) return 0;
    return Math.max(...[wholeTenant, ...scopes].map((scope) => latest.get(scope)?.xid ?? 0));
  }

  #ledgerOf(tenantId: string): Ledger {
    const ledger = this.#ledgers.get(tenantId) ?? new Ledger();
    this.#ledgers.set(tenantId, ledger);
    return ledger;
  }

  /** Makes a tenant's copies, or all, prove themselves again by a stamp that also sees all that `missed` sees. */
  #reset(tenantId: string | null, missed: Snapshot): void {
    const revision = ++this.revision;
    if (tenantId === null) {
      this.#horizon = this.#horizon.union(missed);
      this.#resetAt = revision;
      this.resets++;
    } else {
      const ledger = this.#ledgerOf(tenantId);
      ledger.horizon = ledger.horizon.union(missed);
      ledger.changedAt = revision;
      ledger.doubtedAt = revision;
    }
    for (const listener of this.#listeners) listener(tenantId, null);
  }

  #learn(changes: readonly Change[]): void {
    const { snapshot } = this;
    for (const { xid, tenantId, scopes } of changes) {
      if (tenantId === null) {
        this.#reset(null, snapshot.upTo(xid));
        continue;
      }
      const ledger = this.#ledgerOf(tenantId);
      this.size -= ledger.latest.size;
      ledger.add(scopes ?? [wholeTenant], { xid, snapshot, revision: ++this.revision });
      this.size += ledger.latest.size;
      for (const listener of this.#listeners) listener(tenantId, scopes);
    }
    // The tenant that takes most room gives way, so that a busy one costs the others nothing.
    while (this.size > this.#capacity) {
      const largest = [...this.#ledgers.values()].reduce((a, b) => (b.latest.size > a.latest.size ? b : a));
      const count = Math.min(largest.latest.size, Math.ceil(this.size - this.#capacity * 0.99));
      largest.forget(count);
      this.size -= count;
    }
  }
}
