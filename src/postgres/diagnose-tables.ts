import type { CommandClient } from './command-client.ts';
import { sqlState } from './connections.ts';
import { type Mapping, sourceOf } from './mapping.ts';
import { builtInSource, productJson } from './source.ts';

/** A table whose changes should be logged: the tenants, the built-in products, or an attached one. */
export interface TableFacts {
  readonly id: number;
  /** As in SQL. */
  readonly name: string;
  readonly mapping: Mapping | null;
  readonly exists: boolean;
  /** The poll's own verdict. The facts below only explain it. */
  readonly isWatched: boolean;
  readonly hasRowSecurity: boolean;
  readonly hasTriggerFunction: boolean;
  /** The statements that put right those of its triggers that are off, or on in the wrong mode. */
  readonly enabling: readonly string[];
  /** For a built-in table, the statements that create the triggers that it lacks. */
  readonly creating: readonly string[];
}

export async function tableFacts(client: CommandClient): Promise<TableFacts[]> {
  const { rows } = await client.query<TableFacts>(String.raw`select s.id, s.relation as name, s.mapping,
      c.oid is not null as exists, shelfgate.epoch(s.id, '') is not null as "isWatched",
      c.relrowsecurity is true and s.mapping is not null as "hasRowSecurity",
      logger is not null as "hasTriggerFunction",
      array(
        select format('alter table %s enable %s trigger %I;',
          (pg_identify_object('pg_class'::regclass, tgrelid, 0)).identity, mode, tgname)
        from pg_catalog.pg_trigger,
          lateral (select case tgname when 'shelfgate_replica' then 'replica' else 'always' end as mode) wanted
        where (tgfoid = logger or tgrelid = c.oid and tgfoid = to_regproc('shelfgate.note_locales'))
          and tgenabled::text <> upper(left(mode, 1))
        order by tgrelid, tgname) as enabling,
      array(
        select found[1] || ' ' || found[3]
        from regexp_matches(shelfgate.watch_script(s.id, s.relation, '', '', '', s.id = 0),
          '^(create trigger (\w+) .*)\n(.*)', 'gn') found
        -- A truncation changes the epoch with or without its trigger.
        where s.mapping is null and found[2] <> 'shelfgate_truncate'
          and not exists (select from pg_catalog.pg_trigger where tgrelid = c.oid and tgname = found[2])
      ) as creating
    from shelfgate.sources s cross join to_regproc('shelfgate.log_source_' || s.id) logger
      left join pg_catalog.pg_class c on c.oid = to_regclass(s.relation)
    order by s.id`);
  return rows;
}

/** Why products cannot be selected from the table, such as a renamed column or a missing right. */
export async function readFailure(
  client: CommandClient,
  { id, mapping }: TableFacts,
): Promise<string | undefined> {
  if (!mapping && id !== builtInSource.id) return undefined;
  const source = sourceOf(id, mapping, 0);
  try {
    await client.query(`select ${productJson(source)}, ${source.createdAt?.value ?? 'null'}
      from ${source.table} t where ${source.belongsTo('null::text')} and (${source.visible}) limit 0`);
    return undefined;
  } catch (error) {
    if (!sqlState(error)) throw error;
    return (error as Error).message;
  }
}
