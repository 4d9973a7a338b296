import type { Stamped } from '../../domain/stamp.ts';
import type { Database } from '../database.ts';
import type { Bind } from '../statement.ts';
import { builtInMapping } from './built-in.ts';
import type { Rows } from './mapping.ts';
import { Source } from './source.ts';
import { type StampedQuery, selectStamped } from './stamped.ts';
import type { Tenant } from './tenant.ts';

// Planning a list over variants and sales takes longer than running most, and many catalogs have neither. So a
// list is written without the built-in tables in which its tenant was last seen to have no rows. The same
// statement checks that, so this is a guess about speed alone. Its copy depends on the same aspects either way.

const optionalTables = ['variants', 'sales'];

/** A digit for each of those tables, which is 1 if the tenant has rows there. `min` is sure to use an index. */
const occupancySql = `concat(${optionalTables.map(
  (table) =>
    `(select (min(key) is not null)::int from shelfgate.${table} where tenant_id = (select $1::text))`,
)})`;

function without(rows: Rows, tables: readonly string[]): Rows {
  const isEmpty = ({ table, nested }: Rows): boolean =>
    tables.includes(table?.name ?? '') || nested.some((child) => child.isRequired && isEmpty(child));
  return {
    ...rows,
    nested: rows.nested.filter((child) => !isEmpty(child)).map((child) => without(child, tables)),
  };
}

const sources = new Map<string, Source>();

function sourceFor(occupancy: string): Source {
  let source = sources.get(occupancy);
  if (!source) {
    const { products } = builtInMapping;
    const empty = optionalTables.filter((_, index) => occupancy[index] === '0');
    source = new Source(1, {
      ...builtInMapping,
      products: { ...products, nested: without(products, empty).nested },
    });
    sources.set(occupancy, source);
  }
  return source;
}

const lastSeen = new WeakMap<Tenant, string>();

/** As `selectStamped`, for a list. `sql` must write it for the tenant that it is given. */
export async function selectList<Value>(
  database: Database,
  tenant: Tenant,
  { sql, ...options }: Omit<StampedQuery, 'sql'> & { sql: (tenant: Tenant, bind: Bind) => string },
): Promise<Stamped<Value>> {
  if (!tenant.source.isBuiltIn)
    return selectStamped(database, tenant, { ...options, sql: (bind) => sql(tenant, bind) });
  const everything = '1'.repeat(optionalTables.length);
  for (let guess = lastSeen.get(tenant) ?? everything; ; guess = everything) {
    const holds = `found like '${guess.replaceAll('1', '_')}'`;
    const { stamp, value } = await selectStamped<{ found: string; holds: boolean; list: Value }>(
      database,
      tenant,
      {
        ...options,
        sql: (bind) => `select json_build_object('found', found, 'holds', ${holds},
        'list', case when ${holds} then (${sql({ ...tenant, source: sourceFor(guess) }, bind)}) end)
        from ${occupancySql} found`,
      },
    );
    lastSeen.set(tenant, value.found);
    if (value.holds) return { stamp, value: value.list };
  }
}
