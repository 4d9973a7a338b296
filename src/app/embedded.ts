import { openSync } from 'node:fs';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { tryLock } from 'fs-native-extensions';
import { type DatabaseHold, holdDirectory } from '../postgres/embedded/hold.ts';
import { embeddedDirectory } from './embedded-directory.ts';

const hostProgram = fileURLToPath(new URL(`embedded-host${extname(import.meta.url)}`, import.meta.url));

/** Opens the demo's database in the working directory, or joins those who have it open. */
export async function holdEmbedded(): Promise<DatabaseHold> {
  if (process.platform === 'win32') {
    throw new Error('The embedded database needs Unix sockets: use WSL, or set DATABASE_URL.');
  }
  return holdDirectory(embeddedDirectory(), hostProgram);
}

/** Makes this process the directory's only server, until it ends. */
export function claimEmbeddedServer(): void {
  const directory = embeddedDirectory();
  if (!tryLock(openSync(join(directory, 'server.lock'), 'a', 0o600))) {
    throw new Error(`Another server is already running on the database in ${directory}.`);
  }
}
