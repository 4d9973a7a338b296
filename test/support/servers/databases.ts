import { randomBytes } from 'node:crypto';
import { withCommandClient } from '../../../src/postgres/command-client.ts';
import { migrate } from '../../../src/postgres/migrate.ts';
import { sqlOn, startPostgres } from './postgres.ts';

const template = 'migrated';

function urlOf(serverUrl: string, database: string) {
  return new URL(database, serverUrl).href;
}

/** Starts the server that `createDatabase` uses, in this process and in those that it starts afterwards. */
export async function startSharedPostgres() {
  const server = await startPostgres();
  await server.sql(`create database ${template}`);
  await withCommandClient({ url: urlOf(server.url, template), embedded: false }, migrate);
  process.env.SHELFGATE_TEST_POSTGRES = server.url;
  return server;
}

/** A new database on the test run's shared server. */
export async function createDatabase({ migrated = true } = {}) {
  const serverUrl = process.env.SHELFGATE_TEST_POSTGRES;
  if (!serverUrl) throw new Error('There is no shared Postgres: outside Vitest, use startPostgres.');
  const name = `test_${randomBytes(6).toString('hex')}`;
  const onServer = sqlOn(serverUrl);
  await onServer(`create database ${name} template ${migrated ? template : 'template0'}`);
  const url = urlOf(serverUrl, name);
  const sql = sqlOn(url);
  return { name, url, sql, drop: () => onServer(`drop database if exists ${name} with (force)`) };
}
