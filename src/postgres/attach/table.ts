import { quoted, Refusal } from '../../domain/errors.ts';
import type { TableName } from '../catalog/mapping.ts';
import type { CommandClient } from '../command-client.ts';
import { sqlState } from '../connections.ts';

export interface Table {
  readonly oid: number;
  /** Qualified and quoted. */
  readonly name: string;
  readonly parts: TableName;
  readonly isPartitioned: boolean;
}

export function refusal(message: string): Refusal {
  return new Refusal('BAD_USER_INPUT', message);
}

/** What a name that is written as in SQL stands for: `oid` is null if nothing has that name now. */
export async function resolveName(
  client: CommandClient,
  written: string,
): Promise<{ oid: number | null; candidates: string[] }> {
  const { rows } = await client
    .query(
      `select to_regclass($1)::oid as oid, array(
        select format('%I.%I', schema, parts[cardinality(parts)])
        from unnest(case when cardinality(parts) > 1 then array[parts[cardinality(parts) - 1]]
          else current_schemas(false)::name[] end) schema) as candidates
      from cast(parse_ident($1) as name[]) parts`,
      [written],
    )
    .catch((error: unknown) => {
      if (!/^(22023|42601|42602|0A000)$/.test(sqlState(error) ?? '')) throw error;
      throw refusal(`${quoted(written)} is not a table name: write it as in SQL, like shop."Order Items".`);
    });
  return rows[0];
}

/** The table `$1` and all of its partitions. */
export const familySql = 'select $1::regclass::oid union select relid from pg_catalog.pg_partition_tree($1)';

interface Member extends Table {
  readonly owner: string;
  readonly kind: string;
  readonly isOwned: boolean;
  readonly isInternal: boolean;
  readonly isTemporary: boolean;
  readonly hasRowSecurity: boolean;
  readonly hasHeirs: boolean;
}

const otherKinds: Record<string, string> = {
  v: 'is a view, and changes to the tables beneath it fire none of its triggers: map those tables themselves',
  m: 'is a materialized view, and a refresh fires no trigger',
  f: 'is a foreign table, and changes made on its own server fire no trigger here',
};

function obstacle(member: Member): string | undefined {
  if (!['r', 'p'].includes(member.kind)) return otherKinds[member.kind] ?? 'is not a table';
  if (member.isTemporary) return 'is temporary, so no gateway could read it';
  if (member.isInternal) return 'belongs to Shelfgate or to Postgres itself';
  if (member.hasRowSecurity) {
    return 'has row security that applies to this role, so what it shows can change while none of its rows do: connect as a role that bypasses it';
  }
  if (member.hasHeirs) return 'is inherited by other tables, and writes to those fire none of its triggers';
  if (!member.isOwned) {
    return `belongs to ${member.owner}, and only its owner can install triggers that always fire: connect as that role or a member of it`;
  }
  return undefined;
}

/** Refuses a table whose changes could go unlogged. It sees no DDL until the plan is made. */
export async function findTable(client: CommandClient, written: string): Promise<Table> {
  const { oid } = await resolveName(client, written);
  if (oid === null) {
    throw refusal(`There is no table ${written}. Capitals and spaces need double quotes, as in SQL.`);
  }
  const { rows } = await client.query<Member>(
    `select c.oid, format('%I.%I', n.nspname, c.relname) as name, c.relowner::regrole::text as owner,
      c.relkind as kind, c.relkind = 'p' as "isPartitioned", pg_has_role(c.relowner, 'usage') as "isOwned",
      json_build_object('schema', n.nspname, 'name', c.relname) as parts,
      c.relkind = 'r' and exists (select from pg_catalog.pg_inherits where inhparent = c.oid) as "hasHeirs",
      n.nspname in ('shelfgate', 'pg_catalog', 'information_schema') as "isInternal",
      c.relpersistence = 't' as "isTemporary", c.oid = $1 and row_security_active(c.oid) as "hasRowSecurity"
    from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
    where c.oid in (${familySql}) order by c.oid <> $1, 2`,
    [oid],
  );
  const [table] = rows;
  if (!table) throw refusal(`${written} has just been dropped.`);
  for (const member of rows) {
    const reason = obstacle(member);
    const subject = member === table ? 'it' : `its partition ${member.name}`;
    if (reason) throw refusal(`Cannot attach ${table.name}: ${subject} ${reason}.`);
  }
  await client.query(`lock table ${table.name} in access share mode`);
  return table;
}
