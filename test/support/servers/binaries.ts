import { existsSync, globSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';

const searchPath = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin'];

function find(name: string, folders = searchPath) {
  return folders.map((folder) => join(folder, name)).find(existsSync);
}

// Debian keeps the server's programs off the PATH.
const debianFolders = globSync('/usr/lib/postgresql/*/bin').sort((a, b) =>
  b.localeCompare(a, 'en', { numeric: true }),
);
const initdb = find('initdb', [...searchPath, ...debianFolders]);

export const redisServerPath = find('redis-server');
export const pgBouncerPath = find('pgbouncer');
export const chromiumPath = find('chromium');
export const firefoxPath = find('firefox-esr') ?? find('firefox');

/** Tests that need Postgres, Redis or PgBouncer are skipped without all three. */
export const hasServers = Boolean(initdb && redisServerPath && pgBouncerPath);

/** The Debian packages that would supply the programs that were not found. */
export const missingPackages = Object.entries({
  postgresql: initdb,
  'redis-server': redisServerPath,
  pgbouncer: pgBouncerPath,
  chromium: chromiumPath,
}).flatMap(([name, path]) => (path ? [] : [name]));

export function postgresBin(name: string) {
  if (!initdb) throw new Error('Postgres is not installed.');
  return join(dirname(realpathSync(initdb)), name);
}
