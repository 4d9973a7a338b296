import pg from 'pg';
import { Refusal } from '../../domain/errors.ts';
import { builtInSource } from '../catalog/source.ts';
import type { CommandClient } from '../command-client.ts';
import { onlyRow } from '../statement.ts';
import { requireTenant, type TenantRecord } from '../tenants.ts';

/** Up to this many rows a statement, the change log names each product instead of the whole tenant. */
const preciseRows = 1000;
const rowsPerStatement = 10_000;

export interface ImportScope {
  readonly tenantId: string;
  /** What the file has: columns of `shelfgate.products`, each with a locale if it holds translations. */
  readonly stored: readonly { column: string; locale: string | undefined }[];
  readonly prune: boolean;
}

export interface Plan {
  readonly created: number;
  readonly changed: number;
  readonly removed: number;
}

export async function requireImportTenant(client: CommandClient, id: string): Promise<TenantRecord> {
  const tenant = await requireTenant(client, id);
  if (tenant.sourceId === builtInSource.id) return tenant;
  throw new Refusal(
    'FORBIDDEN',
    `Tenant ${id} is served from the attached table ${tenant.table}, which import does not write. Load that table instead.`,
  );
}

/** Until the transaction ends, the tenant stays as it is and other imports into it wait. */
export async function lockTenant(client: CommandClient, tenant: TenantRecord): Promise<void> {
  await client.query('select from shelfgate.tenants where id = $1 for no key update', [tenant.id]);
  const now = await requireImportTenant(client, tenant.id);
  if (now.currency !== tenant.currency || now.digits !== tenant.digits) {
    throw new Refusal('BAD_USER_INPUT', `The currency of tenant ${tenant.id} changed during the import.`);
  }
}

/** For each column that the file has, its staged value, and its value once `row` is laid over the product `t`. */
function assignments({ stored }: ImportScope) {
  return Array.from(
    Map.groupBy(stored, ({ column }) => column),
    ([column, parts]) => {
      const locales = parts.flatMap(({ locale }) => (locale ? pg.escapeLiteral(locale) : []));
      const staged = (row: string) =>
        locales.length > 0 ? `coalesce(${row}.${column}, '{}')` : `${row}.${column}`;
      const kept = locales.length > 0 ? `(t.${column} - array[${locales.join(', ')}]) || ` : '';
      return { column, staged, merged: (row: string) => kept + staged(row) };
    },
  );
}

/** Works out from the staged rows which products to write and remove. Unchanged ones go no further. */
export async function planImport(
  client: CommandClient,
  scope: ImportScope,
  stagedRows: number,
): Promise<Plan> {
  const columns = assignments(scope);
  const differs = columns.map(({ column, merged }) => `t.${column} is distinct from ${merged('r')}`);
  const clues = 'select unnest(clues) collate "C" as clue from pg_temp.import_rows where clues is not null';
  const omitted = `select t.key, 'removed' as action from shelfgate.products t
    where t.tenant_id = $1 and not exists (select from pg_temp.import_rows r where r.key = t.key)
      ${['key', 'slug', 'name'].map((column) => `and not exists (select from (${clues}) c where c.clue = t.${column})`).join(' ')}`;
  const values = columns.map(({ column, staged }) => `, ${staged('r')} as ${column}`).join('');

  // Statistics may not know the tenant yet, and a nested loop over it would be quadratic.
  if (stagedRows > preciseRows || scope.prune) await client.query('set local enable_nestloop = off');
  await client.query(
    `create temporary table import_plan on commit drop as
      select row_number() over (order by key) as place, * from (
        select r.key, case when t.key is null then 'created' else 'changed' end as action ${values}
        from pg_temp.import_rows r left join shelfgate.products t on t.tenant_id = $1 and t.key = r.key
        where r.problems is null and (${['t.key is null', ...differs].join(' or ')})
        ${scope.prune ? `union all select *${', null'.repeat(columns.length)} from (${omitted}) omitted` : ''}
      ) planned`,
    [scope.tenantId],
  );
  await client.query('set local enable_nestloop to default');
  const counts = ['created', 'changed', 'removed'].map(
    (action) => `count(*) filter (where action = '${action}')::integer as ${action}`,
  );
  return onlyRow((await client.query<Plan>(`select ${counts.join(', ')} from pg_temp.import_plan`)).rows);
}

/**
 * Carries out the plan in statements of bounded size. Like every other write it takes rows in key order,
 * so that it cannot deadlock with one.
 */
export async function applyPlan(
  client: CommandClient,
  scope: ImportScope,
  plan: Plan,
  onRows: (count: number) => void,
): Promise<void> {
  const columns = assignments(scope);
  const names = ['key', ...columns.map(({ column }) => column)].join(', ');
  const updates = columns.map(({ column, merged }) => `${column} = ${merged('excluded')}`).join(', ');
  const slice = 'from pg_temp.import_plan where place > $2 and place <= $3';
  const products = (condition: string) =>
    `from shelfgate.products where tenant_id = $1 and key = any (array(select key ${slice} and ${condition}))`;
  const statements = [
    plan.removed > 0 &&
      `select count(*) from (select ${products("action <> 'created'")} order by key for update) locked`,
    `insert into shelfgate.products as t (tenant_id, ${names})
      select $1, ${names} ${slice} and action <> 'removed' order by place
      on conflict (tenant_id, key) do ${updates ? `update set ${updates}` : 'nothing'}`,
    plan.removed > 0 && `delete ${products("action = 'removed'")}`,
  ].filter((statement) => statement !== false);

  await client.query('create index on pg_temp.import_plan (place)');
  await client.query('analyze pg_temp.import_plan (place, action)');
  const total = plan.created + plan.changed + plan.removed;
  const step = total <= rowsPerStatement ? preciseRows : rowsPerStatement;
  for (let done = 0; done < total; done += step) {
    for (const statement of statements) await client.query(statement, [scope.tenantId, done, done + step]);
    onRows(Math.min(step, total - done));
  }
}

/** Renews the planner's statistics if the import may have outdated them. Runs outside any transaction. */
export async function analyzeAfter(
  client: CommandClient,
  { created, changed, removed }: Plan,
): Promise<void> {
  if (created + changed + removed >= preciseRows)
    await client.query('analyze (skip_locked) shelfgate.products');
}
