import { isDeepStrictEqual } from 'node:util';
import pg from 'pg';
import { quoted } from '../../domain/errors.ts';
import { assertTenantId, canonicalKey } from '../../domain/keys.ts';
import { type Currency, currencyOf } from '../../domain/money.ts';
import type { PriceList } from '../../domain/prices.ts';
import { keyTypeOf, type Mapping, tableLabel } from '../catalog/mapping.ts';
import { Source } from '../catalog/source.ts';
import { tenantOf } from '../catalog/tenant.ts';
import type { CommandClient } from '../command-client.ts';
import { onlyRow } from '../statement.ts';
import { listTenants } from '../tenants.ts';
import { installSql } from '../watch/install.ts';
import { lockSql } from '../watch/locks.ts';
import { type Attachment, carryOut, type Execution, listAttachments, removalSql } from './attachments.ts';
import { portablePrinting } from './expression.ts';
import { suggestIndexes } from './indexes.ts';
import { currencyLists, listsSql } from './lists.ts';
import { parseMappingFile } from './mapping-file.ts';
import { type Preview, preview } from './preview.ts';
import { resolveMapping } from './resolve.ts';
import { type ShortForm, spellOut } from './short-form.ts';
import { refusal, type Table } from './table.ts';

/** `mapping` is the JSON of a mapping file. */
export type AttachRequest = { readonly tenant: string; readonly currency: string } & (
  | { readonly mapping: unknown }
  | ShortForm
);

export interface AttachPlan extends Preview {
  readonly source: Source;
  readonly currency: Currency;
  readonly lists: readonly PriceList[];
  readonly cautions: readonly string[];
  readonly indexes: readonly string[];
  readonly sql: string;
}

const literal = pg.escapeLiteral;

/** The tenant's present attachment, which must be of this table under whichever name. */
function findPrevious(attachments: readonly Attachment[], table: Table, tenantId: string) {
  const previous = attachments.find(({ tenants }) => tenants.includes(tenantId));
  if (!previous || previous.table === table.name || previous.isOnTable) return previous;
  throw refusal(`Tenant ${tenantId} is already served from ${previous.table}: detach that first.`);
}

function assertServes(
  attachments: readonly Attachment[],
  table: Table,
  { mapping, tables }: Source,
  tenantId: string,
): void {
  const { tenant } = mapping.products;
  if (!tenant) {
    // Joined tables can tell tenants apart by other means, such as a sales channel.
    const served = attachments
      .filter((it) => it.table === table.name && (tables.length === 1 || it.mapping.products.tenant))
      .flatMap(({ tenants }) => tenants);
    const other = served.find((id) => id !== tenantId);
    if (other === undefined) return;
    throw refusal(`${table.name} already serves tenant ${other}: detach it first, or name a tenant column.`);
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

/** The locales that the mapping itself names. */
function localesSql({ root }: Source): string[] {
  return root.sourcesOf('translation').flatMap((place) => {
    const locale = place.holderOf('locale')?.own('locale');
    return locale?.columns.length === 0 && place.holderOf('name')
      ? `replace(lower(${locale.sql}), '_', '-')`
      : [];
  });
}

function tenantSql(source: Source, tenantId: string, { currency, digits }: Currency): string[] {
  const tenant = literal(tenantId);
  return [
    `insert into shelfgate.tenants (id, currency, digits, source_id, made_by_attach)
  values (${tenant}, ${literal(currency)}, ${digits}, ${source.id}, true)
  on conflict (id) do update set source_id = ${source.id};`,
    `delete from shelfgate.locales where tenant_id = ${tenant};`,
    ...localesSql(source).map((locale) => `insert into shelfgate.locales values (${tenant}, ${locale});`),
  ];
}

function keyCautions({ root }: Source): string[] {
  return root.all.flatMap(({ rows: { table, mayRepeatKeys } }) =>
    table && mayRepeatKeys
      ? `No index keeps the keys of ${tableLabel(table)} unique. A key is not served while it names more than one row.`
      : [],
  );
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
    const file = 'mapping' in request ? parseMappingFile(request.mapping) : spellOut(request);
    const currency = await checkTenant(client, tenantId, currencyOf(request.currency));
    const { mapping, tables } = await resolveMapping(client, file, tenantId);
    const [table] = tables;
    await client.query(portablePrinting);
    const attachments = await listAttachments(client, table.oid);
    const previous = findPrevious(attachments, table, tenantId);

    // Tenants with the same mapping share its triggers.
    const same = attachments.find((attachment) => isDeepStrictEqual(attachment.mapping, mapping));
    const source = new Source(same?.id ?? (await nextSourceId(client)), mapping);
    const { id } = source;
    assertServes(attachments, table, source, tenantId);
    const tenant = tenantOf({ ...currency, id: tenantId, source: id, locales: [], lists: [] }, source);
    const shown = await preview(client, tenant);
    const { lists, cautions } = await currencyLists(client, tenant);

    const isReplaced = previous && previous !== same;
    if (isReplaced) cautions.push(`This replaces the mapping that serves ${tenantId}.`);
    const unused = isReplaced && previous.tenants.length === 1 ? [previous] : [];
    const installed = same?.isWatched ? [] : [source];
    const statements = [
      ...(same ? [] : sourceSql(id, table, mapping)),
      ...tenantSql(source, tenantId, currency),
      ...listsSql(tenantId, lists),
      ...unused.flatMap(removalSql),
      ...(same?.isWatched ? [] : Object.values(await installSql(client, id, mapping))),
    ];
    return {
      source,
      currency,
      lists,
      cautions: [...keyCautions(source), ...cautions],
      ...shown,
      indexes: await suggestIndexes(client, tables, tenant),
      locks: await lockSql(
        client,
        [...unused, ...installed],
        same?.isWatched ? [] : tables.map(({ name }) => name),
      ),
      sql: statements.join('\n'),
    };
  });
}
