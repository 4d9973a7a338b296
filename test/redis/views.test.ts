import { randomUUID } from 'node:crypto';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Database } from '../../src/postgres/database.ts';
import { addViews } from '../../src/postgres/views.ts';
import { ViewCounter } from '../../src/views/view-counter.ts';
import { createDatabase, hasServers, startProxy, startRedis, until } from '../support/servers.ts';
import { connected, connectRedis, forThisTest, numbered, recordingLog } from './harness.ts';

const hash = 'shelfgate:views';
const hourMs = 3_600_000;

async function setUp() {
  const [{ url, sql, drop }, server] = await Promise.all([createDatabase(), forThisTest(startRedis())]);
  const log = recordingLog();
  const database = new Database({ url, embedded: false }, { poolSize: 10, log });
  onTestFinished(() => database.close().then(drop));
  const redis = await connectRedis({ redisUrl: server.url });
  return {
    sql,
    server,
    database,
    redis,
    /** A counter whose flush at the start is over. */
    async counter(options = {}) {
      const counter = new ViewCounter({ database, redis, log, ...options });
      onTestFinished(() => counter.close());
      await counter.flush();
      await counter.flush();
      return counter;
    },
    counts: async () =>
      Object.fromEntries(
        (await sql('select * from shelfgate.view_counts')).map((r) => [`${r.tenant_id} ${r.key}`, +r.views]),
      ),
    /** Leaves a batch in Redis, as an instance that then crashed. */
    leave: (batch) => redis.viewBacklog.add(batch.id, JSON.stringify(batch)),
  };
}

function batchOf(views, madeAt = Date.now()) {
  return { id: randomUUID(), madeAt, counts: [['acme', 'p1', views]] };
}

describe.skipIf(!hasServers)('view counts', () => {
  test('go through an expiring hash into Postgres unaided, and then nothing runs', async () => {
    const { counter, counts, server, redis, sql } = await setUp();
    const views = await counter();
    for (const key of ['p1', 'p1', `"a:b'\\ دواء`]) views.record('acme', key);
    views.record('other', 'p1');
    await until('the hash', async () => (await server.command('TTL', hash)) > 0);
    await until('the flush', async () => (await server.command('EXISTS', hash)) === 0);
    expect(await counts()).toEqual({ 'acme p1': 2, 'acme "a:b\'\\ دواء': 1, 'other p1': 1 });
    await sql('create extension pg_stat_statements');
    const statements = await sql(`select query from pg_stat_statements where query like '%view_batches%'
      and dbid = (select oid from pg_database where datname = current_database())`);
    expect(statements).toEqual([{ query: expect.stringContaining('/* background */') }]);

    await views.flush();
    const { calls } = redis.inspect();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => vi.useRealTimers());
    await views.flush();
    expect([vi.getTimerCount(), redis.inspect().calls]).toEqual([0, calls + 1]);
    vi.useRealTimers();
  });

  test('go straight to Postgres without Redis or while it is dead or full, and on closing', async () => {
    const { counter, counts, server } = await setUp();
    const [alone, sharing] = [await counter({ redis: undefined }), await counter()];
    alone.record('acme', 'alone');
    await alone.close();
    await server.command('CONFIG', 'SET', 'maxmemory', 1);
    sharing.record('acme', 'full');
    await sharing.flush();
    await server.kill();
    sharing.record('acme', 'dead');
    await sharing.flush();
    expect(await counts()).toEqual({ 'acme alone': 1, 'acme full': 1, 'acme dead': 1 });
  });

  test('count once when several instances flush the same batches at once', async () => {
    const { counter, counts, leave } = await setUp();
    const counters = await Promise.all([counter(), counter(), counter()]);
    for (let batch = 0; batch < 100; batch++) await leave(batchOf(3));
    await Promise.all(counters.map((views) => views.flush()));
    expect(await counts()).toEqual({ 'acme p1': 300 });
  });

  test('count once after a crash between the commit and the removal; a new instance takes over', async () => {
    const { counts, leave, database, redis, server } = await setUp();
    const committed = batchOf(5);
    await Promise.all([leave(committed), leave(batchOf(2)), addViews(database, [committed])]);
    const views = new ViewCounter({ database, redis, log: recordingLog() });
    await until('the flush', async () => (await server.command('EXISTS', hash)) === 0);
    await views.close();
    expect(await counts()).toEqual({ 'acme p1': 7 });
  });

  test('count once when a call that timed out lands later', async () => {
    const { counter, counts, server } = await setUp();
    const proxy = await forThisTest(startProxy(server.port));
    const redis = await connectRedis({ redisUrl: proxy.through(server.url), redisTimeoutMs: 300 });
    const [views, other] = [await counter({ redis }), await counter()];
    await connected(redis);
    proxy.hold();
    views.record('acme', 'p1');
    await views.flush();
    expect(await counts()).toEqual({ 'acme p1': 1 });
    proxy.resume();
    await until('the late call', () => server.command('HLEN', hash));
    await other.flush();
    expect([await counts(), await server.command('HLEN', hash)]).toEqual([{ 'acme p1': 1 }, 0]);
  });

  test('count once when the answer to a commit is lost', async () => {
    const { counter, counts, database } = await setUp();
    const run = vi.fn((...args) => database.run(...args));
    run.mockImplementationOnce((...args) =>
      database.run(...args).then(() => Promise.reject(new Error('lost'))),
    );
    const views = await counter({ redis: undefined, database: { run } });
    for (const _ of [1, 2]) {
      views.record('acme', 'p1');
      await views.flush();
    }
    expect([await counts(), run.mock.calls.length]).toEqual([{ 'acme p1': 2 }, 3]);
  });

  test('count once when an old dump is restored, and new views are kept', async () => {
    const { counter, counts, leave, server, redis } = await setUp();
    const views = await counter();
    await leave(batchOf(5));
    await server.command('SAVE');
    await views.flush();
    await server.restart();
    await connected(redis);
    expect(await server.command('HLEN', hash)).toBe(1);
    views.record('acme', 'p1');
    await views.flush();
    expect(await counts()).toEqual({ 'acme p1': 6 });
  });

  test('a batch whose id has been pruned is too old to count again', async () => {
    const { counts, database, sql } = await setUp();
    const old = batchOf(100, Date.now() - 26 * hourMs);
    await sql('insert into shelfgate.view_batches values ($1, $2)', [old.id, new Date(old.madeAt)]);
    const recent = batchOf(1, Date.now() - 23 * hourMs);
    await addViews(database, [recent]);
    await addViews(database, [old, recent]);
    expect(await sql('select id from shelfgate.view_batches')).toEqual([{ id: recent.id }]);
    expect(await counts()).toEqual({ 'acme p1': 1 });
  });

  test('[redis-untrusted] junk in the hash is thrown away, and holds nothing up', async () => {
    const { counter, counts, leave, server } = await setUp();
    const views = await counter();
    await server.command('HSET', hash, 'cut', '{', 'misfiled', JSON.stringify(batchOf(9)));
    for (const batch of [
      batchOf(-4),
      batchOf(1, 1e300),
      { ...batchOf(1), counts: [['acme', '\0', 1]] },
      batchOf(2),
    ]) {
      await leave(batch);
    }
    await views.flush();
    expect([await counts(), await server.command('HLEN', hash)]).toEqual([{ 'acme p1': 2 }, 0]);
  });

  test('wait in bounded memory while Postgres refuses them', async () => {
    const { counter, sql } = await setUp();
    const views = await counter({ redis: undefined });
    await sql('alter table shelfgate.view_counts rename to away');
    views.record('acme', 'first');
    await views.flush();
    for (const key of numbered(50_010)) views.record('acme', key);
    await views.flush();
    views.record('acme', 'key-0');
    await sql('alter table shelfgate.away rename to view_counts');
    await views.flush();
    expect(await sql('select sum(views)::int from shelfgate.view_counts')).toEqual([{ sum: 50_002 }]);
    expect(views.dropped).toBe(10);
  });
});
