import { isDeepStrictEqual } from 'node:util';
import type { Change } from '../../domain/changes.ts';
import { Refusal } from '../../domain/errors.ts';
import type { LeaseTerms } from '../../domain/lease.ts';
import { changedScopes } from '../../domain/scopes.ts';
import type { KnownChanges } from '../../freshness/known-changes.ts';
import { Lease, type LeaseOptions } from '../../freshness/lease.ts';
import type { Mapping } from '../catalog/mapping.ts';
import { builtInSource, Source } from '../catalog/source.ts';
import { epochOf, type Tenant, type TenantDescription, tenantOf } from '../catalog/tenant.ts';
import { type Query, sqlState } from '../connections.ts';
import type { Database } from '../database.ts';
import { pruneRevocations, type RevocationsRow, revocationsOf } from '../revocations.ts';
import { onlyRow, snapshotOf } from '../statement.ts';
import { AttachedTables } from './attached-tables.ts';

/** Longer than cached copies live by default, so that a new instance can judge those in Redis. */
const retention = '6 minutes';

interface Writer {
  xid: number;
  tenant: string | null;
  source: number | null;
}

interface Directory {
  /** The ids that were looked up, or null for all. One that has no tenant below is gone. */
  renewed: string[] | null;
  tenants: TenantDescription[];
  mappings: Record<number, Mapping | null> | null;
}

/** What `shelfgate.poll_changes` returns, and what is selected beside it. */
interface PollRow {
  terms: LeaseTerms;
  revocations: RevocationsRow | null;
  run: string | null;
  snapshot: string;
  pruned: string | null;
  moment: string | null;
  now: number;
  directoryState: string;
  builtInState: string;
  changes: (Writer & { scopes: string[] | null })[];
  omitted: Writer[] | null;
  version: string;
  directory: Directory | null;
}

interface Entry {
  readonly tenant: Tenant;
  readonly described: TenantDescription;
  readonly tables: AttachedTables | undefined;
}

export interface ChangeLogOptions extends Pick<LeaseOptions, 'clock' | 'log'> {
  readonly database: Database;
  readonly known: KnownChanges;
}

/**
 * Reads and prunes the change log, and holds the leases that reads need: the log's, and that of the tenant's
 * attached tables. Each poll also keeps the directory of tenants and the revocations as fresh as itself.
 */
export class ChangeLog {
  readonly lease: Lease;
  revocations = revocationsOf({ tokens: [], tenants: [] });
  #revocationsVersion: string | undefined;
  readonly #options: ChangeLogOptions;
  readonly #entries = new Map<string, Entry>();
  #bySource = new Map<number, Entry[]>();
  /** The last poll, less its news. */
  #last: PollRow | undefined;

  constructor(options: ChangeLogOptions) {
    this.#options = options;
    this.lease = new Lease({ ...options, poll: () => this.#poll() });
  }

  /** Whether a read of the tenant that begins now may use caches. */
  holds(tenantId: string): boolean {
    const tablesHold = this.#entries.get(tenantId)?.tables?.lease.holds() ?? true;
    return this.lease.holds() && tablesHold;
  }

  /** Resolves when it may, or rejects with UNAVAILABLE. */
  async acquire(tenantId: string): Promise<void> {
    const tables = this.#entries.get(tenantId)?.tables;
    await Promise.all([this.lease.acquire(), tables?.lease.acquire()]);
    const present = this.#entries.get(tenantId)?.tables;
    if (present !== tables) await present?.lease.acquire();
  }

  /** Time since the tenant's freshness was last proven. */
  ageMs(tenantId: string): number {
    return Math.max(this.lease.ageMs, this.#entries.get(tenantId)?.tables?.lease.ageMs ?? 0);
  }

  /** The same object for as long as nothing about the tenant changes. Refuses one that cannot be served. */
  tenant(id: string): Tenant {
    const entry = this.#entries.get(id);
    if (!entry) throw new Refusal('FORBIDDEN', `The token is for the tenant ${id}, which does not exist.`);
    entry.tables?.assertFits();
    return entry.tenant;
  }

  /** False while changes to the tenant or its tables could go unlogged. Nothing of it is reused then. */
  isWatched({ id }: Tenant): boolean {
    return this.#options.known.epochOf(id) !== null;
  }

  /** The ids of the tenants that are known to be served uncached, or refused. */
  unwatched(): string[] {
    return [...this.#entries.values()]
      .filter(({ tenant, tables }) => !this.isWatched(tenant) && (!tables || tables.state !== undefined))
      .map(({ tenant: { id } }) => id);
  }

  async prune(): Promise<void> {
    await this.#options.database.run('', 'background', async (query) => {
      await query({ text: 'select /* background */ shelfgate.prune($1)', values: [retention] });
      await query(pruneRevocations);
    });
  }

  async #poll(): Promise<LeaseTerms> {
    const { database, known } = this.#options;
    const row = await database.runReserved('log', (query) => this.#read(query));
    // After a crash, until there is a new token, nothing can be cached. A read-only server stays so.
    if (row.run === null) {
      const text = 'insert into shelfgate.run_token select where shelfgate.run() is null';
      const isRenewed = await database
        .runReserved('log', (query) => query({ text }))
        .then(
          () => true,
          (error: unknown) => (sqlState(error) ? false : Promise.reject(error)),
        );
      if (isRenewed) Object.assign(row, await database.runReserved('log', (query) => this.#read(query)));
    }

    const hasOtherState = this.#last?.builtInState !== row.builtInState;
    if (row.revocations) this.revocations = revocationsOf(row.revocations);
    // A restore can load the version before the rows. It ends by making the triggers, which changes the state.
    const mayBeRestored = this.#last && this.#last.directoryState !== row.directoryState;
    this.#revocationsVersion = mayBeRestored
      ? undefined
      : (row.revocations?.version ?? this.#revocationsVersion);
    this.#last = { ...row, changes: [], omitted: null, directory: null };
    if (row.directory) this.#renew(row.directory);
    const snapshot = snapshotOf(row.snapshot);
    known.apply({
      run: row.run ?? '',
      snapshot,
      now: row.now,
      changes: row.changes.flatMap((change): Change[] => {
        const scopes = change.scopes && changedScopes(change.scopes);
        return this.#tenantsOf(change).map((tenantId) => ({ xid: change.xid, tenantId, scopes }));
      }),
      pruned: row.pruned === null ? undefined : snapshotOf(row.pruned),
      omitted: (row.omitted ?? []).flatMap((writer) =>
        this.#tenantsOf(writer).map((tenantId) => ({ xid: writer.xid, tenantId })),
      ),
    });
    if (hasOtherState || row.directory) this.#setEpochs(this.#entries.values());
    return row.terms;
  }

  async #read(query: Query): Promise<PollRow> {
    const { xmax, inProgress } = this.#options.known.snapshot;
    const last = this.#last;
    const rows = await query<
      { poll: PollRow | null } & Pick<PollRow, 'moment' | 'now' | 'terms' | 'revocations'>
    >({
      text: `select moment, floor(extract(epoch from statement_timestamp()) * 1000)::float8 as now,
          case when moment = $5 then null else shelfgate.poll_changes($1, $2, $3) end as poll,
          shelfgate.lease_terms() as terms, shelfgate.poll_revocations($4) as revocations
        from shelfgate.moment() moment`,
      values: [xmax, inProgress, last?.version, this.#revocationsVersion, last?.moment],
      prepare: true,
    });
    const { poll, ...beside } = onlyRow(rows);
    return { ...(poll ?? (last as PollRow)), ...beside };
  }

  /** A table's rows may name any tenant, but change only those that are served from it. Null is all tenants. */
  #tenantsOf({ tenant, source }: Writer): (string | null)[] {
    if (!source) return [tenant];
    if (tenant === null) return this.#bySource.get(source)?.map((entry) => entry.tenant.id) ?? [];
    return this.#entries.get(tenant)?.tenant.source.id === source ? [tenant] : [];
  }

  #setEpochs(entries: Iterable<Entry>): void {
    const last = this.#last;
    for (const { tenant, tables } of entries) {
      // A state from another run of the server says nothing of the changes that are known.
      const attachedState = tables?.run === last?.run && !tables?.misfit ? tables?.state : undefined;
      const state = tables ? attachedState : last?.builtInState;
      const isDirectoryWatched = !last?.directoryState.startsWith('!');
      this.#options.known.setEpoch(tenant.id, isDirectoryWatched ? epochOf(tenant, state) : null);
    }
  }

  #renew({ renewed, tenants, mappings }: Directory): void {
    const present = new Set(tenants.map(({ id }) => id));
    for (const id of renewed ?? this.#entries.keys()) {
      if (!present.has(id) && this.#entries.delete(id)) this.#options.known.setEpoch(id, null);
    }
    // A mapping is known by its content: after a restore, another can have the same id.
    const tablesById = new Map<number, AttachedTables>();
    for (const [key, mapping] of Object.entries(mappings ?? {})) {
      const id = Number(key);
      const known = this.#bySource.get(id)?.[0]?.tables;
      const isSame = known && isDeepStrictEqual(known.source.mapping, mapping);
      if (mapping) tablesById.set(id, isSame ? known : this.#attach(new Source(id, mapping)));
    }
    for (const described of tenants) {
      const old = this.#entries.get(described.id);
      const tables = tablesById.get(described.source);
      if (old && old.tables === tables && isDeepStrictEqual(old.described, described)) continue;
      const vouchFor = tables && ((state: string) => tables.vouchFor(state));
      const tenant = { ...tenantOf(described, tables?.source ?? builtInSource), vouchFor };
      this.#entries.set(described.id, { tenant, described, tables });
    }
    this.#bySource = Map.groupBy(this.#entries.values(), ({ tenant }) => tenant.source.id);
  }

  #attach(source: Source): AttachedTables {
    let told = '';
    const tables: AttachedTables = new AttachedTables(source, {
      ...this.#options,
      onPolled: () => {
        if (told !== tables.state) this.#setEpochs(this.#bySource.get(source.id) ?? []);
        told = tables.state ?? '';
      },
    });
    return tables;
  }
}
