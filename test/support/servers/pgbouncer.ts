import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pgBouncerPath } from './binaries.ts';
import { Daemon, unprivilegedUser } from './daemon.ts';
import { freePort } from './ports.ts';
import { sqlOn } from './postgres.ts';

/** PgBouncer in transaction mode. It hands out sessions in turn, so a client seldom gets the same one twice. */
export async function startPgBouncer(databaseUrl: string, settings: string[] = []) {
  const daemon = new Daemon({ user: unprivilegedUser() });
  const url = new URL(databaseUrl);
  const port = await freePort();
  const configuration = join(daemon.folder, 'pgbouncer.ini');
  const lines = [
    '[databases]',
    `* = host=${url.hostname} port=${url.port} user=${url.username}`,
    '[pgbouncer]',
    'listen_addr = 127.0.0.1',
    `listen_port = ${port}`,
    'unix_socket_dir =',
    'auth_type = any',
    'pool_mode = transaction',
    'server_round_robin = 1',
    ...settings,
  ];
  writeFileSync(configuration, `${lines.join('\n')}\n`);
  url.port = String(port);
  await daemon.start(pgBouncerPath, [configuration], () => sqlOn(url.href)('select'));
  return { url: url.href, port, stop: () => daemon.stop() };
}
