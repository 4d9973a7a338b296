import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from './client.ts';
import type { Query, Target } from './connections.ts';
import { Dialer, planTls } from './tls.ts';

/** A connection for a command that may run long. Unlike the gateway's, it has no deadline once open. */
export type CommandClient = Client;

async function connect(target: Target): Promise<CommandClient> {
  const tls = planTls(target.url);
  const { connectionString } = tls;
  return new Dialer(tls).dial(async (ssl) => {
    const client = new Client({
      connectionString,
      ssl,
      connectionTimeoutMillis: target.embedded ? 0 : 10_000,
    });
    await client.connect().catch((error: unknown) => {
      client.connection.stream.destroy();
      throw error;
    });
    return client;
  });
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

/** For running the gateway's own statements in a command. */
export function queryOn(client: CommandClient): Query {
  return async ({ text, values }) => (await client.query(text, values)).rows;
}

/** A `statement_timeout` on the role is meant for requests, so it does not apply. */
export async function inTransaction<Result>(
  client: CommandClient,
  work: () => Promise<Result>,
): Promise<Result> {
  await client.query('begin isolation level read committed; set local statement_timeout = 0');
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

/**
 * Runs a long statement that cannot be part of a transaction. A pooler keeps a session with one client until
 * it has answered all that the client has sent, so the setting reaches this statement and no other's.
 */
export async function runUntimed(client: CommandClient, statement: string): Promise<void> {
  await client.together(['set statement_timeout = 0', statement, 'reset statement_timeout']);
}

/** Never less than `ms`, though a timer can fire early. */
export async function awaitMs(ms: number): Promise<void> {
  const end = performance.now() + ms;
  while (performance.now() <= end) await sleep(Math.ceil(end - performance.now()) + 1);
}

/** Waits out one lease after a commit, so that every instance serves it by the time a command reports it. */
export async function awaitVisibility(client: CommandClient): Promise<void> {
  const { rows } = await client.query<{ wait_ms: number }>('select wait_ms from shelfgate.log_state');
  await awaitMs(rows[0]?.wait_ms ?? 0);
}
