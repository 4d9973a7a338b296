import type { CommandClient } from '../command-client.ts';
import { readLease } from '../lease.ts';
import { onlyRow } from '../statement.ts';

export interface ServerFacts {
  readonly version: string;
  readonly isStandby: boolean;
  readonly isReadOnly: boolean;
  /** Those that are not reserved for superusers. */
  readonly maxConnections: number;
}

export async function serverFacts(client: CommandClient): Promise<ServerFacts> {
  const { rows } = await client.query<ServerFacts>(`select
    split_part(current_setting('server_version'), ' ', 1) as version, pg_is_in_recovery() as "isStandby",
    current_setting('transaction_read_only')::boolean as "isReadOnly",
    current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
      as "maxConnections"`);
  return onlyRow(rows);
}

/** The first few on a connection also pay for planning. */
const polls = 8;

/** Times the poll that an instance sends when it is up to date, and gives the best time. */
export async function timePoll(client: CommandClient): Promise<{ pollMs: number; leaseMs: number }> {
  let pollMs = Infinity;
  let last = { version: '' };
  for (let poll = 0; poll < polls; poll++) {
    const sentAt = performance.now();
    const { rows } = await client.query<{ poll: typeof last }>(
      "select shelfgate.poll_changes(pg_snapshot_xmax(pg_current_snapshot()), '{}', $1) as poll",
      [last.version],
    );
    pollMs = Math.min(pollMs, performance.now() - sentAt);
    last = onlyRow(rows).poll;
  }
  return { pollMs, leaseMs: (await readLease(client)).leaseMs };
}
