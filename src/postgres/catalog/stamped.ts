import { unavailable } from '../../domain/errors.ts';
import type { Stamped } from '../../domain/stamp.ts';
import type { Priority } from '../../guard/fair-queue.ts';
import { sqlState } from '../connections.ts';
import type { Database } from '../database.ts';
import { type Bind, onlyRow, snapshotOf, statementFor } from '../statement.ts';
import { epochOf, type Tenant } from './tenant.ts';

export interface StampedQuery {
  readonly priority: Priority;
  /** A query for one value. `$1` is the tenant's id. */
  readonly sql: (bind: Bind) => string;
  /** Only for a query whose text and best plan do not depend on its values. */
  readonly prepare?: boolean;
}

const maxAttempts = 3;

/** Selects a value together with its stamp. One statement has one snapshot, so the two cannot disagree. */
export async function selectStamped<Value>(
  database: Database,
  tenant: Tenant,
  { priority, sql, prepare }: StampedQuery,
): Promise<Stamped<Value>> {
  const statement = statementFor(tenant.id, (bind) => {
    const select = `select $1::text as tenant, shelfgate.fill_state(${bind(tenant.source.id, 'integer')}) as state,
      pg_current_snapshot()::text as snapshot, (${sql(bind)}) as value`;
    // pg_stat_statements ignores comments when it groups statements, so the shape has to differ too.
    return priority === 'background' ? `select /* background */ * from (${select}) background` : select;
  });
  const run = () =>
    database.run(tenant.id, priority, (query) =>
      query<{ state: string; snapshot: string; value: Value }>({ ...statement, prepare }),
    );

  for (let attempt = 1; attempt <= maxAttempts; attempt++) {
    const { state, snapshot, value } = onlyRow(await run().catch((error) => explain(tenant, error)));
    if (tenant.vouchFor && !(await tenant.vouchFor(state))) continue;
    return { stamp: { epoch: epochOf(tenant, state), snapshot: snapshotOf(snapshot) }, value };
  }
  throw unavailable('The attached tables keep being altered.');
}

/** A statement that attached tables reject may be the first sign that they have moved away from the mapping. */
async function explain(tenant: Tenant, error: Error): Promise<never> {
  if (!tenant.vouchFor || !/^(22|42|3F)/.test(sqlState(error) ?? sqlState(error.cause) ?? '')) throw error;
  await tenant.vouchFor('');
  throw unavailable(
    'The attached tables could not be read as they are mapped: run `shelfgate doctor`.',
    error,
  );
}
