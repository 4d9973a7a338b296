import pg from 'pg';
import type { CommandClient } from '../command-client.ts';
import { asText, type Column, cell, hasUsableKey, inStockSql, type Mapping, printed } from '../mapping.ts';
import { onlyRow } from '../stamped.ts';
import type { Table } from './table.ts';

// The trigger runs with the rights of whoever attached the table, while the table's owner can give a column
// any type, with casts and checks of their own making. So a value is either merely printed, or has a type
// that Postgres ships, which the trigger checks each time that it fires.

function text(column: Column | undefined): string {
  return column && !column.isBuiltIn ? printed(column) : asText(column);
}

function digest(columns: readonly (Column | undefined)[]): string {
  const cells = columns.filter((column) => column !== undefined).map(cell);
  return cells.length === 0 ? '0' : `hashtextextended(concat(row(${cells.join(', ')})), 0)`;
}

/** Naming every column also keeps a dropped one from being read as a call, which `t.name` can be. */
function safetyCheck({ columns, names, descriptions, tenant, condition }: Mapping): string {
  const used = [columns, names, descriptions].flatMap((group) => Object.values<Column>(group));
  if ('column' in tenant) used.push(tenant.column);
  const checks = [...used, ...(condition?.columns ?? [])].map(({ name, isBuiltIn }) => {
    // COALESCE looks through a domain. Object ids from 16384 up are not Postgres's own.
    const type = `pg_typeof(coalesce(new.${pg.escapeIdentifier(name)}, null))::oid`;
    return isBuiltIn ? `${type} < 16384` : `${type} > 0`;
  });
  return [...new Set(checks)].join('\n      and ');
}

/** The SQL that makes the table log its changes as the source `id`. */
export async function triggerScript(
  client: CommandClient,
  id: number,
  table: Table,
  mapping: Mapping,
): Promise<string> {
  const { columns, condition } = mapping;
  const onlyTenant = 'id' in mapping.tenant ? mapping.tenant.id : null;
  const tenant =
    'id' in mapping.tenant ? `${pg.escapeLiteral(mapping.tenant.id)}::text` : text(mapping.tenant.column);
  // A condition that is not safe to evaluate may have changed whenever one of its columns has.
  const isSafe = condition?.isBuiltIn && condition.columns.every((column) => column.isBuiltIn);
  const placement = [columns.createdAt, ...(isSafe ? [] : (condition?.columns ?? []))];
  const visible = [
    columns.key.isBuiltIn ? hasUsableKey(columns.key) : 'true',
    ...(isSafe ? [`(${condition.sql})`] : []),
  ];
  const image = [
    tenant,
    text(columns.key),
    text(columns.slug),
    text(columns.category),
    digest([columns.price]),
    inStockSql(columns.inStock),
    digest([columns.name, ...Object.values(mapping.names)]),
    `${digest(placement)}::text`,
    digest([columns.description, columns.imageUrl, ...Object.values(mapping.descriptions)]),
  ];
  const { rows } = await client.query<{ script: string }>(
    'select shelfgate.watch_script($1, $2, $3, $4, $5, $6, $7, $8) as script',
    [
      id,
      table.name,
      tenant,
      `row(${image.join(', ')})::shelfgate.image`,
      visible.join(' and '),
      table.needsRowTriggers,
      safetyCheck(mapping),
      onlyTenant,
    ],
  );
  // A new partition gets its parent's triggers only if its maker may use their function.
  const grant = `grant execute on function shelfgate.log_source_${id}() to ${table.owner};\n`;
  return (onlyRow(rows).script + (table.isPartitioned ? grant : '')).trimEnd();
}
