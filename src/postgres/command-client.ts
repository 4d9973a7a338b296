import pg from 'pg';
import type { Target } from './connections.ts';

/** A connection for a command that may run long. Unlike the gateway's, it has no deadline once open. */
export type CommandClient = pg.Client;

async function connect(target: Target): Promise<CommandClient> {
  const client = new pg.Client({
    connectionString: target.url,
    fallback_application_name: 'shelfgate',
    connectionTimeoutMillis: target.embedded ? 0 : 10_000,
  });
  // A connection's error also fails the query that uses it, which is where it is handled.
  client.on('error', () => {});
  await client.connect();
  return client;
}

export async function withCommandClient<Result>(
  target: Target,
  work: (client: CommandClient) => Promise<Result>,
): Promise<Result> {
  const client = await connect(target).catch((error: NodeJS.ErrnoException) => {
    throw new Error(`Cannot connect to Postgres: ${error.message || error.code}.`, { cause: error });
  });
  try {
    return await work(client);
  } finally {
    await client.end();
  }
}

export async function inTransaction<Result>(
  client: CommandClient,
  work: () => Promise<Result>,
): Promise<Result> {
  await client.query('begin isolation level read committed');
  try {
    const result = await work();
    await client.query('commit');
    return result;
  } catch (error) {
    // If the rollback fails the connection is gone, and the first error says why.
    await client.query('rollback').catch(() => {});
    throw error;
  }
}

/** Waits out one lease after a commit, so that every instance serves it by the time a command reports it. */
export async function awaitVisibility(client: CommandClient): Promise<void> {
  const { rows } = await client.query<{ lease_ms: number }>('select lease_ms from shelfgate.log_state');
  await new Promise((resolve) => setTimeout(resolve, (rows[0]?.lease_ms ?? 0) + 2));
}
