import { Snapshot, type Stamped } from '../domain/stamp.ts';
import type { Priority } from '../guard/fair-queue.ts';
import type { Database } from './database.ts';
import type { Tenant } from './source.ts';

export function onlyRow<Row>(rows: Row[]): Row {
  const [row] = rows;
  if (row === undefined) throw new Error('Postgres returned no row.');
  return row;
}

export function snapshotOf(text: string): Snapshot {
  const snapshot = Snapshot.parse(text);
  if (!snapshot) throw new Error(`Postgres returned the snapshot ${text}.`);
  return snapshot;
}

/** Adds a value to the statement and gives its placeholder, cast to `type`. */
export type Bind = (value: unknown, type: string) => string;

export interface Fill {
  readonly priority: Priority;
  /** A query for one value. `$1` is the tenant's id. */
  readonly sql: (bind: Bind) => string;
  /** Only for a query whose text and best plan do not depend on its values. */
  readonly prepare?: boolean;
}

/** Selects a value together with its stamp. One statement has one snapshot, so the two cannot disagree. */
export async function selectStamped<Value>(
  database: Database,
  tenant: Tenant,
  { priority, sql, prepare }: Fill,
): Promise<Stamped<Value>> {
  const values: unknown[] = [tenant.id, tenant.source.id, tenant.digits];
  const select = `select shelfgate.fill_epoch($1::text, $2, $3) as epoch, pg_current_snapshot()::text as snapshot,
    (${sql((value, type) => `$${values.push(value)}::${type}`)}) as value`;
  // pg_stat_statements ignores comments when it groups statements, so the shape has to differ too.
  const text = priority === 'background' ? `select /* background */ * from (${select}) background` : select;
  const rows = await database.run(tenant.id, priority, (query) =>
    query<{ epoch: string | null; snapshot: string; value: Value }>({ text, values, prepare }),
  );
  const { epoch, snapshot, value } = onlyRow(rows);
  return { stamp: { epoch, snapshot: snapshotOf(snapshot) }, value };
}
