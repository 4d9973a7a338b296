import { Refusal } from '../domain/errors.ts';
import { type LeaseTerms, leaseRange } from '../domain/lease.ts';
import { awaitMs, type CommandClient } from './command-client.ts';
import { onlyRow } from './statement.ts';

export async function readLease(client: CommandClient): Promise<LeaseTerms> {
  const { rows } = await client.query<{ terms: LeaseTerms }>('select shelfgate.lease_terms() as terms');
  return onlyRow(rows).terms;
}

/**
 * First readers get the shorter of the two leases and writers the longer, which is safe beside any instance
 * that still goes by the old one, and safe to stop at. Once every poll from before that has run out, both get the
 * new one. An instance that was idle meanwhile must poll before it reads or acknowledges anything.
 */
export async function changeLease(client: CommandClient, ms: number): Promise<void> {
  const { min, max } = leaseRange;
  if (!Number.isInteger(ms) || ms < min || ms > max) {
    throw new Refusal(
      'BAD_USER_INPUT',
      `The lease must be a whole number of milliseconds from ${min} to ${max}.`,
    );
  }
  const begun = await client.query<{ change: string; oldWaitMs: number }>(
    `update shelfgate.log_state s
    set lease_ms = least(s.lease_ms, $1), wait_ms = greatest(s.wait_ms, $1), lease_change = gen_random_uuid()
    from (select wait_ms from shelfgate.log_state for update) earlier
    returning s.lease_change as change, earlier.wait_ms as "oldWaitMs"`,
    [ms],
  );
  const { change, oldWaitMs } = onlyRow(begun.rows);
  await awaitMs(oldWaitMs);
  const finished = await client.query(
    'update shelfgate.log_state set lease_ms = $1, wait_ms = $1, lease_change = null where lease_change = $2',
    [ms, change],
  );
  if (finished.rowCount === 0)
    throw new Error('Another command changed the lease meanwhile, and its value stands.');
}
