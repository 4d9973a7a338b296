import type { Mapping } from '../catalog/mapping.ts';
import { type CommandClient, inTransaction } from '../command-client.ts';
import { longestLockWaitMs, sqlState } from '../connections.ts';
import { lockGently } from '../watch/locks.ts';
import { dropTriggersSql } from '../watch/triggers.ts';
import { refusal } from './table.ts';

/** A row of `shelfgate.sources` that `attach` made. */
export interface Attachment {
  readonly id: number;
  readonly mapping: Mapping;
  /** The products' table when it was attached, qualified and quoted. */
  readonly table: string;
  readonly tenants: readonly string[];
  /** False once the table under its name has lost its triggers, or is another table. */
  readonly isWatched: boolean;
  /** Whether its triggers are on the table that was asked about, whatever that is called now. */
  readonly isOnTable: boolean;
}

export async function listAttachments(client: CommandClient, tableOid: number | null): Promise<Attachment[]> {
  const { rows } = await client.query<Attachment>(
    `select s.id, s.mapping, s.relation as "table", shelfgate.table_state(s.id, '') not like '!%' as "isWatched",
      array(select id from shelfgate.tenants where source_id = s.id order by id) as tenants,
      exists (select from pg_catalog.pg_trigger
        where tgfoid = to_regproc('shelfgate.log_source_' || s.id) and tgrelid = $1 and tgparentid = 0) as "isOnTable"
    from shelfgate.sources s where s.mapping is not null order by s.id`,
    [tableOid],
  );
  return rows;
}

/** For an attachment that no tenant is served from any more. */
export function removalSql({ id }: Attachment): string[] {
  return [dropTriggersSql(id), `delete from shelfgate.sources where id = ${id};`];
}

export interface Execution {
  /** Without it, nothing changes. */
  readonly apply: boolean;
  /** A lock that is waited for also holds up everyone who comes after, so the wait is short. */
  readonly lockTimeoutMs: number;
}

/** `locks` is the statement, if any, that takes all that `sql` needs of the shop's tables. */
interface Script {
  readonly locks: string;
  readonly sql: string;
}

const isLockRefused = (error: unknown) => ['55P03', '40P01'].includes(sqlState(error) ?? '');

/**
 * Makes a plan and runs its SQL in one transaction, one such command at a time. The plan lets go of what it has
 * read before the SQL asks for more, and neither waits long with a lock in hand, so that a transaction of the
 * shop's is never the one that a deadlock ends.
 */
export function carryOut<Plan extends Script>(
  client: CommandClient,
  { apply, lockTimeoutMs }: Execution,
  makePlan: () => Promise<Plan>,
): Promise<Plan> {
  const timedOut = () =>
    refusal(
      `Another transaction held a lock on a table for over ${lockTimeoutMs} ms, and nothing was changed. Try again, or raise --lock-timeout.`,
    );
  const planGently = async (): Promise<Plan> => {
    for (const deadline = performance.now() + lockTimeoutMs; ; ) {
      try {
        return await makePlan();
      } catch (error) {
        if (!isLockRefused(error) || performance.now() > deadline) throw error;
      } finally {
        await client.query('rollback to savepoint planning');
      }
    }
  };
  return inTransaction(client, async () => {
    await client.query("select pg_advisory_xact_lock(hashtext('shelfgate.attachments'))");
    await client.query(`set local lock_timeout = ${Math.min(lockTimeoutMs, longestLockWaitMs)};
      set local standard_conforming_strings = on; set local jit = off; savepoint planning`);
    const plan = await planGently();
    const timeout = `set local lock_timeout = ${lockTimeoutMs};`;
    if (apply) {
      if (!(await lockGently(client, plan.locks, lockTimeoutMs))) throw timedOut();
      await client.query(`${timeout}\n${plan.sql}`);
    }
    return { ...plan, sql: ['begin;', timeout, plan.locks, plan.sql, 'commit;'].filter(Boolean).join('\n') };
  }).catch((error: unknown) => {
    throw isLockRefused(error) ? timedOut() : error;
  });
}
