import { isDeepStrictEqual } from 'node:util';
import pg from 'pg';
import { quoted } from '../../domain/errors.ts';
import { assertTenantId, canonicalKey } from '../../domain/keys.ts';
import { type Currency, currencyOf } from '../../domain/money.ts';
import { type FlatTable, flatRows } from '../catalog/flat.ts';
import { keyTypeOf, type Mapping } from '../catalog/mapping.ts';
import { Source } from '../catalog/source.ts';
import { tenantOf } from '../catalog/tenant.ts';
import type { CommandClient } from '../command-client.ts';
import { onlyRow } from '../statement.ts';
import { listTenants } from '../tenants.ts';
import { installSql } from '../watch/install.ts';
import { type Attachment, carryOut, type Execution, listAttachments, removalSql } from './attachments.ts';
import { Columns } from './columns.ts';
import { portablePrinting, readCondition } from './condition.ts';
import { suggestIndexes } from './indexes.ts';
import { type Preview, preview } from './preview.ts';
import { findTable, refusal, type Table } from './table.ts';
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
  readonly flat: FlatTable;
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
  const flat: FlatTable = {
    table: table.parts,
    ...(tenantColumn !== undefined && { tenant: columns.for('tenant', tenantColumn) }),
    ...(read && { where: read.condition }),
    ...fields,
  };
  const mapping: Mapping = {
    products: flatRows(flat),
    ...(!flat.tenant && { tenantId: tenant }),
    priceUnit,
    writable,
  };
  await client.query(portablePrinting);
  return { flat, mapping, caution: await checkUniqueness(client, table, mapping, read?.predicate) };
}

/** The tenant's present attachment, which must be of this table under whichever name. */
function findPrevious(attachments: readonly Attachment[], table: Table, tenantId: string) {
  const previous = attachments.find(({ tenants }) => tenants.includes(tenantId));
  if (!previous || previous.table === table.name || previous.isOnTable) return previous;
  throw refusal(`Tenant ${tenantId} is already served from ${previous.table}: detach that first.`);
}

function assertServes(
  attachments: readonly Attachment[],
  table: Table,
  { tenant }: FlatTable,
  tenantId: string,
): void {
  if (!tenant) {
    const served = attachments.filter((it) => it.table === table.name).flatMap(({ tenants }) => tenants);
    const other = served.find((id) => id !== tenantId);
    if (other === undefined) return;
    throw refusal(`${table.name} already serves tenant ${other}: detach it first, or give --tenant-column.`);
  }
  if (canonicalKey(keyTypeOf(tenant), tenantId) === tenantId) return;
  throw refusal(
    `A tenant's id is its value in ${quoted(tenant.name)}, and no ${tenant.type} prints as ${tenantId}.`,
  );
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

function sourceSql(id: number, table: Table, mapping: Mapping): string[] {
  return [
    `insert into shelfgate.sources values (${id}, ${literal(table.name)}, ${literal(JSON.stringify(mapping))});`,
    `select setval('shelfgate.sources_id_seq', ${id});`,
  ];
}

function tenantSql(
  id: number,
  { names }: FlatTable,
  tenantId: string,
  { currency, digits }: Currency,
): string[] {
  const tenant = literal(tenantId);
  return [
    `insert into shelfgate.tenants (id, currency, digits, source_id, made_by_attach)
  values (${tenant}, ${literal(currency)}, ${digits}, ${id}, true)
  on conflict (id) do update set source_id = ${id};`,
    `delete from shelfgate.locales where tenant_id = ${tenant};`,
    ...Object.keys(names).map(
      (locale) => `insert into shelfgate.locales values (${tenant}, ${literal(locale)});`,
    ),
  ];
}

/** Safe to repeat. Another mapping replaces the tenant's present one, and changes no other tenant's. */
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
    const { flat, mapping, caution } = await readMapping(client, table, request);
    const attachments = await listAttachments(client, table.oid);
    const previous = findPrevious(attachments, table, tenantId);
    assertServes(attachments, table, flat, tenantId);

    // Tenants with the same mapping share its triggers.
    const same = attachments.find((attachment) => isDeepStrictEqual(attachment.mapping, mapping));
    const id = same?.id ?? (await nextSourceId(client));
    const statements = [
      ...(same ? [] : sourceSql(id, table, mapping)),
      ...tenantSql(id, flat, tenantId, currency),
    ];
    const cautions = caution ? [caution] : [];
    if (previous && previous !== same) {
      cautions.push(`This replaces the mapping that serves ${tenantId}.`);
      if (previous.tenants.length === 1) statements.push(...removalSql(previous));
    }
    if (!same?.isWatched) statements.push(...Object.values(await installSql(client, id, mapping)));

    const source = new Source(id, mapping);
    const tenant = tenantOf({ ...currency, id: tenantId, source: id, locales: [], lists: [] }, source);
    return {
      flat,
      mapping,
      currency,
      cautions,
      ...(await preview(client, tenant, flat)),
      indexes: await suggestIndexes(client, table, flat, tenant),
      sql: statements.join('\n'),
    };
  });
}
