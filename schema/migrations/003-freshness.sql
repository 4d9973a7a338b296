-- Epochs, the poll and pruning: how instances read the change log.

create table shelfgate.log_state (
  singleton boolean primary key default true check (singleton),
  -- Fixed here, so that instances cannot disagree about it.
  lease_ms integer not null default 25 check (lease_ms = 25),
  -- The server run in which the two snapshots below were taken. In any other they mean nothing.
  run text,
  -- Every change that this snapshot sees may be gone from the log.
  pruned pg_snapshot,
  -- What the next pruning will remove, once it is old enough.
  candidate pg_snapshot,
  candidate_at timestamptz
);
insert into shelfgate.log_state default values;

-- Crash recovery empties an unlogged table. That shows a crash which the postmaster outlived, after
-- which transaction ids can repeat. It may hold several rows: an instance that finds it empty in the
-- middle of a pg_restore adds one, and the dump's own arrives afterwards.
create unlogged table shelfgate.run_token (token uuid not null default gen_random_uuid());
insert into shelfgate.run_token default values;

-- Names a stretch of time in which transaction ids only grow and the log is whole. Null after a crash,
-- until an instance writes a new token.
create function shelfgate.run() returns text language plpgsql stable as $$
begin
  return (
    select concat_ws(' ', string_agg(token::text, ' ' order by token), extract(epoch from pg_postmaster_start_time()),
      (select oid from pg_catalog.pg_database where datname = current_database()),
      (select relfilenode from pg_catalog.pg_class where oid = to_regclass('shelfgate.changes')))
    from shelfgate.run_token having count(*) > 0);
end $$;

-- Changes whenever a source's data may have changed without a log row: another table under its name,
-- a rewrite, other columns, enum labels or partitions, or a trigger that was touched. Null while a trigger
-- is missing or off. It takes no lock on the table, so that DDL cannot stall the poll.
create function shelfgate.epoch(source integer, run text) returns text language plpgsql stable
set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off as $$
declare
  logger oid := to_regproc('shelfgate.log_source_' || source);
  pending oid[] := array[(select to_regclass(relation) from shelfgate.sources where id = source)];
  fingerprint text := run || ' ' || source;
  member record;
begin
  while cardinality(pending) > 0 loop
    select c.relkind, c.relispartition, c.relrowsecurity and source > 1 as has_policies, triggers.modes,
      concat_ws(' ', c.oid, c.xmin, c.relfilenode, triggers.versions,
        array(select xmin from pg_catalog.pg_attribute where attrelid = c.oid and attnum > 0 order by attnum),
        case when source > 1 then array(
          select e.xmin from pg_catalog.pg_attribute a join pg_catalog.pg_enum e on e.enumtypid = a.atttypid
          where a.attrelid = c.oid and a.attnum > 0 order by e.oid) end
      ) as version,
      array(select inhrelid from pg_catalog.pg_inherits
        where inhparent = c.oid and not inhdetachpending order by 1) as children,
      exists (select from pg_catalog.pg_inherits where inhrelid = c.oid) as has_parent
    into member
    from pg_catalog.pg_class c, lateral (
      select array_agg(tgname::text || ' ' || tgenabled::text) as modes, array_agg(xmin::text) as versions
      from (select tgname, tgenabled, xmin from pg_catalog.pg_trigger
        where tgrelid = c.oid and tgfoid = logger order by tgname) ours
    ) triggers
    where c.oid = pending[1];

    if not found or member.modes is null or member.has_policies or member.relkind not in ('r', 'p') or not (
      member.modes @> '{shelfgate_row A}' or (
        member.modes @> '{shelfgate_insert A,shelfgate_update A,shelfgate_delete A,shelfgate_replica R}'
        and not member.has_parent and member.children = '{}'))
    then
      return null;
    end if;
    fingerprint := fingerprint || ' ' || member.version;
    pending := pending[2:] || member.children;
  end loop;
  return left(encode(sha256(convert_to(fingerprint, 'UTF8')), 'hex'), 16);
end $$;

-- The epoch for a fill. Null if the tenant is no longer what the statement was written for.
-- Like the poll, it gives up on a lock before Postgres looks for deadlocks, or a restore could be the victim.
create function shelfgate.fill_epoch(tenant text, source integer, currency_digits integer) returns text
language plpgsql stable set lock_timeout = 500 as $$
begin
  if exists (select from shelfgate.tenants where id = tenant and source_id = source and digits = currency_digits) then
    return shelfgate.epoch(source, shelfgate.run());
  end if;
  return null;
end $$;

-- Returns the changes that the caller's last snapshot could not see, newest first up to a size limit.
-- Being stable, it reads everything under the one snapshot that it returns. The tenant directory comes
-- along whenever the caller's copy, last seen at `known_version`, may be out of date.
create function shelfgate.poll(since xid8, in_progress xid8[], known_version text) returns json
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off
set lock_timeout = 500 as $$
declare
  run text := shelfgate.run();
  state shelfgate.log_state := (select s from shelfgate.log_state s);
  snapshot pg_snapshot := pg_current_snapshot();
  epochs jsonb := (select jsonb_object_agg(id, shelfgate.epoch(id, run)) from shelfgate.sources);
  pruned text := case when state.run = run then state.pruned::text end;
  version text := concat(epochs, pruned);
  changes json;
  omitted xid8;
  any_whole boolean;
  directory json;
begin
  select json_agg(json_build_object(
      'xid', xid::text::bigint, 'tenant', tenant_id, 'keys', keys, 'slugs', slugs, 'lists', lists))
      filter (where running_size <= 100000),
    max(xid) filter (where running_size > 100000),
    bool_or(keys is null)
  into changes, omitted, any_whole
  from (
    select *, sum(5 + coalesce(cardinality(keys), 0) + coalesce(cardinality(slugs), 0)
      + coalesce(cardinality(lists), 0)) over (order by xid desc) as running_size
    from (
      -- The upper bound hides rows from the future, which a dump from another server brings.
      (select * from shelfgate.changes where xid >= since and xid < pg_snapshot_xmax(snapshot)
        order by xid desc limit 20001)
      union all
      (select * from shelfgate.changes where xid = any (in_progress) order by xid desc limit 20001)
    ) unseen
  ) sized;

  if version is distinct from known_version or omitted is not null or any_whole or epochs ->> '0' is null then
    directory := json_build_object(
      'tenants', array(
        select json_build_object('id', id, 'currency', currency, 'digits', digits, 'source', source_id,
          'locales', array(select locale from shelfgate.locales where tenant_id = id order by 1))
        from shelfgate.tenants),
      'mappings', (select json_object_agg(id, mapping) from shelfgate.sources));
  end if;

  return json_build_object('run', run, 'epochs', epochs, 'snapshot', snapshot::text, 'pruned', pruned,
    'leaseMs', state.lease_ms, 'changes', changes, 'omitted', omitted::text::bigint,
    'version', version, 'directory', directory);
end $$;

-- Removes what a snapshot taken at least `retention` ago could see. A transaction that was still open
-- then keeps its rows, however low its id. Safe to call from every instance.
create function shelfgate.prune(retention interval) returns void language plpgsql as $$
declare
  current_run text := shelfgate.run();
  state shelfgate.log_state;
begin
  select * into state from shelfgate.log_state s
  where s.run is distinct from current_run or s.candidate_at not between now() - retention and now()
  for update skip locked;
  if not found or current_run is null then
    return;
  end if;
  if state.run = current_run then
    delete from shelfgate.changes
    where xid < pg_snapshot_xmax(state.candidate) and pg_visible_in_snapshot(xid, state.candidate);
  else
    delete from shelfgate.changes where xid >= pg_snapshot_xmax(pg_current_snapshot());
    state.candidate := null;
  end if;
  update shelfgate.log_state
  set run = current_run, pruned = state.candidate, candidate = pg_current_snapshot(), candidate_at = now();
  delete from shelfgate.idempotency_keys where created_at < now() - interval '24 hours';
end $$;
