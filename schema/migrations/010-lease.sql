-- Readers trust a poll for `lease_ms`, and writers wait `wait_ms` before they answer. The two differ only while
-- `shelfgate lease` changes them, and `lease_change` then names the command that is to finish that.
alter table shelfgate.log_state drop constraint log_state_lease_ms_check,
  add wait_ms integer not null default 25,
  add lease_change uuid,
  add constraint change_the_lease_with_the_lease_command check (5 <= lease_ms and lease_ms <= wait_ms and wait_ms <= 5000);

-- Selected beside each poll, and so under its snapshot. Like the poll, it gives up on a lock early.
create function shelfgate.lease_terms() returns json language plpgsql stable set lock_timeout = 500 as $$
begin
  return (select json_build_object('leaseMs', lease_ms, 'waitMs', wait_ms) from shelfgate.log_state);
end $$;
