-- Tokens that are refused although their signature is good.

create table shelfgate.revoked_tokens (
  -- The hash of the token's claims, which its signature covers and no respelling can change.
  identity text primary key,
  expires_at timestamptz not null
);

-- A token that was issued for this id before this time, or does not say when, is for a tenant that is gone.
create table shelfgate.removed_tenants (
  id text primary key,
  removed_at timestamptz not null
);

-- Changes with either table, so that a poll reads them only then.
alter table shelfgate.log_state add revocations_version uuid not null default gen_random_uuid();

create function shelfgate.note_revocations() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  update shelfgate.log_state set revocations_version = gen_random_uuid() where singleton;
  return null;
end $$;
revoke all on function shelfgate.note_revocations() from public;
create trigger note before insert or update or delete or truncate on shelfgate.revoked_tokens
  execute function shelfgate.note_revocations();
create trigger note before insert or update or delete or truncate on shelfgate.removed_tenants
  execute function shelfgate.note_revocations();

-- Null while `known_version` is the present one.
create function shelfgate.poll_revocations(known_version uuid) returns json
language plpgsql stable set lock_timeout = 500 as $$
declare
  version uuid := (select revocations_version from shelfgate.log_state);
begin
  if version = known_version then
    return null;
  end if;
  return json_build_object('version', version,
    'tokens', array(select identity from shelfgate.revoked_tokens),
    'tenants', array(select json_build_array(id, extract(epoch from removed_at) * 1000) from shelfgate.removed_tenants));
end $$;
