import type { CommandClient } from '../command-client.ts';
import { longestLockWaitMs } from '../connections.ts';

/** A way in which being attached could fail a shop's own statements. */
export interface Hindrance {
  readonly text: string;
  readonly fix: string;
}

export async function hindrances(client: CommandClient): Promise<Hindrance[]> {
  const { rows } = await client.query<Hindrance>(
    `with attached as (
      select c.oid, c.relkind, c.relowner, c.relowner::regrole as owner, format('%I.%I', n.nspname, c.relname) as name,
        to_regproc('shelfgate.' || w.logger) as logger, w.logger as logger_name
      from shelfgate.watched_tables w join pg_catalog.pg_namespace n on n.nspname = w.schema_name
        join pg_catalog.pg_class c on c.relnamespace = n.oid and c.relname = w.table_name
      where w.source_id > 1
    )
    select format('%s cannot add a partition to %s, since it may not use the trigger''s function.', owner, name) as text,
      format('Run: grant execute on function shelfgate.%I() to %s;', logger_name, owner) as fix
    from attached where relkind = 'p' and not has_function_privilege(relowner, logger, 'execute')
    union
    select format('%s cannot change the type of a column of %s that an index passes to a function of Shelfgate''s.', owner, name),
      format('Run: grant usage on schema shelfgate to %s;', owner)
    from attached where not has_schema_privilege(relowner, 'shelfgate', 'usage') and exists (
      select from pg_catalog.pg_index join pg_catalog.pg_depend on classid = 'pg_class'::regclass and objid = indexrelid
        join pg_catalog.pg_proc p on refclassid = 'pg_proc'::regclass and p.oid = refobjid
      where indrelid = attached.oid and p.pronamespace = 'shelfgate'::regnamespace)
    union
    select format('deadlock_timeout is %s, so a deadlock with a read of attached tables could end the shop''s transaction.', timeout),
      'Set deadlock_timeout to 1s or more.'
    from attached, current_setting('deadlock_timeout') timeout where timeout::interval <= $1 * interval '1 ms'
    order by 1`,
    [2 * longestLockWaitMs],
  );
  return rows;
}
