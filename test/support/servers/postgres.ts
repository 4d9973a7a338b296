import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import pg from 'pg';
import { postgresBin } from './binaries.ts';
import { Daemon, unprivilegedUser } from './daemon.ts';
import { freePort } from './ports.ts';

/** One session, for transactions. `sql` gives the rows of the last statement in its text. */
export async function connect(url: string) {
  const client = new pg.Client(url);
  // A connection's error also fails the query that uses it.
  client.on('error', () => {});
  await client.connect();
  return {
    client,
    sql: async (text: string, values?: unknown[]) => [await client.query(text, values)].flat().at(-1).rows,
    end: () => client.end(),
  };
}

/** Each call has a session of its own, so calls run side by side and work across a restart. */
export function sqlOn(url: string) {
  return async (text: string, values?: unknown[]) => {
    const session = await connect(url);
    try {
      return await session.sql(text, values);
    } finally {
      await session.end();
    }
  };
}

const defaults = {
  listen_addresses: '127.0.0.1',
  unix_socket_directories: '',
  shared_preload_libraries: 'pg_stat_statements',
  max_connections: 300,
  // A crash of the server alone loses nothing without it.
  fsync: 'off',
};

/**
 * An empty server, whose superuser `postgres` needs no password. `settings` are those of postgresql.conf,
 * and `prepare` may change its data folder before it starts.
 */
export async function startPostgres({ settings = {}, prepare = (_data: string) => {} } = {}) {
  const user = unprivilegedUser();
  const daemon = new Daemon({ user, killSignal: 'SIGQUIT' });
  const data = join(daemon.folder, 'data');
  await promisify(execFile)(
    postgresBin('initdb'),
    ['-D', data, '--username=postgres', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'],
    { ...user, cwd: daemon.folder },
  );
  prepare(data);
  const port = await freePort();
  const url = `postgres://postgres@127.0.0.1:${port}/postgres`;
  const sql = sqlOn(url);
  const options = Object.entries({ ...defaults, ...settings, port }).map(([name, to]) => `--${name}=${to}`);
  const start = () => daemon.start(postgresBin('postgres'), ['-D', data, ...options], () => sql('select'));
  await start();
  return {
    url,
    port,
    sql,
    get pid() {
      return daemon.pid;
    },
    log: () => daemon.log(),
    /** Ends the server with no checkpoint, so that `restart` has to recover from the write-ahead log. */
    crash: () => daemon.kill(),
    /** Shuts down cleanly, if it is running, and starts again on the same port and data. */
    async restart() {
      await daemon.kill('SIGINT');
      await start();
    },
    stop: () => daemon.stop(),
  };
}
