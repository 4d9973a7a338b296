import { hash } from 'node:crypto';
import { fstatSync, lstatSync, mkdirSync } from 'node:fs';
import type { Target } from '../connections.ts';

export interface EmbeddedAddress {
  readonly socketDirectory: string;
  readonly postgresSocket: string;
  /** The database stays open for as long as anyone is connected to this one. */
  readonly holdSocket: string;
  readonly target: Target;
}

/**
 * Where the process that holds the given lock file listens. A socket's path may have only about 100 bytes
 * and not every file system can hold one, so sockets go in /tmp, whatever TMPDIR or the working directory is.
 */
export function embeddedAddress(lockFile: number): EmbeddedAddress {
  const { dev, ino } = fstatSync(lockFile, { bigint: true });
  const socketDirectory = `/tmp/shelfgate-${hash('sha256', `${process.getuid?.()} ${dev} ${ino}`).slice(0, 16)}`;
  return {
    socketDirectory,
    postgresSocket: `${socketDirectory}/.s.PGSQL.5432`,
    holdSocket: `${socketDirectory}/hold`,
    target: {
      url: `postgres://postgres@${encodeURIComponent(socketDirectory)}:5432/postgres?sslmode=disable`,
      embedded: true,
    },
  };
}

/** The sockets ask for no password: their directory's permissions are all that guards them. */
export function ensurePrivateDirectory(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  const stats = lstatSync(path);
  if (!stats.isDirectory() || stats.uid !== process.getuid?.() || stats.mode & 0o077) {
    throw new Error(`${path} must be a directory that only this user can open: remove it.`);
  }
}
