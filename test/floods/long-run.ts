// Floods a process whose old heap is capped at 256 MB with one tenant's public token, while another tenant
// reads. It fails unless the process stays up and under 450 MB, and the neighbour gets every answer. Needs Linux.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { client, readOnly, secret, tokenFor } from '../support/gateway.ts';
import { runCommand, spawnGateway } from '../support/processes.ts';
import { startPostgres } from '../support/servers/postgres.ts';
import { until } from '../support/servers.ts';
import { post, sendRaw, tally, times, watchQuery, wideQuery } from './raw.ts';

const maxResidentMb = 450;
const token = await tokenFor('acme', readOnly);
const nested = `{"query":"{ __typename }","variables":{"a":${'['.repeat(2e6)}${']'.repeat(2e6)}}}`;
const many = JSON.stringify({ query: '{ __typename }', variables: { a: times(190_000, () => ({})) } });
const padded = JSON.stringify({ query: '{ __typename }', variables: { a: 'x'.repeat(4e6) } });
const asEvents = { accept: 'text/event-stream' };
const address = (n) => `198.51.100.${n % 250}`;

/** Resolves once all that a connection was sent has been read. */
function readAll({ socket, status }) {
  return status.then(async (code) => {
    for (let read = -1; read < socket.bytesRead; await sleep(300)) read = socket.resume().bytesRead;
    return code;
  });
}

/** Each sends with `send`, and gives the statuses that it got. */
const floods = {
  async 'Rounds of 24 answers of 30 MB'({ send }) {
    const statuses = [];
    for (let round = 0; round < 5; round++) {
      const calls = times(24, (n) =>
        send(post(token, { query: wideQuery(120) }, { from: address(n * round) })),
      );
      statuses.push(...(await Promise.all(calls.map(readAll))));
      await sleep(1000);
    }
    return statuses;
  },
  async 'The same pipelined on 8 connections, unread'({ send }) {
    const text = (n) => post(token, { query: wideQuery(120) }, { from: address(n) }).repeat(24);
    const statuses = await Promise.all(times(8, (n) => send(text(n)).status));
    return sleep(3000, statuses);
  },
  async '5,000 answers of 60 KB pipelined on each of 8, unread'({ send }) {
    const text = (n) => post(token, { query: wideQuery(1, 55) }, { from: address(n) }).repeat(5000);
    const statuses = await Promise.all(times(8, (n) => send(text(n)).status));
    return sleep(3000, statuses);
  },
  '24 bodies of two million nested arrays': ({ send }) =>
    Promise.all(times(24, (n) => send(post(token, nested, { from: address(n) })).status)),
  '100 bodies of 190,000 objects': ({ send }) =>
    Promise.all(times(100, (n) => send(post(token, many, { from: address(n) })).status)),
  '200 half-sent bodies of 4 MB'({ send }) {
    const half = (n) => post(token, padded, { from: address(n) }).slice(0, -100_000);
    return Promise.all(times(200, (n) => Promise.race([send(half(n)).status, sleep(5000, 'waiting')])));
  },
  async '24 subscriptions of 4 MB, then a small one'({ send }) {
    const params = { query: watchQuery, variables: { keys: ['p1'] } };
    const large = { ...params, query: `${watchQuery} #${'x'.repeat(4e6)}` };
    const statuses = [];
    for (let n = 0; n < 24; n++) statuses.push(await send(post(token, large, asEvents)).status);
    const small = await send(post(token, params, { ...asEvents, from: address(1) })).status;
    if (small !== 200) throw new Error(`Another holder of the token got ${small}.`);
    return [...statuses, small];
  },
  async '1,000 subscriptions of 250 keys, and large changes'({ send, sql, cpuMs }) {
    const text = post(
      token,
      { query: watchQuery, variables: { keys: times(250, (n) => `p${n + 1}`) } },
      asEvents,
    );
    const statuses = [];
    while (statuses.length < 1000)
      statuses.push(...(await Promise.all(times(50, () => send(text)).map(readAll))));
    const costOf = async (change) => {
      const before = cpuMs();
      await sql(change);
      await sleep(1000);
      return cpuMs() - before;
    };
    await until('the first events', async () => (await costOf('select')) < 300, 60_000);
    const unwatched = (rows) => `update shelfgate.products set price_minor = price_minor + 1
      where tenant_id = 'acme' and substr(key, 2)::int between 251 and ${250 + rows}`;
    console.log('CPU ms in the second after', {
      nothing: await costOf('select'),
      '1,000 unwatched rows': await costOf(unwatched(1000)),
      '1,001 unwatched rows': await costOf(unwatched(1001)),
      'a change to the whole tenant': await costOf(
        "insert into shelfgate.changes (tenant_id) values ('acme')",
      ),
    });
    return statuses;
  },
  async '1,000 subscriptions of 250 keys that no other watches'({ send }) {
    const text = (n) =>
      post(
        token,
        { query: watchQuery, variables: { keys: times(250, (key) => `${n}.${key}`) } },
        { ...asEvents, from: address(n) },
      );
    const statuses = [];
    while (statuses.length < 1000)
      statuses.push(...(await Promise.all(times(50, (n) => send(text(statuses.length + n))).map(readAll))));
    return statuses;
  },
};

/** Runs one flood, and hangs up on all of it. */
async function withstand(gateway, sql, flood) {
  const proc = (file) => readFileSync(`/proc/${gateway.pid}/${file}`, 'utf8');
  const cpuMs = () =>
    proc('stat')
      .split(') ')[1]
      .split(' ')
      .slice(11, 13)
      .reduce((ms, ticks) => ms + 10 * ticks, 0);
  const calls = [];
  const send = (text) => calls[calls.push(sendRaw(gateway.url, text)) - 1];

  const ask = client(gateway.url, await tokenFor('other', readOnly));
  const read = () =>
    ask('{ product(key: "p1") { key } }').then(
      ({ data }) => data?.product.key === 'p1',
      () => false,
    );
  const reads = [await read()];
  const reading = setInterval(() => reads.push(read()), 20);
  try {
    const statuses = JSON.stringify(tally(await flood({ send, sql, cpuMs })));
    clearInterval(reading);
    reads.push(read());
    const answered = (await Promise.all(reads)).filter(Boolean).length;
    const peakMb = Number.parseInt(proc('status').split('VmHWM:')[1], 10) >> 10;
    if (peakMb >= maxResidentMb || answered < reads.length) process.exitCode = 1;
    return `${statuses}; peak so far ${peakMb} MB; ${answered} of the neighbour's ${reads.length} reads answered`;
  } finally {
    clearInterval(reading);
    for (const { socket } of calls) socket.destroy();
  }
}

const postgres = await startPostgres();
const env = { DATABASE_URL: postgres.url, JWT_SECRET: secret, TRUSTED_PROXIES: 'loopback' };
let gateway;
try {
  await runCommand(['migrate'], { env });
  await postgres.sql(`insert into shelfgate.tenants values ('acme', 'USD', 2), ('other', 'USD', 2);
    insert into shelfgate.products (tenant_id, key, price_minor, description)
    select id, 'p' || n, 100, repeat('x', 1024) from shelfgate.tenants, generate_series(1, 1300) n`);
  gateway = await spawnGateway(
    { ...env, NODE_OPTIONS: '--max-old-space-size=256' },
    { command: [process.execPath, join(import.meta.dirname, '../../dist/cli/bin.js')] },
  );
  for (const [title, flood] of Object.entries(floods)) {
    console.log(`${title}: ${await withstand(gateway, postgres.sql, flood)}`);
    // Points are earned back, so that the next flood meets the other limits too.
    await sleep(2000);
  }
} finally {
  await gateway?.kill();
  await postgres.stop();
}
