-- The change log, and the triggers that write it in the writer's own transaction.

-- One row per statement and tenant. Null `keys` means the whole tenant; a null tenant means all of them.
create table shelfgate.changes (
  xid xid8 not null default pg_current_xact_id(),
  tenant_id text,
  keys text[],
  slugs text[],
  -- "aspect:category", where the aspect is what a list may depend on: member, price, stock or name.
  lists text[]
);
create index on shelfgate.changes (xid);
-- Without this, a publication FOR ALL TABLES would make pruning fail.
alter table shelfgate.changes replica identity full;

-- As much of a product as is needed to tell what changed.
create type shelfgate.image as (
  tenant_id text, key text, slug text, category text, price bigint, in_stock boolean,
  naming bigint, created text, details bigint
);

create function shelfgate.log_images(before shelfgate.image[], after shelfgate.image[]) returns void
language plpgsql as $$
begin
  insert into shelfgate.changes (tenant_id, keys, slugs, lists)
  select tenant_id,
    array_agg(distinct key collate "C"),
    array_agg(distinct slug collate "C") filter (where slug is not null),
    array_agg(distinct list collate "C") filter (where list is not null)
  from (
    select tenant_id, key,
      case when o.slug is distinct from n.slug then array[o.slug, n.slug] else array[null::text] end as slugs,
      case
        when o.details is null or n.details is null
          or (o.category, o.created) is distinct from (n.category, n.created) then array[
            case when o.details is not null then 'member:' || coalesce(o.category, '') end,
            case when n.details is not null then 'member:' || coalesce(n.category, '') end]
        else array[
          case when o.price is distinct from n.price then 'price:' || coalesce(n.category, '') end,
          case when o.in_stock is distinct from n.in_stock then 'stock:' || coalesce(n.category, '') end,
          case when o.naming <> n.naming then 'name:' || coalesce(n.category, '') end]
      end as lists
    from unnest(before) o full join unnest(after) n using (tenant_id, key)
    where o is distinct from n and tenant_id is not null and key is not null
  ) changed, unnest(slugs, lists) as scope (slug, list)
  group by tenant_id;
end $$;

-- The script that makes a table log its changes. `tenant`, `image` and `visible` are expressions over
-- the row `t`. A partitioned table needs `per_row`: a write straight to a partition skips the parent's
-- statement triggers, while row triggers reach every partition, even one made later.
--
-- The function runs with its maker's rights, so the expressions are evaluated only while `is_safe`, over
-- the record `new`, holds. A change that cannot be told in detail is logged for `only_tenant`, or for all.
create function shelfgate.watch_script(
  source integer, relation text, tenant text, image text, visible text, per_row boolean,
  is_safe text default 'true', only_tenant text default null
) returns text language sql immutable as $script$
select format($sql$create function shelfgate.log_source_%1$s() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off
set extra_float_digits = 1 set standard_conforming_strings = on as %2$L;
revoke all on function shelfgate.log_source_%1$s() from public;
$sql$, source, format($body$
#variable_conflict use_column
declare
  sg_before shelfgate.image[];
  sg_after shelfgate.image[];
  sg_tenants text[];
begin
  begin
    if tg_op = $$TRUNCATE$$ or (%4$s) is not true then
      sg_tenants := array[%5$L];
    elsif tg_level = $$ROW$$ then
      if tg_op <> $$INSERT$$ then sg_before := array(select %2$s from (select old.*) t where (%3$s)); end if;
      if tg_op <> $$DELETE$$ then sg_after := array(select %2$s from (select new.*) t where (%3$s)); end if;
    elsif tg_op = $$INSERT$$ then
      sg_after := array(select %2$s from new_rows t where (%3$s) limit 1001);
    elsif tg_op = $$DELETE$$ then
      sg_before := array(select %2$s from old_rows t where (%3$s) limit 1001);
    else
      select (array_agg(image) filter (where side < 0)), (array_agg(image) filter (where side > 0))
      into sg_before, sg_after
      from (
        select image, sum(side) as side from (
          select %2$s as image, -1 as side from old_rows t where (%3$s)
          union all select %2$s, 1 from new_rows t where (%3$s)
        ) sides group by image having sum(side) <> 0 limit 2001
      ) changed;
    end if;
    -- A huge statement is one change for each tenant that it touched.
    if greatest(cardinality(sg_before), cardinality(sg_after)) > 1000 then
      if tg_op <> $$INSERT$$ then sg_tenants := array(select distinct %1$s from old_rows t); end if;
      if tg_op <> $$DELETE$$ then sg_tenants := sg_tenants || array(select distinct %1$s from new_rows t); end if;
      sg_tenants := array_remove(sg_tenants, null);
    end if;
  exception when others then
    -- A renamed or retyped column must not fail the write. Nothing above writes, so this block
    -- takes no subtransaction id.
    sg_tenants := array[%5$L];
  end;
  if sg_tenants is not null then
    insert into shelfgate.changes (tenant_id) select distinct unnest(sg_tenants);
  elsif cardinality(sg_before) > 0 or cardinality(sg_after) > 0 then
    perform shelfgate.log_images(sg_before, sg_after);
  end if;
  return null;
end $body$, tenant, image, visible, is_safe, only_tenant))
|| string_agg(format(
  E'create trigger shelfgate_%1$s after %2$s on %3$s %4$s execute function shelfgate.log_source_%5$s();\n'
  'alter table %3$s enable %6$s trigger shelfgate_%1$s;\n', name, event, relation, firing, source, mode), '')
from (values
  (true, 'row', 'insert or update or delete', 'for each row', 'always'),
  (false, 'insert', 'insert', 'referencing new table as new_rows', 'always'),
  (false, 'update', 'update', 'referencing old table as old_rows new table as new_rows', 'always'),
  (false, 'delete', 'delete', 'referencing old table as old_rows', 'always'),
  -- Logical replication fires row triggers only, and its worker runs no query.
  (false, 'replica', 'insert or update or delete', 'for each row when (current_query() is null)', 'replica'),
  (per_row, 'truncate', 'truncate', 'for each statement', 'always')
) as triggers (for_rows, name, event, firing, mode)
where for_rows = per_row
$script$;

do $$ begin
  execute shelfgate.watch_script(1, 'shelfgate.products', 't.tenant_id',
    'row(t.tenant_id, t.key, t.slug, t.category, t.price_minor, t.in_stock,
      hashtextextended(row(t.name, t.names)::text, 0), t.created_at::text,
      hashtextextended(row(t.description, t.descriptions, t.image_url)::text, 0))::shelfgate.image',
    'true', false);
end $$;

create function shelfgate.log_source_0() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  insert into shelfgate.changes (tenant_id)
  select distinct id from unnest(array[old.id, new.id]) id where id is not null;
  return null;
end $$;
create trigger shelfgate_row after insert or update or delete on shelfgate.tenants
  for each row execute function shelfgate.log_source_0();
alter table shelfgate.tenants enable always trigger shelfgate_row;

-- A tenant's first name in a locale changes how all of its lists sort.
create function shelfgate.note_locales() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if not exists (
    select from jsonb_object_keys(new.names) tag
    where not exists (select from shelfgate.locales l where l.tenant_id = new.tenant_id and l.locale = tag)
  ) then
    return null;
  end if;
  insert into shelfgate.locales select new.tenant_id, tag from jsonb_object_keys(new.names) tag order by tag
  on conflict do nothing;
  insert into shelfgate.changes (tenant_id) values (new.tenant_id);
  return null;
end $$;
create trigger note_locales after insert or update of tenant_id, names on shelfgate.products
  for each row when (new.names <> '{}') execute function shelfgate.note_locales();
alter table shelfgate.products enable always trigger note_locales;

revoke all on function shelfgate.log_source_0(), shelfgate.note_locales() from public;
