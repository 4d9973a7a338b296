import { Refusal } from '../../domain/errors.ts';
import type { Tenant } from '../catalog/tenant.ts';
import type { CommandClient } from '../command-client.ts';
import type { Query } from '../connections.ts';
import { type Bind, onlyRow, statementFor } from '../statement.ts';
import { loadTenant, requireTenant } from '../tenants.ts';
import { preciseRows } from '../watch/triggers.ts';
import { findKeyProblems } from '../writes/key-rules.ts';
import { lockPatched, type Patches, probe } from '../writes/patches.ts';
import { effectivePatches, removeUnlistedVariants, storePatches } from '../writes/upsert.ts';
import type { ImportScope } from './complete.ts';
import { applyOffers, findStrayOffers, planOffers } from './offers.ts';

/** In products. */
export interface Plan {
  readonly created: number;
  readonly changed: number;
  readonly unchanged: number;
  readonly removed: number;
}

const staged: Patches = () => 'select patch from pg_temp.import_rows where patch is not null';
const removedKeys = () => 'select key from pg_temp.import_removed';

export async function requireImportTenant(client: CommandClient, id: string): Promise<Tenant> {
  const tenant = await loadTenant(client, id);
  if (tenant.source.isBuiltIn) return tenant;
  const { table } = await requireTenant(client, id);
  throw new Refusal(
    'FORBIDDEN',
    `Tenant ${id} is served from the attached table ${table}, which import does not write. Load that table instead.`,
  );
}

/** Until the transaction ends, the tenant and its lists stay as they are, and other imports into it wait. */
export async function lockTenant(client: CommandClient, tenant: Tenant): Promise<void> {
  await client.query('select from shelfgate.tenants where id = $1 for no key update', [tenant.id]);
  if ((await requireImportTenant(client, tenant.id)).version !== tenant.version) {
    throw new Refusal(
      'BAD_USER_INPUT',
      `The currency or price lists of tenant ${tenant.id} changed during the import.`,
    );
  }
}

/** Lists the products that pruning removes: those of which no row, good or bad, may be speaking. */
export async function planRemovals(query: Query, { tenantId, prune, onlyList }: ImportScope): Promise<void> {
  await query({
    text: `create temporary table import_spared on commit drop as
      with named as (select unnest(clues || key) collate "C" as key from pg_temp.import_rows where problems is not null)
      select key from named union select t.product_key from named, ${probe('variants', 'key', 'named.key')} t`,
    values: [tenantId],
  });
  // Statistics may not know the tenant yet, and a nested loop over it would be quadratic.
  await query({ text: 'analyze pg_temp.import_spared; set local enable_nestloop = off' });
  const unspared = ['key', 'slug', 'name'].map(
    (column) => `not exists (select from pg_temp.import_spared s where s.key = t.${column})`,
  );
  await query({
    text: `create temporary table import_removed on commit drop as select key from shelfgate.products t
      where tenant_id = $1 and ${prune && onlyList === undefined} and ${unspared.join(' and ')}
        and not exists (select from pg_temp.import_rows r where r.key = t.key)`,
    values: [tenantId],
  });
  await query({ text: 'analyze pg_temp.import_removed; set local enable_nestloop to default' });
}

/** What is wrong with staged products in the light of each other and of the catalog. */
export async function findFaults(query: Query, scope: ImportScope) {
  return [
    ...(await findKeyProblems(query, scope.tenantId, staged, removedKeys)),
    ...(await findStrayOffers(query, scope)),
  ];
}

/** Works out which of the staged products to write. Unchanged ones go no further. */
export async function planImport(query: Query, scope: ImportScope): Promise<Plan> {
  const planned = (bind: Bind) => `create temporary table import_plan on commit drop as
    select row_number() over (order by key) as place, * from (${effectivePatches(staged)(bind)}) effective`;
  await query(statementFor(scope.tenantId, planned));
  await query({
    text: 'create index on pg_temp.import_plan (place); analyze pg_temp.import_plan (place, key, is_new)',
  });
  await query({
    text: `create temporary table import_actions on commit drop as
      select key, (array['changed', 'created', 'removed'])[max(rank)] as action from (
        select key, 1 + is_new::integer as rank from pg_temp.import_plan
        union all select product_key, 1 from (${await planOffers(query, scope)}) offered
        union all select key, 3 from pg_temp.import_removed) ranked group by key;
      analyze pg_temp.import_actions`,
  });
  const counts = ['created', 'changed', 'removed'].map(
    (action) => `count(*) filter (where action = '${action}')::integer as ${action}`,
  );
  const text = `select ${counts}, (select count(*)::integer from pg_temp.import_rows r where patch is not null
    and not exists (select from pg_temp.import_actions a where a.key = r.key)) as unchanged from pg_temp.import_actions`;
  return onlyRow(await query<Plan>({ text }));
}

/** Carries out the plan. Like every other write it locks products in key order, so that it cannot deadlock with one. */
export async function applyPlan(
  query: Query,
  scope: ImportScope,
  plan: Plan,
  onProducts: (count: number) => void,
) {
  const { tenantId } = scope;
  const planned = 'select patch from pg_temp.import_plan';
  const touched =
    () => `${planned} union all select jsonb_build_object('key', key) from pg_temp.import_actions a
    where not exists (select from pg_temp.import_plan p where p.key = a.key)`;
  await lockPatched(query, tenantId, touched);
  if (plan.removed > 0) {
    const text = `delete from shelfgate.products where tenant_id = $1 and key = any (array(${removedKeys()}))`;
    await query({ text, values: [tenantId] });
    onProducts(plan.removed);
  }
  if (plan.changed + plan.removed > 0) await removeUnlistedVariants(query, tenantId, () => planned);

  // No slice of a large import is small enough to be logged key by key, which would cost readers more than it saves.
  const total = plan.created + plan.changed;
  const step = Math.ceil(total / Math.max(1, Math.floor(total / (2 * preciseRows))));
  for (let done = 0; done < total; done += step) {
    await storePatches(
      query,
      tenantId,
      () => `${planned} where place > ${done} and place <= ${done + step} order by place`,
    );
    onProducts(Math.min(step, total - done));
  }
  await applyOffers(query, scope);
  await renewStatistics(query, plan);
}

/**
 * Statistics have to be committed with the rows. Otherwise the first reads run under plans that were made for the
 * old catalog, and one that suited a nearly empty table scans all of the new one.
 */
async function renewStatistics(query: Query, { created, changed, removed }: Plan): Promise<void> {
  if (created + changed + removed < 1000) return;
  for (const table of ['products', 'variants', 'list_prices', 'sale_prices', 'search_documents']) {
    // A table that is known to be empty would get such plans itself.
    const some = await query({ text: `select from shelfgate.${table} limit 1` });
    if (some.length > 0) await query({ text: `analyze (skip_locked) shelfgate.${table}` });
  }
}
