import { once } from 'node:events';
import { createServer } from 'node:net';
import { PGlite } from '@electric-sql/pglite';
import pg from 'pg';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { SharedSession } from '../../src/postgres/embedded/session.ts';
import { temporaryFolders } from '../support/folders.ts';

const newFolder = temporaryFolders();
let host;
let server;
let session;
let reader;

async function open() {
  const client = new pg.Client({ host, port: 5432, user: 'postgres', ssl: false });
  await client.on('error', () => {}).connect();
  onTestFinished(() => void client.connection.stream.destroy());
  return client;
}

const stored = async () => (await reader.query('select n from numbers order by n')).rows.map(({ n }) => n);

/** Runs an insert, and stops short of the Sync that would commit it. */
async function insertHalfway({ connection }, text) {
  connection.removeAllListeners('commandComplete').removeAllListeners('parseComplete');
  connection.parse({ text });
  connection.bind({});
  connection.execute({});
  connection.flush();
  await Promise.race([once(connection, 'commandComplete'), once(connection, 'errorMessage')]);
}

beforeAll(async () => {
  host = newFolder();
  session = new SharedSession(await PGlite.create());
  server = createServer((socket) => session.serve(socket)).listen(`${host}/.s.PGSQL.5432`);
  await once(server, 'listening');
});
beforeEach(async () => {
  reader = await open();
  await reader.query('drop table if exists numbers; create table numbers (n int)');
});
afterAll(async () => {
  server.close();
  await session.close();
});

test.each([
  ['commit', [1, 2]],
  ['rollback', []],
])('a read waits for an open transaction, and sees the outcome of its %s', async (end, expected) => {
  const writer = await open();
  await writer.query('begin; insert into numbers values (1)');
  const read = stored();
  await writer.query('insert into numbers values ($1)', [2]);
  await writer.query(end);
  expect(await read).toEqual(expected);
});

test.each([
  ['in a transaction', (writer) => writer.query('begin; insert into numbers values (1)')],
  [
    'in a failed transaction',
    (writer) => writer.query('begin; insert into numbers values (1 / 0)').catch(() => {}),
  ],
  ['before its Sync', (writer) => insertHalfway(writer, 'insert into numbers values (1)')],
  [
    'after an error and before its Sync',
    async (writer) => {
      await writer.query('begin; insert into numbers values (1)');
      await insertHalfway(writer, 'insert into numbers values (1 / 0)');
    },
  ],
])('a connection that dies %s leaves nothing behind', async (_, begin) => {
  const writer = await open();
  await begin(writer);
  const read = stored();
  writer.connection.stream.destroy();
  expect(await read).toEqual([]);
  await reader.query('insert into numbers values (7)');
  expect(await stored()).toEqual([7]);
});

test('a query that is half sent neither holds others up nor takes their statement', async () => {
  const { connection } = await open();
  connection.removeAllListeners('commandComplete').removeAllListeners('parseComplete');
  connection.parse({ text: 'insert into numbers values ($1)' });
  expect((await reader.query('select $1::int + 1 as n', [1])).rows).toEqual([{ n: 2 }]);
  connection.bind({ values: ['5'] });
  connection.execute({});
  connection.sync();
  await once(connection, 'readyForQuery');
  expect(await stored()).toEqual([5]);
});

test('connections that ask at once each get their own answers and errors', async () => {
  const clients = await Promise.all([1, 2, 3, 4].map(open));
  await Promise.all(
    clients.map(async (client, index) => {
      for (let round = 0; round < 30; round++) {
        const text = `${'ش'.repeat(round * 3000)}${index}`;
        const { rows } = await client.query(`select $1::text as text, ${index} as index`, [text]);
        expect(rows).toEqual([{ text, index }]);
        await expect(client.query('select $1::int', [`bad${index}`])).rejects.toThrow(`bad${index}`);
      }
    }),
  );
});

test("one connection's settings and temporary tables do not reach another", async () => {
  const other = await open();
  await other.query("create temporary table numbers as select 9 as n; set timezone = 'Asia/Amman'");
  expect(await stored()).toEqual([]);
  expect((await reader.query('show timezone')).rows).not.toEqual([{ TimeZone: 'Asia/Amman' }]);
});
