import { type Mapping, tableLabel } from '../catalog/mapping.ts';
import { sourceOf } from '../catalog/source.ts';
import type { CommandClient } from '../command-client.ts';
import { type DescribedTable, misfitOf } from '../watch/fit.ts';

/** Tables whose changes should be logged: the tenants', the built-in catalog's, or those of one attachment. */
export interface SourceFacts {
  readonly name: string;
  readonly isAttached: boolean;
  /** The poll's own verdict. The facts below only explain it. */
  readonly isWatched: boolean;
  /** Why it cannot be served at all, and what to do. */
  readonly misfit: string | undefined;
  /** Those whose row security applies to this role. */
  readonly secured: readonly string[];
  /** The statements that put right those of its triggers that are off, or on in the wrong mode. */
  readonly enabling: readonly string[];
}

interface Row extends Pick<SourceFacts, 'isWatched' | 'secured' | 'enabling'> {
  readonly id: number;
  readonly mapping: Mapping | null;
  readonly relation: string;
  readonly tables: DescribedTable[];
}

export async function sourceFacts(client: CommandClient): Promise<SourceFacts[]> {
  const { rows } = await client.query<Row>(`select s.id, s.relation, s.mapping,
      shelfgate.table_state(s.id, '') not like '!%' as "isWatched", shelfgate.poll_tables(s.id, null) -> 'tables' as tables,
      array(
        select format('%I.%I', w.schema_name, w.table_name) from shelfgate.watched_tables w
          join pg_catalog.pg_namespace n on n.nspname = w.schema_name
          join pg_catalog.pg_class c on c.relnamespace = n.oid and c.relname = w.table_name
        where w.source_id = s.id and s.mapping is not null and row_security_active(c.oid)) as secured,
      array(
        select format('alter table %s enable %s trigger %I;',
          (pg_identify_object('pg_class'::regclass, tgrelid, 0)).identity, mode, tgname)
        from pg_catalog.pg_trigger,
          lateral (select case when tgname like 'shelfgate_replica%' then 'replica' else 'always' end as mode) wanted
        where tgenabled::text <> upper(left(mode, 1)) and (
          tgfoid in (select to_regproc('shelfgate.' || logger) from shelfgate.watched_tables where source_id = s.id)
          or s.id = 1 and tgfoid = to_regproc('shelfgate.note_locales'))
        order by tgrelid, tgname) as enabling
    from shelfgate.sources s order by s.id`);
  return rows.map(({ id, mapping, relation, tables, ...facts }) => ({
    ...facts,
    name: mapping ? tableLabel(mapping.products.table) : relation,
    isAttached: mapping !== null,
    misfit: mapping ? misfitOf(sourceOf(id, mapping), tables) : undefined,
  }));
}
