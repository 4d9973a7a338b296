import { Refusal } from '../domain/errors.ts';
import { assertTenantId } from '../domain/keys.ts';
import { type Currency, currencyOf } from '../domain/money.ts';
import type { Mapping } from './catalog/mapping.ts';
import { sourceOf } from './catalog/source.ts';
import { type Tenant, type TenantDescription, tenantOf } from './catalog/tenant.ts';
import type { CommandClient } from './command-client.ts';
import type { Query } from './connections.ts';
import { onlyRow } from './statement.ts';

export interface TenantRecord extends Currency {
  readonly id: string;
  readonly sourceId: number;
  /** The table that holds its products. */
  readonly table: string;
}

const selectTenants = `select t.id, t.currency, t.digits, t.source_id as "sourceId", s.relation as "table"
  from shelfgate.tenants t join shelfgate.sources s on s.id = t.source_id`;

export async function listTenants(client: CommandClient): Promise<TenantRecord[]> {
  return (await client.query<TenantRecord>(`${selectTenants} order by t.id`)).rows;
}

export async function requireTenant(client: CommandClient, id: string): Promise<TenantRecord> {
  assertTenantId(id);
  const [tenant] = (await client.query<TenantRecord>(`${selectTenants} where t.id = $1`, [id])).rows;
  if (tenant) return tenant;
  throw new Refusal(
    'BAD_USER_INPUT',
    `There is no tenant ${id}: add it with \`shelfgate tenant add ${id} --currency CODE\`.`,
  );
}

/** The tenant as gateways see it, for a command that runs their statements. */
export async function loadTenant(client: CommandClient, id: string): Promise<Tenant> {
  await requireTenant(client, id);
  const { rows } = await client.query<{ described: TenantDescription; mapping: Mapping | null }>(
    `select shelfgate.describe_tenant(t) as described, s.mapping
    from shelfgate.tenants t join shelfgate.sources s on s.id = t.source_id where t.id = $1`,
    [id],
  );
  const { described, mapping } = onlyRow(rows);
  return tenantOf(described, sourceOf(described.source, mapping));
}

/** Safe to repeat. Another currency is refused, because it would change what every stored price means. */
export async function addTenant(
  client: CommandClient,
  id: string,
  currencyCode: string,
): Promise<TenantRecord> {
  assertTenantId(id);
  const { currency, digits } = currencyOf(currencyCode);
  await client.query(
    'insert into shelfgate.tenants (id, currency, digits) values ($1, $2, $3) on conflict do nothing',
    [id, currency, digits],
  );
  const tenant = await requireTenant(client, id);
  if (tenant.currency === currency) return tenant;
  throw new Refusal('BAD_USER_INPUT', `Tenant ${id} already exists with the currency ${tenant.currency}.`);
}

/** Supersedes every copy of the tenant's data, in every tier and on every instance. */
export async function purgeTenant(client: CommandClient, id: string): Promise<void> {
  await requireTenant(client, id);
  await client.query('insert into shelfgate.changes (tenant_id) values ($1)', [id]);
}

/** Keeps the tenant until the transaction ends. A product that was added during its removal would outlive it. */
export async function holdTenant(query: Query, id: string): Promise<void> {
  const text = 'select from shelfgate.tenants where id = $1 for key share';
  const rows = await query({ text, values: [id], prepare: true });
  if (rows.length === 0) throw new Refusal('FORBIDDEN', `The tenant ${id} has been removed.`);
}
