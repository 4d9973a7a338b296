import { isDeepStrictEqual } from 'node:util';
import pg from 'pg';
import { quoted } from '../../domain/errors.ts';
import { assertTenantId, canonicalKey } from '../../domain/keys.ts';
import { type Currency, currencyOf } from '../../domain/money.ts';
import type { CommandClient } from '../command-client.ts';
import { attachedSource, keyTypeOf, type Mapping } from '../mapping.ts';
import { onlyRow } from '../stamped.ts';
import { listTenants } from '../tenants.ts';
import {
  type Attachment,
  carryOut,
  dropTriggersSql,
  type Execution,
  listAttachments,
} from './attachments.ts';
import { Columns } from './columns.ts';
import { portablePrinting, readCondition } from './condition.ts';
import { suggestIndexes } from './indexes.ts';
import { type Preview, preview } from './preview.ts';
import { findTable, refusal, type Table } from './table.ts';
import { triggerScript } from './triggers.ts';
import { checkUniqueness } from './uniqueness.ts';

export interface AttachRequest {
  /** As in SQL. */
  readonly table: string;
  readonly tenant: string;
  readonly currency: string;
  readonly priceUnit: Mapping['priceUnit'];
  /** FIELD=COLUMN pairs. */
  readonly column: readonly string[];
  readonly tenantColumn?: string;
  readonly where?: string;
  readonly writable?: boolean;
}

export interface AttachPlan extends Preview {
  readonly mapping: Mapping;
  readonly currency: Currency;
  readonly cautions: readonly string[];
  readonly indexes: readonly string[];
  readonly sql: string;
}

const literal = pg.escapeLiteral;

async function readMapping(client: CommandClient, table: Table, request: AttachRequest) {
  const { tenant, tenantColumn, where, priceUnit, writable = false } = request;
  const columns = await Columns.of(client, table);
  const fields = columns.map(request.column);
  if (writable) columns.assertWritable(fields.columns.price);
  const read = where === undefined ? undefined : await readCondition(client, table, columns, where);
  const mapping: Mapping = {
    table: table.name,
    tenant: tenantColumn === undefined ? { id: tenant } : { column: columns.for('tenant', tenantColumn) },
    ...fields,
    ...(read && { condition: read.condition }),
    priceUnit,
    writable,
  };
  await client.query(portablePrinting);
  return { mapping, caution: await checkUniqueness(client, table, mapping, read?.predicate) };
}

/** The attachment that this one takes over from: of the same name, or the tenant's own table, renamed. */
async function findPrevious(client: CommandClient, table: Table, tenantId: string) {
  const attachments = await listAttachments(client, table.oid);
  const serves = ({ tenants }: Attachment) => tenants.includes(tenantId);
  const previous =
    attachments.find(({ mapping }) => mapping.table === table.name) ??
    attachments.find((attachment) => attachment.isOnTable && serves(attachment));
  for (const other of attachments.filter((attachment) => attachment !== previous)) {
    const advice = `${other.mapping.table}: detach that first.`;
    if (serves(other)) throw refusal(`Tenant ${tenantId} is already served from ${advice}`);
    if (other.isOnFamily) throw refusal(`${table.name} has the triggers that were installed for ${advice}`);
  }
  return previous;
}

function assertServes({ tenant, table }: Mapping, tenantId: string): void {
  if ('id' in tenant) {
    if (tenant.id === tenantId) return;
    throw refusal(`${table} already serves tenant ${tenantId}: detach it first, or give --tenant-column.`);
  }
  if (canonicalKey(keyTypeOf(tenant.column), tenantId) === tenantId) return;
  const { name, type } = tenant.column;
  throw refusal(`A tenant's id is its value in ${quoted(name)}, and no ${type} prints as ${tenantId}.`);
}

/** An existing tenant keeps its currency, and must have no products that the table would hide. */
async function checkTenant(client: CommandClient, id: string, wanted: Currency): Promise<Currency> {
  const tenant = (await listTenants(client)).find((record) => record.id === id);
  if (tenant && tenant.currency !== wanted.currency) {
    throw refusal(`Tenant ${id} already exists with the currency ${tenant.currency}.`);
  }
  const own = await client.query('select from shelfgate.products where tenant_id = $1 limit 1', [id]);
  if (own.rows.length > 0) {
    throw refusal(
      `Tenant ${id} has products in shelfgate.products, which the table would hide: use another id.`,
    );
  }
  return tenant ?? wanted;
}

/** An id is never used twice, and a plan that is only shown takes none. */
async function nextSourceId(client: CommandClient): Promise<number> {
  const { rows } = await client.query<{ id: number }>(
    'select (last_value + is_called::int)::int as id from shelfgate.sources_id_seq',
  );
  return onlyRow(rows).id;
}

function sourceSql(id: number, mapping: Mapping, previous: Attachment | undefined): string[] {
  const insert = `insert into shelfgate.sources values (${id}, ${literal(mapping.table)}, ${literal(JSON.stringify(mapping))});`;
  const takeId = `select setval('shelfgate.sources_id_seq', ${id});`;
  if (!previous) return [insert, takeId];
  return [
    `update shelfgate.sources set relation = '' where id = ${previous.id};`,
    insert,
    takeId,
    `update shelfgate.tenants set source_id = ${id} where source_id = ${previous.id};`,
    `delete from shelfgate.sources where id = ${previous.id};`,
  ];
}

function tenantSql(id: number, mapping: Mapping, tenantId: string, { currency, digits }: Currency): string[] {
  return [
    `insert into shelfgate.tenants (id, currency, digits, source_id, made_by_attach)
  values (${literal(tenantId)}, ${literal(currency)}, ${digits}, ${id}, true)
  on conflict (id) do update set source_id = ${id};`,
    ...Object.keys(mapping.names).map(
      (locale) =>
        `insert into shelfgate.locales select id, ${literal(locale)} from shelfgate.tenants where source_id = ${id} on conflict do nothing;`,
    ),
  ];
}

/** Safe to repeat. Another mapping replaces the present one, for all of the table's tenants at once. */
export function attach(
  client: CommandClient,
  request: AttachRequest,
  execution: Execution,
): Promise<AttachPlan> {
  const tenantId = request.tenant;
  return carryOut(client, execution, async () => {
    assertTenantId(tenantId);
    const currency = await checkTenant(client, tenantId, currencyOf(request.currency));
    const table = await findTable(client, request.table);
    const { mapping, caution } = await readMapping(client, table, request);
    const previous = await findPrevious(client, table, tenantId);
    for (const id of [tenantId, ...(previous?.tenants ?? [])]) assertServes(mapping, id);

    const cautions = caution ? [caution] : [];
    const isInstalled = previous?.isWatched && isDeepStrictEqual(previous.mapping, mapping);
    const id = isInstalled ? previous.id : await nextSourceId(client);
    const statements = tenantSql(id, mapping, tenantId, currency);
    if (!isInstalled) {
      statements.unshift(...sourceSql(id, mapping, previous));
      if (previous) {
        cautions.push(`This replaces the mapping and triggers that serve ${previous.tenants.join(', ')}.`);
        statements.push(dropTriggersSql(previous));
      }
      statements.push(await triggerScript(client, id, table, mapping));
    }

    const source = attachedSource(id, mapping, currency.digits);
    return {
      mapping,
      currency,
      cautions,
      ...(await preview(client, tenantId, mapping, source)),
      indexes: await suggestIndexes(client, table, mapping, source),
      sql: statements.join('\n'),
    };
  });
}
