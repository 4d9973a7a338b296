-- What serving someone else's table needs.

-- Such a tenant goes when its table is detached.
alter table shelfgate.tenants add column made_by_attach boolean not null default false;

-- A number as an exact decimal. A float goes through its shortest text, because a cast to numeric drops
-- digits. Postgres picks the overload, so a column whose type changes is still read exactly.
create function shelfgate.exact(amount real) returns numeric
language sql immutable parallel safe set extra_float_digits = 1 return amount::text::numeric;
create function shelfgate.exact(amount double precision) returns numeric
language sql immutable parallel safe set extra_float_digits = 1 return amount::text::numeric;
create function shelfgate.exact(amount numeric) returns numeric language sql immutable parallel safe return amount;
create function shelfgate.exact(amount bigint) returns numeric language sql immutable parallel safe return amount;
create function shelfgate.exact(amount integer) returns numeric language sql immutable parallel safe return amount;
create function shelfgate.exact(amount smallint) returns numeric language sql immutable parallel safe return amount;

-- `amount * factor` if that is a price in minor units, and otherwise null: it never rounds or fails.
create function shelfgate.whole_price(amount numeric, factor numeric) returns bigint
language sql immutable parallel safe return case
  when amount not between 0 and 9223372036854775807 then null
  when amount * factor <= 9223372036854775807 and amount * factor = trunc(amount * factor)
    then (amount * factor)::bigint
end;

-- Whether the column, with the type that it has now, would store the amount unchanged.
create function shelfgate.column_holds(relation regclass, column_name name, amount numeric) returns boolean
language plpgsql as $$
declare
  stored numeric;
begin
  execute format('select shelfgate.exact($1::%s)', (
    select format_type(atttypid, atttypmod) from pg_catalog.pg_attribute
    where attrelid = relation and attname = column_name)) into stored using amount;
  return stored = amount;
exception when data_exception or check_violation then
  return false;
end $$;
