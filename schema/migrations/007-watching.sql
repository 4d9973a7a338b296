-- The change log for mappings of several tables. `migrate` generates the triggers that write it.

-- The tables are locked before the log, in the order that their writers take. Without the poll, an instance of
-- the previous release, which knows nothing of drafts or sales, refuses every read.
do $$
declare
  source integer;
begin
  for source in select id from shelfgate.sources order by id desc loop
    execute format('drop function if exists shelfgate.log_source_%s() cascade', source);
  end loop;
end $$;
drop function shelfgate.poll, shelfgate.fill_epoch, shelfgate.epoch, shelfgate.watch_script, shelfgate.log_images;
drop type shelfgate.image;

-- Null `scopes` means the whole tenant. A null tenant means all of the source's, or with a null source all.
-- `weight` is what the row costs a poll, which can so skip a large one without reading it.
truncate shelfgate.changes;
alter table shelfgate.changes drop keys, drop slugs, drop lists,
  add source_id integer, add scopes text[], add weight integer not null default 5;

-- Tenants may see one table through different mappings. `script_hash` names the triggers that were installed.
alter table shelfgate.sources drop constraint sources_relation_key, add script_hash text;

-- `detach` removes the lists that `attach` made for a shop's other currencies.
alter table shelfgate.price_lists add made_by_attach boolean not null default false;

create table shelfgate.watched_tables (
  source_id integer not null references shelfgate.sources on delete cascade,
  schema_name name not null,
  table_name name not null,
  -- The function, in this schema, that its triggers call.
  logger name not null,
  primary key (source_id, schema_name, table_name)
);

-- A subscriber to the whole schema notes a new locale by its own trigger, and is then sent it too.
alter table shelfgate.locales drop constraint locales_pkey, replica identity full;
create index on shelfgate.locales (tenant_id, locale);

-- A row as the log sees it: each scope that it bears on, with a hash of the columns that matter to that scope.
create type shelfgate.image as (tenant_id text, scopes text[], hashes bigint[]);

-- Logs the scopes whose hashes differ between the rows before and after a statement.
create function shelfgate.log_images(source integer, before shelfgate.image[], after shelfgate.image[])
returns void language plpgsql as $$
declare
  was shelfgate.image := before[1];
  is_now shelfgate.image := after[1];
  changed text[] := '{}';
begin
  if cardinality(before) = 1 and cardinality(after) = 1 and was.tenant_id is not distinct from is_now.tenant_id then
    -- The commonest write, which a query would cost several times as much.
    for place in 1 .. cardinality(was.scopes) loop
      if was.scopes[place] is distinct from is_now.scopes[place] then
        changed := changed || was.scopes[place] || is_now.scopes[place];
      elsif was.hashes[place] <> is_now.hashes[place] then
        changed := changed || was.scopes[place];
      end if;
    end loop;
  elsif cardinality(before) + cardinality(after) = 1 then
    was := coalesce(was, is_now);
    changed := was.scopes;
  else
    insert into shelfgate.changes (source_id, tenant_id, scopes, weight)
    select source, tenant_id, array_agg(scope), 5 + count(*) from (
      select distinct tenant_id, scope
      from (select *, -1 as side from unnest(before) union all select *, 1 from unnest(after)) image,
        lateral (select unnest(scopes) collate "C" as scope, unnest(hashes) as hash) fact
      where scope is not null group by tenant_id, scope, hash having sum(side) <> 0
    ) differing group by tenant_id;
  end if;
  changed := array_remove(changed, null);
  if changed <> '{}' then
    insert into shelfgate.changes (source_id, tenant_id, scopes, weight)
    values (source, was.tenant_id, changed, 5 + cardinality(changed));
  end if;
end $$;

-- A tenant's data goes with it, or it would come back, in another currency, under a new tenant of that id.
create function shelfgate.remove_tenant_data() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  relation regclass;
begin
  for relation in
    select c.oid from pg_class c join pg_attribute a on a.attrelid = c.oid and a.attname = 'tenant_id'
    where c.relnamespace = 'shelfgate'::regnamespace and c.relname = any (tg_argv)
    order by array_position(tg_argv, c.relname::text)
  loop
    execute format('delete from %s where $1 or tenant_id = $2', relation) using tg_op = 'TRUNCATE', old.id;
  end loop;
  return null;
end $$;
revoke all on function shelfgate.remove_tenant_data() from public;
do $$
declare
  tables text := 'products, locales, view_counts, idempotency_keys, sales, price_history, price_lists, key_claims';
begin
  execute format('create trigger remove_data after delete on shelfgate.tenants for each row
      execute function shelfgate.remove_tenant_data(%1$s);
    create trigger remove_all_data after truncate on shelfgate.tenants
      execute function shelfgate.remove_tenant_data(%1$s)', tables);
end $$;

-- Names all about a source's tables that can change their data with no log row: another table under a name, a
-- rewrite or truncation, other columns, enum labels, partitions, unique keys or rights, or a trigger that was touched. It
-- starts with "!" while changes could go unlogged. It reads only the catalog, so neither DDL nor a missing right
-- can stall or fail it.
create function shelfgate.table_state(source integer, run text) returns text language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set enable_hashjoin = off
set enable_mergejoin = off set jit = off set search_path = pg_catalog, pg_temp as $$
begin
  return (
    with recursive member as (
      select c.oid, to_regproc('shelfgate.' || w.logger)::oid as logger, true as is_named
      from shelfgate.watched_tables w left join pg_catalog.pg_namespace n on n.nspname = w.schema_name
        left join pg_catalog.pg_class c on c.relname = w.table_name and c.relnamespace = n.oid
      where w.source_id = source
      union all
      select inhrelid, logger, false from member join pg_catalog.pg_inherits on inhparent = member.oid
      where not inhdetachpending
    )
    select case when run is not null and bool_and(is_logged is true) then '' else '!' end
      || left(encode(sha256(convert_to(concat(run, source, string_agg(version, ' ' order by oid)), 'UTF8')), 'hex'), 16)
    from (
      select member.oid,
        concat_ws(' ', c.oid, c.xmin, c.relfilenode, triggers.versions, case when is_named and source > 1 then concat(
          has_schema_privilege(c.relnamespace, 'usage'), has_any_column_privilege(c.oid, 'select'),
          array(select indkey::text from pg_catalog.pg_index where indrelid = c.oid and indisunique and indisvalid order by 1), array(
            select concat(a.xmin, case when a.atttypid >= 16384 then concat(format_type(a.atttypid, null), array(
              select e.xmin from pg_catalog.pg_enum e where e.enumtypid = a.atttypid order by e.oid)) end)
            from pg_catalog.pg_attribute a where a.attrelid = c.oid and a.attnum > 0 order by a.attnum))
          when is_named then array(
            select xmin from pg_catalog.pg_attribute where attrelid = c.oid and attnum > 0 order by attnum)::text
        end) as version,
        -- A trigger's type is 29 for each row, or 4, 8 and 16 for an insert, delete and update statement.
        c.relkind in ('r', 'p') and not (is_named and source > 1 and row_security_active(c.oid)) and (
          triggers.modes @> '{29A}' or triggers.modes @> '{4A,8A,16A,29R}'
            and not exists (select from pg_catalog.pg_inherits where inhrelid = c.oid)) as is_logged
      from member left join pg_catalog.pg_class c on c.oid = member.oid, lateral (
        select array_agg(tgtype || tgenabled::text) as modes, array_agg(xmin::text) as versions
        from (select tgtype, tgenabled, xmin from pg_catalog.pg_trigger
          where tgrelid = member.oid and tgfoid = logger order by tgname) ours
      ) triggers
    ) members);
end $$;

-- The state for a fill. Like the poll, it gives up on a lock before Postgres looks for deadlocks, or a restore
-- could be the victim.
create function shelfgate.fill_state(source integer) returns text
language plpgsql stable set lock_timeout = 500 as $$
begin
  return shelfgate.table_state(source, shelfgate.run());
end $$;

-- The same for as long as no transaction ends, DDL included. A poll that finds it unchanged need look no further.
create function shelfgate.moment() returns text language plpgsql stable set lock_timeout = 500 as $$
begin
  return shelfgate.run() || ' ' || pg_current_snapshot();
end $$;

-- A table's columns as JSON, by what a mapping relies on. `type` looks through any domain.
create function shelfgate.describe_columns(relation oid) returns json language sql stable
set search_path = pg_catalog, pg_temp as $$
  select coalesce(json_agg(json_build_object(
    'name', a.attname, 'declaredType', format_type(a.atttypid, a.atttypmod),
    'type', case when base.oid < 16384 then format_type(base.oid, null)
      when base.typtype = 'e' and base.oid = a.atttypid then 'enum'
      when base.typtype = 'b' and base.typname = 'citext' then 'citext' else 'other' end,
    'labels', (select json_agg(enumlabel order by enumsortorder) from pg_enum where enumtypid = a.atttypid),
    'isGenerated', a.attgenerated <> '', 'isVirtual', a.attgenerated = 'v',
    'isReadable', has_column_privilege(relation, a.attnum, 'select'),
    'isDeterministic', not exists (select from pg_collation where oid = a.attcollation and not collisdeterministic)
  ) order by a.attnum), '[]')
  from pg_attribute a, lateral (
    with recursive chain as (
      select oid, typname, typtype, typbasetype from pg_type where oid = a.atttypid
      union all select t.oid, t.typname, t.typtype, t.typbasetype from pg_type t join chain on t.oid = chain.typbasetype)
    select * from chain where typtype <> 'd') base
  where a.attrelid = relation and a.attnum > 0 and not a.attisdropped
$$;

-- The poll of one attached source. Its tables are described only if their state is not the known one.
create function shelfgate.poll_tables(source integer, known_state text) returns json
language plpgsql stable set lock_timeout = 500 as $$
declare
  run text := shelfgate.run();
  state text := shelfgate.table_state(source, run);
  tables json;
begin
  if state is distinct from known_state then
    tables := array_to_json(array(
      select json_build_object('schema', w.schema_name, 'name', w.table_name,
        'mayUseSchema', has_schema_privilege(n.oid, 'usage'), 'columns', shelfgate.describe_columns(c.oid),
        'uniqueKeys', array(
          select array_to_json(array(select attname from pg_catalog.pg_attribute
            where attrelid = c.oid and attnum = any (indkey[0:indnkeyatts - 1])))
          from pg_catalog.pg_index where indrelid = c.oid and indisunique and indisvalid and indexprs is null))
      from shelfgate.watched_tables w join pg_catalog.pg_namespace n on n.nspname = w.schema_name
        join pg_catalog.pg_class c on c.relname = w.table_name and c.relnamespace = n.oid
      where w.source_id = source));
  end if;
  return json_build_object('run', run, 'state', state, 'tables', tables);
end $$;

-- How far this server's log is pruned. Being unlogged, it is never replaced by a publisher's.
create unlogged table shelfgate.pruning (
  -- The server run in which the two snapshots were taken. In any other they mean nothing.
  run text primary key,
  -- Every change that this snapshot sees may be gone from the log.
  pruned pg_snapshot,
  -- What the next pruning will remove, once it is old enough.
  candidate pg_snapshot not null,
  candidate_at timestamptz not null
);
alter table shelfgate.log_state drop run, drop pruned, drop candidate, drop candidate_at;

-- What an instance needs to know of a tenant.
create function shelfgate.describe_tenant(tenant shelfgate.tenants) returns json language plpgsql stable as $$
begin
  return json_build_object('id', tenant.id, 'currency', tenant.currency, 'digits', tenant.digits,
    'source', tenant.source_id,
    'locales', array(select distinct locale from shelfgate.locales where tenant_id = tenant.id order by 1),
    'lists', array(
      select json_build_object('id', id, 'currency', currency, 'digits', digits, 'over', over_id, 'isPrivate', is_private)
      from shelfgate.price_lists where tenant_id = tenant.id order by id));
end $$;

-- The log's rows in some ranges of transaction ids, up to a number of the newest in each.
create function shelfgate.changes_within(lows xid8[], highs xid8[], most integer) returns setof shelfgate.changes
language sql stable as $$
  select found.* from unnest(lows, highs) span (low, high),
    lateral (select * from shelfgate.changes where xid >= low and xid < high order by xid desc limit most) found
$$;

-- Returns the changes that the caller's last snapshot could not see. Being stable, it reads everything under the
-- one snapshot that it returns. Past a size limit, the older changes of the tenants that made most are only named
-- in `omitted`. The tenants whose settings may have changed come along, or all when `known_version` is outdated.
create function shelfgate.poll_changes(since xid8, in_progress xid8[], known_version text) returns json
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off
set lock_timeout = 500 as $$
declare
  max_weight constant integer := 100000;
  max_rows_scanned constant integer := 1000000;
  run text := shelfgate.run();
  snapshot pg_snapshot := pg_current_snapshot();
  directory_state text := shelfgate.table_state(0, run);
  pruned text := (select p.pruned from shelfgate.pruning p where p.run = shelfgate.run());
  version text := concat(directory_state, pruned, (select sum(xmin::text::bigint) from shelfgate.sources));
  lows xid8[] := '{}';
  highs xid8[] := '{}';
  running xid8;
  unseen shelfgate.changes[];
  cutoff xid8;
  omitted json;
  renewed text[];
  directory json;
begin
  -- Only transactions that have ended are asked for: the rows of an open one would be scanned by every poll.
  foreach running in array in_progress loop
    continue when not pg_visible_in_snapshot(running, snapshot);
    lows := lows || running;
    highs := highs || (running::text::bigint + 1)::text::xid8;
  end loop;
  lows := lows || since;
  for running in select * from pg_snapshot_xip(snapshot) loop
    continue when running < since;
    highs := highs || running;
    lows := lows || (running::text::bigint + 1)::text::xid8;
  end loop;
  -- The upper bound hides rows from the future, which a dump from another server brings.
  highs := highs || pg_snapshot_xmax(snapshot);

  select array_agg(row(xid, tenant_id, source_id, scopes, weight)::shelfgate.changes) filter (where total <= max_weight),
    max(xid) filter (where total > max_weight)
  into unseen, cutoff
  from (select *, sum(weight) over (order by xid desc) as total
    from shelfgate.changes_within(lows, highs, max_weight / 5 + 1)) weighed;

  if cutoff is not null then
    with older as not materialized (
      select * from shelfgate.changes_within(lows, highs, max_rows_scanned) where xid <= cutoff
    ), writers as (
      select tenant_id, source_id, max(xid) as xid, sum(weight) * count(*) over () > max_weight as is_heavy,
        sum(count(*)) over () >= max_rows_scanned / 2 as is_cut_short
      from older group by 1, 2
    )
    select unseen || array(
        select row(o.*)::shelfgate.changes from older o
        where exists (select from writers where not is_heavy) and concat(o.source_id, ' ', o.tenant_id) = any (
          array(select concat(source_id, ' ', tenant_id) from writers where not is_heavy))),
      (select json_agg(json_build_object('xid', xid::text::bigint, 'tenant', tenant_id, 'source', source_id)) from (
        select xid, tenant_id, source_id from writers where is_heavy
        union all (select cutoff, null, null from writers where is_cut_short limit 1)) heavy)
    into unseen, omitted;
  end if;

  renewed := array(select distinct tenant_id from unnest(unseen) where scopes is null and coalesce(source_id, 0) = 0);
  if version is distinct from known_version or directory_state like '!%' or array_position(renewed, null) is not null
    or exists (select from json_array_elements(omitted) o where coalesce(o ->> 'source', '0') = '0')
  then
    directory := json_build_object('renewed', null,
      'tenants', array(select shelfgate.describe_tenant(t) from shelfgate.tenants t),
      'mappings', (select json_object_agg(id, mapping) from shelfgate.sources));
  elsif renewed <> '{}' then
    directory := json_build_object('renewed', renewed,
      'tenants', array(select shelfgate.describe_tenant(t) from shelfgate.tenants t where id = any (renewed)),
      'mappings', (select json_object_agg(id, mapping) from shelfgate.sources
        where id in (select source_id from shelfgate.tenants where id = any (renewed))));
  end if;

  return json_build_object('run', run, 'snapshot', snapshot::text, 'pruned', pruned,
    'directoryState', directory_state, 'builtInState', shelfgate.table_state(1, run),
    'changes', array(
      select json_build_object('xid', xid::text::bigint, 'tenant', tenant_id, 'source', source_id, 'scopes', scopes)
      from unnest(unseen)),
    'omitted', omitted, 'version', version, 'directory', directory);
end $$;

-- Removes what a snapshot taken at least `retention` ago could see. A transaction that was still open
-- then keeps its rows, however low its id. Safe to call from every instance.
create or replace function shelfgate.prune(retention interval) returns void language plpgsql as $$
declare
  current_run text := shelfgate.run();
  state shelfgate.pruning;
begin
  if current_run is null or not pg_try_advisory_xact_lock(hashtext('shelfgate.pruning')) then
    return;
  end if;
  select * into state from shelfgate.pruning where run = current_run;
  if state.candidate_at between now() - retention and now() then
    return;
  end if;
  delete from shelfgate.pruning;
  insert into shelfgate.pruning values (current_run, state.candidate, pg_current_snapshot(), now());
  if state.candidate is null then
    delete from shelfgate.changes where xid >= pg_snapshot_xmax(pg_current_snapshot());
  else
    delete from shelfgate.changes
    where xid < pg_snapshot_xmax(state.candidate) and pg_visible_in_snapshot(xid, state.candidate);
  end if;
  delete from shelfgate.idempotency_keys where created_at < now() - interval '24 hours';
  delete from shelfgate.key_claims where ctid = any (array(
    select ctid from shelfgate.key_claims where claimed_at < now() - interval '1 hour' limit 100000 for update skip locked));
end $$;

-- An idle instance may still need any row that pruning has not given up.
create function shelfgate.guard_log() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  pruned pg_snapshot := (select p.pruned from shelfgate.pruning p where p.run = shelfgate.run());
  future xid8 := pg_snapshot_xmax(pg_current_snapshot());
begin
  if exists (select from removed where xid < future and pg_visible_in_snapshot(xid, pruned) is not true) then
    raise 'Instances may still need these rows of shelfgate.changes.'
      using hint = 'Gateways prune the log by themselves. To empty it now, use TRUNCATE, which they notice.';
  end if;
  return null;
end $$;
revoke all on function shelfgate.guard_log() from public;
create trigger guard_delete after delete on shelfgate.changes referencing old table as removed
  execute function shelfgate.guard_log();
create trigger guard_update after update on shelfgate.changes referencing old table as removed
  execute function shelfgate.guard_log();
alter table shelfgate.changes enable always trigger guard_delete, enable always trigger guard_update;
