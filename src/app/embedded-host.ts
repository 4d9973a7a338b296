// The program that holds the embedded database. `holdEmbedded` starts it, with the lock as descriptor 3.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { finished } from 'node:stream';
import { embeddedAddress, ensurePrivateDirectory } from '../postgres/embedded/address.ts';
import { startEmbeddedServer } from '../postgres/embedded/server.ts';
import { seedDemo } from './demo/seed.ts';
import { demoTenant } from './embedded-directory.ts';

const [, , directory = ''] = process.argv;
const { socketDirectory, postgresSocket, holdSocket, target } = embeddedAddress(3);
const removeSockets = () => {
  for (const path of [postgresSocket, holdSocket]) rmSync(path, { force: true });
};

/** Resolves when the last holder has let go. The starter counts as one until it disconnects. */
async function serveHolders(): Promise<void> {
  const deserted = Promise.withResolvers<void>();
  let holders = 1;
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    holders++;
    socket.on('error', () => {}).write('held');
    finished(socket.resume(), { writable: false }, () => {
      leave();
      // The last holder's socket is left for this process's exit to close, which tells it that all is done.
      if (holders > 0) socket.destroy();
    });
  });
  function leave(): void {
    if (--holders > 0) return;
    server.close();
    deserted.resolve();
  }
  await once(server.listen(holdSocket), 'listening');
  if (process.connected) process.once('disconnect', leave).send?.({}, () => {});
  else leave();
  return deserted.promise;
}

process.title = 'shelfgate database';
// A service manager signals every process at once, and the server still needs the database while it drains.
for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => {});

try {
  ensurePrivateDirectory(socketDirectory);
  process.once('exit', () => rmSync(socketDirectory, { recursive: true, force: true }));
  removeSockets();
  const stop = await startEmbeddedServer({
    directory,
    socketPath: postgresSocket,
    target,
    seed: (client) => seedDemo(client, demoTenant),
  });
  await serveHolders();
  await stop();
  process.exit(0);
} catch (error) {
  process.send?.({ failure: (error as Error).message || String(error) }, () => process.exit(1));
}
