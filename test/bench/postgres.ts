import { execFileSync } from 'node:child_process';
import { chownSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Daemon, unprivilegedUser } from '../support/servers/daemon.ts';
import { sqlOn } from '../support/servers/postgres.ts';
import { freePort, postgresBin } from '../support/servers.ts';

const settings = [
  '--listen_addresses=127.0.0.1',
  '--unix_socket_directories=',
  '--shared_preload_libraries=pg_stat_statements',
  '--max_connections=300',
  '--shared_buffers=1GB',
  '--maintenance_work_mem=256MB',
  '--max_wal_size=8GB',
  '--fsync=off',
];

/** Postgres on files that outlive it, so that a loaded catalog serves many runs. */
export async function openPostgres(folder: string, { niceness = 0 } = {}) {
  const user = unprivilegedUser();
  const daemon = new Daemon({ user, killSignal: 'SIGQUIT' });
  const data = join(folder, 'postgres');
  if (!existsSync(join(data, 'PG_VERSION'))) {
    mkdirSync(data, { recursive: true });
    if (user.uid) chownSync(data, user.uid, user.gid);
    const options = ['-D', data, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--no-locale', '-N'];
    execFileSync(postgresBin('initdb'), options, { ...user, cwd: daemon.folder });
  }
  const port = await freePort();
  const urlOf = (database: string) => `postgres://postgres@127.0.0.1:${port}/${database}`;
  const sql = sqlOn(urlOf('postgres'));
  await daemon.start(
    'nice',
    [`-n${niceness}`, postgresBin('postgres'), '-D', data, `--port=${port}`, ...settings],
    () => sql('create extension if not exists pg_stat_statements'),
  );

  return {
    urlOf,
    sql,
    /** Replaces the database `name` with a copy of `template`, and gives its URL. */
    async copy(template: string, name: string) {
      await sql(`drop database if exists ${name} with (force)`);
      await sql(`create database ${name} template ${template} strategy file_copy`);
      return urlOf(name);
    },
    /** Statements run so far by everything but this count. */
    async statements() {
      const [{ calls }] = await sql(`select coalesce(sum(calls), 0) as calls
        from pg_stat_statements(false) join pg_database d on d.oid = dbid where datname <> 'postgres'`);
      return Number(calls);
    },
    async stop() {
      const copies = await sql("select datname from pg_database where datname like 'copy%'");
      for (const { datname } of copies) await sql(`drop database ${datname} with (force)`);
      await daemon.kill('SIGINT');
      await daemon.stop();
    },
  };
}
