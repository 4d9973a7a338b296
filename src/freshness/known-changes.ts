import type { Change, Poll } from '../domain/changes.ts';
import { Snapshot, type Stamp } from '../domain/stamp.ts';

/** The scope that everything of a tenant depends on. No other scope is empty. */
const wholeTenant = '';

/** One tenant's remembered changes. */
class Ledger {
  /** For each scope, the highest transaction that changed it, and the revision of its last change. */
  readonly latest = new Map<string, { xid: number; revision: number }>();
  readonly byTransaction = new Map<number, Set<readonly string[]>>();
  changedAt = 0;
  /** Changes up to this revision, all of which `horizon` sees, have been forgotten. */
  forgottenAt = 0;
  horizon = Snapshot.empty;

  add(xid: number, scopes: readonly string[], revision: number): void {
    this.changedAt = revision;
    this.byTransaction.set(xid, (this.byTransaction.get(xid) ?? new Set()).add(scopes));
    for (const scope of scopes) {
      this.latest.set(scope, { xid: Math.max(xid, this.latest.get(scope)?.xid ?? 0), revision });
    }
  }

  forget({ xid, scopes, revision, snapshot }: Remembered): void {
    this.forgottenAt = revision;
    this.horizon = snapshot;
    this.byTransaction.delete(xid);
    for (const scope of scopes) {
      if (this.latest.get(scope)?.revision === revision) this.latest.delete(scope);
    }
  }

  changedAfter(scope: string, revision: number): boolean {
    return (this.latest.get(scope)?.revision ?? 0) > revision;
  }

  /** The highest id alone cannot tell: a lower one may have committed after the snapshot was taken. */
  hasUnseenChange(scope: string, snapshot: Snapshot): boolean {
    const latest = this.latest.get(scope);
    if (!latest) return false;
    if (latest.xid >= snapshot.xmax) return true;
    return snapshot.inProgress.some((xid) =>
      [...(this.byTransaction.get(xid) ?? [])].some((scopes) => scopes.includes(scope)),
    );
  }
}

interface Remembered {
  readonly ledger: Ledger;
  readonly xid: number;
  readonly scopes: readonly string[];
  readonly revision: number;
  /** The snapshot of the poll that brought it. */
  readonly snapshot: Snapshot;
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
  resets = 0;

  readonly #capacity: number;
  readonly #listeners: ChangeListener[] = [];
  readonly #ledgers = new Map<string, Ledger>();
  /** Oldest first. */
  readonly #remembered = new Set<Remembered>();
  #rememberedScopes = 0;
  #run: string | undefined;
  #epochs: readonly string[] = [];
  /** Changes that this sees may never have reached us. */
  #horizon = Snapshot.empty;
  #resetAt = 1;

  /** `capacity` is the number of changed scopes to remember. */
  constructor(capacity = 100_000) {
    this.#capacity = capacity;
  }

  get size(): number {
    return this.#rememberedScopes;
  }

  onChange(listener: ChangeListener): void {
    this.#listeners.push(listener);
  }

  apply(poll: Poll): void {
    const previous = this.snapshot;
    const isAnotherRun = this.#run !== undefined && this.#run !== poll.run;
    const hasOtherEpochs = this.#epochs.join() !== poll.epochs.join();
    this.snapshot = poll.snapshot;
    this.now = poll.now;
    this.#run = poll.run;
    this.#epochs = poll.epochs;

    if (isAnotherRun) {
      // The poll asked by ids of the old run, so its changes are not to be relied on.
      this.#ledgers.clear();
      this.#remembered.clear();
      this.#rememberedScopes = 0;
      this.#horizon = Snapshot.empty;
      this.#reset(poll.snapshot);
      return;
    }
    if (hasOtherEpochs) this.#reset(Snapshot.empty);
    if (poll.pruned && !previous.covers(poll.pruned)) this.#reset(poll.pruned);
    if (poll.omitted) this.#reset(poll.omitted);
    if (poll.changes.length > 0) this.#learn(poll.changes);
  }

  isCurrentEpoch(epoch: string | null): boolean {
    return epoch !== null && this.#epochs.includes(epoch);
  }

  /** The stamp test: no change to these scopes, remembered or not, can be one that the stamp missed. */
  isCurrent(tenantId: string, scopes: readonly string[], { epoch, snapshot }: Stamp): boolean {
    if (!this.isCurrentEpoch(epoch) || !snapshot.covers(this.#horizon)) return false;
    const ledger = this.#ledgers.get(tenantId);
    if (!ledger) return true;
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
    if (revision < ledger.forgottenAt || ledger.changedAfter(wholeTenant, revision)) return false;
    for (const scope of scopes) if (ledger.changedAfter(scope, revision)) return false;
    return true;
  }

  /** Names the known state of these scopes. Instances that know the same changes give the same name. */
  versionOf(tenantId: string, scopes: readonly string[]): number {
    const latest = this.#ledgers.get(tenantId)?.latest;
    if (!latest) return 0;
    return Math.max(...[wholeTenant, ...scopes].map((scope) => latest.get(scope)?.xid ?? 0));
  }

  /** Makes everything prove itself again by its stamp, which must now also see all that `missed` sees. */
  #reset(missed: Snapshot): void {
    this.#horizon = this.#horizon.union(missed);
    this.#resetAt = ++this.revision;
    this.resets++;
    for (const listener of this.#listeners) listener(null, null);
  }

  #learn(changes: readonly Change[]): void {
    const revision = ++this.revision;
    for (const { xid, tenantId, scopes: changed } of changes) {
      if (tenantId === null) {
        this.#reset(this.snapshot.upTo(xid));
        continue;
      }
      const scopes = changed ?? [wholeTenant];
      const ledger = this.#ledgers.get(tenantId) ?? new Ledger();
      this.#ledgers.set(tenantId, ledger);
      ledger.add(xid, scopes, revision);
      this.#remembered.add({ ledger, xid, scopes, revision, snapshot: this.snapshot });
      this.#rememberedScopes += scopes.length;
      for (const listener of this.#listeners) listener(tenantId, changed);
    }
    for (const oldest of this.#remembered) {
      if (this.#rememberedScopes <= this.#capacity) break;
      oldest.ledger.forget(oldest);
      this.#remembered.delete(oldest);
      this.#rememberedScopes -= oldest.scopes.length;
    }
  }
}
