import { isDeepStrictEqual } from 'node:util';
import type { Change, Poll } from '../domain/changes.ts';
import { changedListScopes, keyScope, slugScope } from '../domain/scopes.ts';
import type { Snapshot } from '../domain/stamp.ts';
import type { Query } from './connections.ts';
import type { Database } from './database.ts';
import { type Mapping, sourceOf } from './mapping.ts';
import type { Tenant } from './source.ts';
import { onlyRow, snapshotOf } from './stamped.ts';

/** Longer than cached copies live by default, so that a new instance can judge those in Redis. */
const retention = '6 minutes';

interface LogRow {
  xid: number;
  tenant: string | null;
  keys: string[] | null;
  slugs: string[] | null;
  lists: string[] | null;
}

interface Directory {
  tenants: (Omit<Tenant, 'source'> & { source: number })[];
  mappings: Record<number, Mapping | null>;
}

/** What `shelfgate.poll` returns. */
interface PollRow {
  run: string | null;
  epochs: Record<number, string | null>;
  snapshot: string;
  pruned: string | null;
  leaseMs: number;
  changes: LogRow[] | null;
  omitted: number | null;
  version: string;
  directory: Directory | null;
}

function toChange({ xid, tenant, keys, slugs, lists }: LogRow): Change {
  const scopes = keys && [
    ...keys.map(keyScope),
    ...(slugs ?? []).map(slugScope),
    ...changedListScopes(lists ?? []),
  ];
  return { xid, tenantId: tenant, scopes };
}

/** Reads and prunes the change log. Each poll also keeps the directory of tenants as fresh as itself. */
export class ChangeLog {
  readonly #database: Database;
  #tenants = new Map<string, Tenant>();
  #epochs: PollRow['epochs'] = {};
  #version: string | null = null;

  constructor(database: Database) {
    this.#database = database;
  }

  /** The same object for as long as nothing about the tenant changes. */
  tenant(id: string): Tenant | undefined {
    return this.#tenants.get(id);
  }

  get tenants(): Iterable<Tenant> {
    return this.#tenants.values();
  }

  /** False while changes to the tenant or its table could go unlogged. Nothing of it is reused then. */
  isWatched(tenant: Tenant): boolean {
    return this.#epochs[tenant.source.id] != null && this.#epochs[0] != null;
  }

  async poll(since: Snapshot): Promise<Poll> {
    const row = await this.#database.runReserved(async (query) => {
      const first = await this.#read(query, since);
      if (first.run !== null) return first;
      await query({ text: 'insert into shelfgate.run_token select where shelfgate.run() is null' });
      return this.#read(query, since);
    });
    if (row.run === null) throw new Error('Postgres lost its run token twice.');
    if (row.directory) this.#replaceTenants(row.directory);
    this.#version = row.version;
    this.#epochs = row.epochs;

    const snapshot = snapshotOf(row.snapshot);
    return {
      run: row.run,
      epochs: Object.values(row.epochs).filter((epoch) => epoch !== null),
      snapshot,
      now: Date.now(),
      changes: row.changes?.map(toChange) ?? [],
      pruned: row.pruned === null ? undefined : snapshotOf(row.pruned),
      omitted: row.omitted === null ? undefined : snapshot.upTo(row.omitted),
      leaseMs: row.leaseMs,
    };
  }

  async prune(): Promise<void> {
    await this.#database.run('', 'background', (query) =>
      query({ text: 'select /* background */ shelfgate.prune($1)', values: [retention] }),
    );
  }

  async #read(query: Query, since: Snapshot): Promise<PollRow> {
    const rows = await query<{ poll: PollRow }>({
      text: 'select shelfgate.poll($1, $2, $3) as poll',
      values: [since.xmax, since.inProgress, this.#version],
      prepare: true,
    });
    return onlyRow(rows).poll;
  }

  #replaceTenants({ tenants, mappings }: Directory): void {
    this.#tenants = new Map(
      tenants.map((record) => {
        const old = this.#tenants.get(record.id);
        const isSame = old && isDeepStrictEqual({ ...old, source: old.source.id }, record);
        return [
          record.id,
          isSame
            ? old
            : { ...record, source: sourceOf(record.source, mappings[record.source], record.digits) },
        ];
      }),
    );
  }
}
