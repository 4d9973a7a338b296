import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { tryLock } from 'fs-native-extensions';
import type { Target } from '../connections.ts';
import { type EmbeddedAddress, embeddedAddress, ensurePrivateDirectory } from './address.ts';

export interface DatabaseHold {
  readonly target: Target;
  /** Resolves when the hold has ended. Before `release`, that means the embedded database's process has died. */
  readonly ended: Promise<void>;
  /** For the embedded database's last holder, resolves only when it is closed and its files are at rest. */
  release(): Promise<void>;
}

const patienceMs = 120_000;

/** Undefined if nobody listens yet, or if the host was already closing. */
function tryHold({ holdSocket }: EmbeddedAddress): Promise<Socket | undefined> {
  return new Promise((resolve) => {
    const socket = connect(holdSocket);
    socket.on('error', () => {});
    socket.once('data', () => resolve(socket)).once('close', () => resolve(undefined));
  });
}

/** The host inherits the locked file, so the lock lasts exactly as long as it does, however it ends. */
async function startHost(directory: string, hostProgram: string, lockFile: number, address: EmbeddedAddress) {
  if (!existsSync(join(directory, 'postgres'))) console.error(`Creating the demo database in ${directory}.`);
  // Detached, so that Ctrl-C on this process leaves the database to its other holders.
  const host = spawn(process.execPath, [hostProgram, directory], {
    detached: true,
    stdio: ['ignore', 'ignore', 'ignore', lockFile, 'ipc'],
  });
  try {
    const [report] = await Promise.race([
      once(host, 'message'),
      once(host, 'close').then(([code, signal]) => [
        { failure: `its process ended with ${signal ?? code}.` },
      ]),
    ]);
    if (report.failure) throw new Error(`The database in ${directory} did not open: ${report.failure}`);
    return await tryHold(address);
  } finally {
    if (host.connected) host.disconnect();
    host.unref();
  }
}

async function attemptHold(directory: string, hostProgram: string): Promise<DatabaseHold | undefined> {
  const lockFile = openSync(join(directory, 'database.lock'), 'a', 0o600);
  try {
    const address = embeddedAddress(lockFile);
    const socket = await (tryLock(lockFile)
      ? startHost(directory, hostProgram, lockFile, address)
      : tryHold(address));
    if (!socket) return undefined;
    const ended = new Promise<void>((resolve) => socket.once('close', () => resolve()));
    try {
      ensurePrivateDirectory(address.socketDirectory);
    } catch (error) {
      socket.destroy();
      throw error;
    }
    const release = () => {
      socket.end();
      return ended;
    };
    return { target: address.target, ended, release };
  } finally {
    closeSync(lockFile);
  }
}

/**
 * Keeps the embedded database open. It runs in `hostProgram`, a process that the first holder starts and
 * that ends with the last, so a server and any number of commands can come and go in any order.
 */
export async function holdDirectory(directory: string, hostProgram: string): Promise<DatabaseHold> {
  for (const deadline = performance.now() + patienceMs; performance.now() < deadline; await sleep(50)) {
    const hold = await attemptHold(directory, hostProgram);
    if (hold) return hold;
  }
  throw new Error(`The database in ${directory} is open in a process that this one cannot reach.`);
}
