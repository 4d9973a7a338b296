import { Snapshot } from '../../src/domain/stamp.ts';

export const tenants = ['a', 'b'];
export const keys = ['x', 'y', 'z'];
/** The scope of a tenant's one list, which transactions on different keys share. */
export const listScope = 'list';

/** A product made of two rows. The first key's is its parent, and says which other is its variant. */
export const joined = 'joined';

/** The child that a parent's row names. A draft's names none. */
const childOf = (parent) => parent && [keys[1], keys[2], keys[1], keys[2], null][Number(parent.slice(1)) % 5];

/** A lookup whose value changes by the clock alone, with nothing in the log. */
export const saleId = 'sale';
const saleMs = 150;
export const saleAt = (time) => Math.floor(time / saleMs);

/** What a lookup of a key, of the list or of the joined product gives in one state of the data. */
export function view(rows, tenantId, id) {
  const rowOf = (key) => rows[`${tenantId} ${key}`] ?? null;
  const child = childOf(rowOf(keys[0]));
  if (id === joined) return child && `${rowOf(keys[0])} ${rowOf(child)}`;
  return id === listScope ? keys.map(rowOf).join() : rowOf(id);
}

/** As much of Postgres and of schema/migrations as freshness rests on. Each method is one statement. */
export class FakePostgres {
  /** Every state that the data has been in, and when every read is bound to show it. */
  history = [{ dueAt: -Infinity, rows: {} }];
  isLogging = true;
  lease = { leaseMs: 25, waitMs: 25 };
  longestLeaseMs = 25;

  #timeline;
  #pollLimit;
  #run = 1;
  #tableVersion = 1;
  #nextXid = 1;
  #xmax = 1;
  #open = new Set();
  #log = [];
  #pruned;
  #candidate;

  constructor(timeline, pollLimit) {
    this.#timeline = timeline;
    this.#pollLimit = pollLimit;
  }

  get #rows() {
    return this.history.at(-1).rows;
  }

  get #epoch() {
    return this.isLogging ? `${this.#run} ${this.#tableVersion}` : null;
  }

  get #snapshot() {
    const running = [...this.#open].map(({ xid }) => xid).filter((xid) => xid < this.#xmax);
    return new Snapshot(this.#xmax, running);
  }

  begin() {
    const transaction = { xid: this.#nextXid++ };
    this.#open.add(transaction);
    return transaction;
  }

  /** Writes `rows` and logs `changes`. Gives the new state's place in the history. */
  commit(transaction, rows, changes) {
    if (!this.#open.delete(transaction)) throw new Error('The transaction was lost in a crash.');
    const { xid } = transaction;
    this.#xmax = Math.max(this.#xmax, xid + 1);
    if (this.isLogging) this.#log.push(...changes.map((change) => ({ xid, ...change })));
    return this.#become({ ...this.#rows, ...rows });
  }

  select(tenantId, ids) {
    const sale = saleAt(this.#timeline.now);
    const child = childOf(view(this.#rows, tenantId, keys[0]));
    const value = ids.map((id) => ({
      value: id === saleId ? String(sale) : view(this.#rows, tenantId, id),
      endsAt: id === saleId ? (sale + 1) * saleMs : undefined,
      scopes: id === joined && child ? [child] : [],
    }));
    return { stamp: { epoch: this.#epoch, snapshot: this.#snapshot }, value };
  }

  poll(since) {
    const snapshot = this.#snapshot;
    const unseen = this.#log
      .filter(({ xid }) => xid >= since.xmax || since.inProgress.includes(xid))
      .sort((first, second) => second.xid - first.xid);
    const left = Map.groupBy(unseen.slice(this.#pollLimit), ({ tenantId }) => tenantId);
    return {
      run: String(this.#run),
      epoch: this.#epoch,
      terms: this.lease,
      snapshot,
      now: this.#timeline.now,
      changes: unseen.slice(0, this.#pollLimit),
      pruned: this.#pruned,
      omitted: Array.from(left, ([tenantId, [{ xid }]]) => ({ tenantId, xid })),
    };
  }

  /** As `changeLease` does. */
  async changeLease(ms) {
    const { leaseMs, waitMs } = this.lease;
    const begun = { leaseMs: Math.min(leaseMs, ms), waitMs: Math.max(waitMs, ms) };
    this.lease = begun;
    this.longestLeaseMs = Math.max(this.longestLeaseMs, ms);
    await this.#timeline.sleep(waitMs + 0.01);
    if (this.lease === begun) this.lease = { leaseMs: ms, waitMs: ms };
  }

  prune() {
    const old = this.#candidate;
    this.#log = this.#log.filter(({ xid }) => !old || xid >= old.xmax || old.inProgress.includes(xid));
    this.#pruned = old;
    this.#candidate = this.#snapshot;
  }

  /** DDL, which may change rows and the triggers' state without a log row. */
  alterTable(rows, isLogging) {
    this.#tableVersion++;
    this.isLogging = isLogging;
    this.#become({ ...this.#rows, ...rows });
  }

  backUp() {
    return { rows: this.#rows, log: [...this.#log], xmax: this.#xmax };
  }

  /** A crash, or with a backup a restored data directory. Either way, transaction ids are used again. */
  restart({ rows, log, xmax } = this.backUp()) {
    this.#run++;
    this.#open.clear();
    this.#log = [...log];
    this.#nextXid = xmax;
    this.#xmax = xmax;
    this.#pruned = undefined;
    this.#candidate = undefined;
    this.#become(rows);
  }

  #become(rows) {
    return this.history.push({ dueAt: this.#timeline.now + this.lease.waitMs, rows }) - 1;
  }
}
