-- What products, variants and their prices owe each other, whoever writes them. Like foreign keys, these triggers
-- do not fire on a logical subscriber, which is sent their results. Unlike them, they work by the statement.

-- The rules span rows that have no unique index in common. So whoever changes what a key stands for first writes
-- its row here: two such transactions then take turns, or above READ COMMITTED one fails to serialize. A row means
-- nothing once its transaction has ended, and is pruned.
create unlogged table shelfgate.key_claims (
  tenant_id text collate "C" not null,
  key text collate "C" not null,
  claimed_at timestamptz not null default now(),
  -- Set to have the key looked at again at commit.
  is_in_doubt boolean,
  primary key (tenant_id, key)
);

create function shelfgate.claim_keys(tenant text, keys text[]) returns void language plpgsql as $$
begin
  insert into shelfgate.key_claims as claim (tenant_id, key)
  select distinct tenant, unnest(keys) collate "C" order by 2
  on conflict (tenant_id, key) do update set claimed_at = now() where claim.claimed_at <> now();
end $$;

-- Each of the keys that breaks a rule, with a message for format(). The tenant is kept from the planner, which would
-- probe by any index for one that its statistics lack.
create function shelfgate.key_faults(tenant text, keys text[]) returns table (key text, fault text)
language sql stable as $$
  select * from (
    select given, case
      when not exists (select from shelfgate.variants where tenant_id = (select tenant) and product_key = given offset 0) then case
        when exists (select from shelfgate.variants where tenant_id = (select tenant) and key = given offset 0)
          and exists (select from shelfgate.products where tenant_id = (select tenant) and key = given offset 0)
        then 'The key %L is that of a variant and of a product without variants.' end
      else case (select num_nonnulls(price_minor, compare_at_minor, in_stock) = 0
          from shelfgate.products where tenant_id = (select tenant) and key = given)
        when true then null
        when false then 'The product %L has variants, and so no price_minor, compare_at_minor or in_stock of its own.'
        else 'A variant names the product %L, which does not exist.' end
      end as fault
    from unnest(keys) given offset 0
  ) judged where fault is not null
$$;

-- A rule may be broken between two statements, as between a product's insert and that of its variants.
create function shelfgate.guard_keys(tenant text, keys text[]) returns void language plpgsql as $$
begin
  perform shelfgate.claim_keys(tenant, keys);
  update shelfgate.key_claims set is_in_doubt = true
  where tenant_id = tenant and key = any (array(select f.key from shelfgate.key_faults(tenant, keys) f));
end $$;

create function shelfgate.refuse_faulty_key() returns trigger language plpgsql as $$
declare
  fault text := (select f.fault from shelfgate.key_faults(new.tenant_id, array[new.key]) f);
begin
  if fault is not null then
    raise check_violation using message = format(fault, new.key), detail = format('The tenant is %L.', new.tenant_id);
  end if;
  return null;
end $$;
create constraint trigger key_rules after update of is_in_doubt on shelfgate.key_claims initially deferred
  for each row execute function shelfgate.refuse_faulty_key();

-- One row if the product has that variant, and else none.
create function shelfgate.variant_of(tenant text, product text, variant text) returns setof boolean
language sql stable as $$
  select true where case
    when exists (select from shelfgate.variants where tenant_id = (select tenant) and key = variant and product_key = product offset 0)
    then true
    else product = variant and exists (select from shelfgate.products where tenant_id = (select tenant) and key = product offset 0)
      and not exists (select from shelfgate.variants where tenant_id = (select tenant) and product_key = product offset 0) end
$$;

create function shelfgate.drop_stray_prices(tenant text, products text[]) returns void language plpgsql as $$
begin
  delete from shelfgate.list_prices p where tenant_id = tenant and product_key = any (products)
    and not exists (select from shelfgate.variant_of(tenant, p.product_key, p.variant_key) offset 0);
  delete from shelfgate.sale_prices p where tenant_id = tenant and product_key = any (products)
    and not exists (select from shelfgate.variant_of(tenant, p.product_key, p.variant_key) offset 0);
end $$;

-- After an insert or a delete. Many rows get new plans: those kept may be from when the tables were empty.
create function shelfgate.follow_products() returns trigger language plpgsql as $$
declare
  tenant text;
  keys text[];
begin
  if exists (select from changed offset 25) then set local plan_cache_mode = force_custom_plan; end if;
  for tenant, keys in select tenant_id, array_agg(key) from changed group by 1 order by 1 loop
    if tg_op = 'INSERT' then
      perform shelfgate.guard_keys(tenant, keys);
    else
      perform shelfgate.claim_keys(tenant, keys);
      delete from shelfgate.variants where tenant_id = tenant and product_key = any (keys);
      perform shelfgate.drop_stray_prices(tenant, keys);
    end if;
  end loop;
  return null;
end $$;

create function shelfgate.follow_variants() returns trigger language plpgsql as $$
declare
  tenant text;
  products text[];
  keys text[];
begin
  if exists (select from changed offset 25) then set local plan_cache_mode = force_custom_plan; end if;
  for tenant, products, keys in
    select tenant_id, array_agg(distinct product_key), array_agg(key) filter (where tg_op = 'INSERT')
    from changed group by 1 order by 1
  loop
    perform shelfgate.guard_keys(tenant, products || keys);
    perform shelfgate.drop_stray_prices(tenant, products);
  end loop;
  return null;
end $$;

create function shelfgate.follow_truncation() returns trigger language plpgsql as $$
begin
  if tg_table_name = 'products' then
    delete from shelfgate.list_prices;
    delete from shelfgate.sale_prices;
    delete from shelfgate.variants;
  else
    delete from shelfgate.list_prices where variant_key <> product_key;
    delete from shelfgate.sale_prices where variant_key <> product_key;
  end if;
  return null;
end $$;

-- Each of the two is [tenant, product, variant]. Lists and sales are a tenant's own, so no price leaves it.
create function shelfgate.move_prices(was text[], becomes text[]) returns void language plpgsql as $$
begin
  delete from shelfgate.list_prices where (tenant_id, product_key, variant_key) = (becomes[1], becomes[2], becomes[3]);
  delete from shelfgate.sale_prices where (tenant_id, product_key, variant_key) = (becomes[1], becomes[2], becomes[3]);
  if was[1] = becomes[1] then
    update shelfgate.list_prices set product_key = becomes[2], variant_key = becomes[3]
    where (tenant_id, product_key, variant_key) = (was[1], was[2], was[3]);
    update shelfgate.sale_prices set product_key = becomes[2], variant_key = becomes[3]
    where (tenant_id, product_key, variant_key) = (was[1], was[2], was[3]);
  else
    delete from shelfgate.list_prices where (tenant_id, product_key, variant_key) = (was[1], was[2], was[3]);
    delete from shelfgate.sale_prices where (tenant_id, product_key, variant_key) = (was[1], was[2], was[3]);
  end if;
end $$;

create function shelfgate.follow_product_key() returns trigger language plpgsql as $$
begin
  perform shelfgate.claim_keys(old.tenant_id, array[old.key]), shelfgate.claim_keys(new.tenant_id, array[new.key]);
  update shelfgate.variants set tenant_id = new.tenant_id, product_key = new.key
  where tenant_id = old.tenant_id and product_key = old.key;
  if exists (select from shelfgate.variant_of(new.tenant_id, new.key, new.key)) and not found then
    perform shelfgate.move_prices(array[old.tenant_id, old.key, old.key], array[new.tenant_id, new.key, new.key]);
  end if;
  perform shelfgate.guard_keys(new.tenant_id, array[new.key]);
  return null;
end $$;

create function shelfgate.follow_variant_key() returns trigger language plpgsql as $$
begin
  perform shelfgate.guard_keys(old.tenant_id, array[old.product_key]),
    shelfgate.guard_keys(new.tenant_id, array[new.product_key, new.key]);
  perform shelfgate.move_prices(
    array[old.tenant_id, old.product_key, old.key], array[new.tenant_id, new.product_key, new.key]);
  -- Only the product's own prices go: those of other variants may be yet to follow them.
  if not exists (select from shelfgate.variant_of(new.tenant_id, new.product_key, new.product_key)) then
    delete from shelfgate.list_prices where (tenant_id, product_key, variant_key) = (new.tenant_id, new.product_key, new.product_key);
    delete from shelfgate.sale_prices where (tenant_id, product_key, variant_key) = (new.tenant_id, new.product_key, new.product_key);
  end if;
  return null;
end $$;

create function shelfgate.guard_own_price() returns trigger language plpgsql as $$
begin
  perform shelfgate.guard_keys(new.tenant_id, array[new.key]);
  return null;
end $$;

create function shelfgate.require_variants(tenant text, products text[], variants text[]) returns void
language plpgsql as $$
declare
  stray record;
begin
  perform shelfgate.claim_keys(tenant, products);
  select * into stray from unnest(products, variants) p (product, variant)
  where not exists (select from shelfgate.variant_of(tenant, product, variant) offset 0) limit 1;
  if found then
    raise foreign_key_violation using detail = format('The tenant is %L.', tenant),
      message = format('There is no product %L with the variant %L.', stray.product, stray.variant),
      hint = 'Only a product without variants has its own key as variant_key.';
  end if;
end $$;

create function shelfgate.guard_prices() returns trigger language plpgsql as $$
begin
  if tg_level = 'ROW' then
    perform shelfgate.require_variants(new.tenant_id, array[new.product_key], array[new.variant_key]);
  else
    if exists (select from changed offset 25) then set local plan_cache_mode = force_custom_plan; end if;
    perform shelfgate.require_variants(tenant_id, array_agg(product_key), array_agg(variant_key))
    from changed group by tenant_id order by tenant_id;
  end if;
  return null;
end $$;

create trigger follow_key after update of tenant_id, key on shelfgate.products for each row
  when ((old.tenant_id, old.key) <> (new.tenant_id, new.key)) execute function shelfgate.follow_product_key();
create trigger follow_key after update of tenant_id, key, product_key on shelfgate.variants for each row
  when ((old.tenant_id, old.key, old.product_key) <> (new.tenant_id, new.key, new.product_key))
  execute function shelfgate.follow_variant_key();
-- A product that already has a price or stock has no variants, so the commonest write needs no look.
create trigger guard_own_price after update of price_minor, compare_at_minor, in_stock on shelfgate.products for each row
  when (num_nonnulls(old.price_minor, old.compare_at_minor, old.in_stock) = 0
    and num_nonnulls(new.price_minor, new.compare_at_minor, new.in_stock) > 0)
  execute function shelfgate.guard_own_price();

do $$
declare
  name text;
begin
  foreach name in array '{products,variants}'::text[] loop
    execute format('create trigger follow_insert after insert on shelfgate.%1$s referencing new table as changed
        execute function shelfgate.follow_%1$s();
      create trigger follow_delete after delete on shelfgate.%1$s referencing old table as changed
        execute function shelfgate.follow_%1$s();
      create trigger follow_truncate after truncate on shelfgate.%1$s execute function shelfgate.follow_truncation()', name);
  end loop;
  foreach name in array '{list_prices,sale_prices}'::text[] loop
    execute format('create trigger guard_insert after insert on shelfgate.%1$s referencing new table as changed
        execute function shelfgate.guard_prices();
      create trigger guard_key after update of tenant_id, product_key, variant_key on shelfgate.%1$s for each row
        when ((old.tenant_id, old.product_key, old.variant_key) <> (new.tenant_id, new.product_key, new.variant_key))
        execute function shelfgate.guard_prices()', name);
  end loop;
  -- A writer needs no right on the other tables.
  foreach name in array array['refuse_faulty_key', 'follow_products', 'follow_variants', 'follow_truncation',
    'follow_product_key', 'follow_variant_key', 'guard_own_price', 'guard_prices']
  loop
    execute format('alter function shelfgate.%1$s() security definer set search_path = pg_catalog, pg_temp set jit = off
        set enable_seqscan = off set plan_cache_mode = force_generic_plan;
      revoke all on function shelfgate.%1$s() from public', name);
  end loop;
end $$;
