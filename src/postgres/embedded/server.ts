import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { PGlite } from '@electric-sql/pglite';
import { buildNameIndexes } from '../catalog/name-order.ts';
import { type CommandClient, withCommandClient } from '../command-client.ts';
import type { Target } from '../connections.ts';
import { migrate } from '../migrate.ts';
import { SharedSession } from './session.ts';

const upkeepIntervalMs = 300_000;

export interface EmbeddedServerOptions {
  /** The caller must hold this directory's lock: PGlite takes none. */
  readonly directory: string;
  readonly socketPath: string;
  readonly target: Target;
  /** Fills a new database. */
  readonly seed: (client: CommandClient) => Promise<void>;
}

/** Opens or creates the database, migrates it and serves it on a Unix socket. Returns how to stop it. */
export async function startEmbeddedServer(options: EmbeddedServerOptions): Promise<() => Promise<void>> {
  const { directory, socketPath, target, seed } = options;
  const data = join(directory, 'postgres');

  // Nobody is let in while the marker exists, so a database found beside it holds nothing of anyone's.
  const marker = join(directory, 'unfinished');
  const isNew = existsSync(marker) || !existsSync(data);
  if (isNew) {
    await writeFile(marker, '');
    await rm(data, { recursive: true, force: true });
  }

  const session = new SharedSession(await PGlite.create(data));
  const sockets = new Set<Socket>();
  const server = createServer(async (socket) => {
    sockets.add(socket);
    await session.serve(socket);
    sockets.delete(socket);
  });
  await once(server.listen(socketPath), 'listening');

  await withCommandClient(target, async (client) => {
    await migrate(client);
    if (isNew) await seed(client);
    await buildNameIndexes(client);
    if (isNew) await client.query('analyze');
  });
  await rm(marker, { force: true });

  // PGlite runs neither autovacuum nor a checkpointer, so tables and the write-ahead log would only grow.
  const upkeep = setInterval(() => {
    withCommandClient(target, async (client) => {
      await client.query('vacuum (analyze)');
      await client.query('checkpoint');
    }).catch(() => {
      // The next round tries again, and a broken database shows in its users' own errors.
    });
  }, upkeepIntervalMs);

  return async () => {
    clearInterval(upkeep);
    server.close();
    for (const socket of sockets) socket.destroy();
    await session.close();
  };
}
