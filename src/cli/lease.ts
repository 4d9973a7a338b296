import type { Command } from 'commander';
import { withDatabase } from './database.ts';

async function lease(ms: string | undefined): Promise<void> {
  const { changeLease, readLease } = await import('../postgres/lease.ts');
  await withDatabase(async (client) => {
    if (ms !== undefined) await changeLease(client, /^\d+$/.test(ms) ? Number(ms) : Number.NaN);
    const { leaseMs, waitMs } = await readLease(client);
    console.log(`The lease is ${leaseMs} ms.`);
    if (waitMs > leaseMs) {
      console.error(
        `Writes wait ${waitMs} ms, as a change is unfinished. If none is running, set the lease again.`,
      );
    }
  });
}

export function addLeaseCommand(program: Command): void {
  program
    .command('lease')
    .description('show how long a poll proves freshness, or change that while instances run')
    .argument('[ms]', 'from 5 to 5000; every mutation takes at least this long')
    .action(lease);
}
