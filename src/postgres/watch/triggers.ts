import pg from 'pg';
import { printed } from '../catalog/joins.ts';
import { type Column, type TableName, tableSql } from '../catalog/mapping.ts';
import type { Source } from '../catalog/source.ts';
import { distinct } from '../catalog/values.ts';
import { type Fact, tableFacts } from './facts.ts';

/** A statement that changes more rows than this is logged as one change to each tenant that it touched. */
export const preciseRows = 25_000;

/** A table, and the body of the function that logs its changes. */
export interface Logger {
  readonly table: TableName;
  readonly body: string;
  /** Its function handles single rows only. */
  readonly isPerRow?: boolean;
}

/**
 * PL/pgSQL that, if a statement wrote just one row within one tenant, sets `sg_tenant` and `sg_scopes`. That is the
 * commonest write, and comparing its columns as they are costs half as much as making images of it.
 */
function loneRowSql(facts: readonly Fact[], tenant: string, hasTenant: string): string {
  const raw = ({ name }: Column) => pg.escapeIdentifier(name);
  const scopes = facts.map(({ scope }) => scope((column) => printed(raw(column), column)));
  const records = facts.map(({ columns }) => `row(${columns.map(raw).sort().join(', ')})`);
  const selected = [...new Set([tenant, ...scopes, ...records])];
  const of = (side: string, sql: string | undefined) => `${side}.c${selected.indexOf(sql ?? '')}`;
  const side = (rows: string) =>
    `(select ${selected.map((sql, index) => `${sql} as c${index}`).join(', ')} from ${rows} where ${hasTenant} limit 1)`;
  const changed = scopes.map((scope, index) => {
    const [was, is] = [of('o', scope), of('n', scope)];
    const differs = `${of('o', records[index])} *<> ${of('n', records[index])}`;
    if (/^'[^']*'$/.test(scope)) return `case when ${differs} then ${was} end`;
    return `case when ${was} is distinct from ${is} or ${differs} then ${was} end, nullif(${is}, ${was})`;
  });
  const into = (list: string[], rows: string) =>
    `array_remove(array[${list.join(',\n          ')}], null) into sg_tenant, sg_scopes from ${rows}`;
  const isAlone = (rows: string) => `not exists (select from ${rows} offset 1)`;
  const whole = (rows: string) =>
    `select ${tenant}, ${into(scopes, rows)} where ${hasTenant} and ${isAlone(rows)};`;
  return `if tg_op = 'UPDATE' then
        select ${of('o', tenant)}, ${into(changed, `${side('old_rows')} o, ${side('new_rows')} n`)}
        where ${of('o', tenant)} is not distinct from ${of('n', tenant)} and ${isAlone('old_rows')};
      elsif tg_op = 'INSERT' then ${whole('new_rows')}
      else ${whole('old_rows')}
      end if;`;
}

function loggerBody(source: Source, table: TableName): string {
  const { facts, tenant } = tableFacts(source, table);
  const { tenantId } = source.mapping;
  const anyTenant = tenantId === undefined ? 'null::text' : `${pg.escapeLiteral(tenantId)}::text`;

  // A column is named alone, or as a field of the record. As `t.name`, a dropped one could be read as a call.
  const image = (row: string) => {
    const raw = ({ name }: Column) => row + pg.escapeIdentifier(name);
    const spell = (column: Column) => printed(raw(column), column);
    const hash = (columns: readonly Column[]) =>
      `hashtextextended(concat(row(${distinct(columns.map(raw)).join(', ')})) collate "C", 0)`;
    const hashes = facts.map(({ columns }) => hash(columns));
    return {
      hash: hash(facts.flatMap(({ columns }) => columns)),
      tenant: tenant ? spell(tenant) : anyTenant,
      hasTenant: tenant ? `num_nonnulls(${raw(tenant)}) = 1` : 'true',
      sql: `row(${tenant ? spell(tenant) : anyTenant},
          array[${facts.map(({ scope }) => scope(spell)).join(',\n            ')}],
          array[${hashes.join(',\n            ')}])::shelfgate.image`,
    };
  };
  const [before, after, listed] = [image('old.'), image('new.'), image('')];
  const images = (rows: string) => `select ${listed.sql} as sg_image from ${rows} where ${listed.hasTenant}`;
  const tenants = (rows: string) =>
    `array(select distinct ${listed.tenant} from ${rows} where ${listed.hasTenant})`;
  // Postgres lists a row's old and new version at the same place. If it did not, this would only log too much.
  const firstHashes = (rows: string) =>
    `unnest(array(select ${listed.hash} from ${rows} limit ${2 * preciseRows}))`;
  const isPlainlyBulk = `exists (select from new_rows offset ${preciseRows}) and exists (
        select from (select ${firstHashes('old_rows')} as was, ${firstHashes('new_rows')} as is_now) pairs
        where was <> is_now offset ${preciseRows})`;

  return `
#variable_conflict use_column
declare
  sg_before shelfgate.image[] := '{}';
  sg_after shelfgate.image[] := '{}';
  sg_is_bulk boolean := false;
  sg_tenants text[];
  sg_tenant text;
  sg_scopes text[];
begin
  begin
    if tg_level = 'ROW' then
      if tg_op <> 'INSERT' and ${before.hasTenant} then sg_before := array[${before.sql}]; end if;
      if tg_op <> 'DELETE' and ${after.hasTenant} then sg_after := array[${after.sql}]; end if;
    else
      ${loneRowSql(facts, listed.tenant, listed.hasTenant)}
      if found then null;
      elsif tg_op = 'INSERT' then sg_after := array(${images('new_rows')} limit ${preciseRows + 1});
      elsif tg_op = 'DELETE' then sg_before := array(${images('old_rows')} limit ${preciseRows + 1});
      elsif ${isPlainlyBulk} then sg_is_bulk := true;
      else
        select coalesce(array_agg(sg_image) filter (where side < 0), '{}'),
          coalesce(array_agg(sg_image) filter (where side > 0), '{}')
        into sg_before, sg_after
        from (
          select sg_image, sum(side) as side from (
            select *, -1 as side from (${images('old_rows')}) before
            union all select *, 1 from (${images('new_rows')}) after
          ) sides group by sg_image having sum(side) <> 0 limit ${2 * preciseRows + 1}
        ) changed, generate_series(1, abs(side));
      end if;
      if sg_is_bulk or greatest(cardinality(sg_before), cardinality(sg_after)) > ${preciseRows} then
        if tg_op <> 'INSERT' then sg_tenants := ${tenants('old_rows')}; end if;
        if tg_op <> 'DELETE' then sg_tenants := sg_tenants || ${tenants('new_rows')}; end if;
      end if;
    end if;
  exception when others then
    -- A renamed or retyped column must not fail the write. Nothing above writes, so this block
    -- takes no subtransaction id.
    sg_tenants := array[${anyTenant}];
  end;
  if sg_tenants is not null then
    insert into shelfgate.changes (source_id, tenant_id) select distinct ${source.id}, unnest(sg_tenants);
  elsif sg_scopes <> '{}' then
    insert into shelfgate.changes (source_id, tenant_id, scopes, weight)
    values (${source.id}, sg_tenant, sg_scopes, 5 + cardinality(sg_scopes));
  elsif sg_before <> sg_after then
    perform shelfgate.log_images(${source.id}, sg_before, sg_after);
  end if;
  return null;
end `;
}

export function sourceLoggers(source: Source): Logger[] {
  return source.tables.map((table) => ({ table, body: loggerBody(source, table) }));
}

/** The tables that describe tenants, each with its column for the tenant's id. Together they are source 0. */
const directoryTables = { tenants: 'id', price_lists: 'tenant_id' };

export const directoryLoggers: Logger[] = Object.entries(directoryTables).map(([name, column]) => ({
  table: { schema: 'shelfgate', name },
  isPerRow: true,
  body: `
begin
  insert into shelfgate.changes (source_id, tenant_id)
  select distinct 0, id from unnest(array[old.${column}, new.${column}]) id where id is not null;
  return null;
end `,
}));

const anyWrite = 'insert or update or delete';
const triggers = {
  perRow: [['row', anyWrite, 'for each row', 'always']],
  perStatement: [
    ['insert', 'insert', 'referencing new table as new_rows', 'always'],
    ['update', 'update', 'referencing old table as old_rows new table as new_rows', 'always'],
    ['delete', 'delete', 'referencing old table as old_rows', 'always'],
    // Logical replication fires row triggers only, and its worker runs no query.
    ['replica', anyWrite, 'for each row when (current_query() is null)', 'replica'],
  ],
};

/** What has to be known of a table as it is now. */
export interface TableShape {
  /** Rows can be written through another table, which skips this one's statement triggers. */
  readonly needsRowTriggers: boolean;
  /** Quoted. A new partition gets its parent's triggers only if its maker may use their function. */
  readonly partitionsOwner?: string | undefined;
}

/** The SQL that makes a table log its changes. A truncation needs no trigger: it changes the table's state. */
export function triggerScript(sourceId: number, name: string, logger: Logger, shape: TableShape): string {
  const table = tableSql(logger.table);
  const statements = [
    `create function shelfgate.${name}() returns trigger language plpgsql security definer
set search_path = pg_catalog, pg_temp set jit = off set extra_float_digits = 1 set standard_conforming_strings = on
as ${pg.escapeLiteral(logger.body).trim()};`,
    `revoke all on function shelfgate.${name}() from public;`,
  ];
  if (shape.partitionsOwner)
    statements.push(`grant execute on function shelfgate.${name}() to ${shape.partitionsOwner};`);
  for (const [kind, events, firing, mode] of triggers[
    logger.isPerRow || shape.needsRowTriggers ? 'perRow' : 'perStatement'
  ]) {
    const trigger = `shelfgate_${kind}${sourceId > 1 ? `_${sourceId}` : ''}`;
    statements.push(
      `create trigger ${trigger} after ${events} on ${table} ${firing} execute function shelfgate.${name}();`,
      `alter table ${table} enable ${mode} trigger ${trigger};`,
    );
  }
  return statements.join('\n');
}

/** Dropping a function drops its triggers, wherever the table has gone. */
export function dropTriggersSql(sourceId: number): string {
  return `do $$ declare logger name; begin
  for logger in delete from shelfgate.watched_tables w where source_id = ${sourceId} returning w.logger loop
    execute format('drop function if exists shelfgate.%I() cascade', logger);
  end loop;
end $$;`;
}
