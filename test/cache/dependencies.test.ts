import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Audit } from '../../src/cache/audit.ts';
import { Cache } from '../../src/cache/cache.ts';
import { MemoryTier } from '../../src/cache/memory-tier.ts';
import { RequestReads } from '../../src/cache/request-reads.ts';
import { Snapshot } from '../../src/domain/stamp.ts';
import { AnswerKey, StoredAnswers } from '../../src/fast-lane/stored-answers.ts';
import { KnownChanges } from '../../src/freshness/known-changes.ts';

const tenant = { id: 'acme' };

/** One row in a pretended Postgres, a Redis whose locks never expire, and instances that poll when told to. */
function world(row, asOf) {
  const postgres = { row, now: 1000, xmax: 1, changes: [], wall: 0, hold: undefined };
  const entries = new Map();
  const shared = {
    read: async (keys) => keys.map((key) => entries.has(key) && JSON.parse(entries.get(key))),
    write: async (batch) => batch.map(({ key, value }) => !!entries.set(key, JSON.stringify(value))),
    claim: vi.fn(async (locks) => locks.map((lock) => !entries.has(lock) && !!entries.set(lock, '1'))),
    remove: async (keys) => keys.map((key) => entries.delete(key)),
  };
  const kind = {
    name: 'row',
    version: 1,
    batchSize: 10,
    cost: 1,
    id: String,
    scopes: (id) => [id],
    lifetimeMs: () => 100_000,
    isValue: () => true,
    asOf,
    async select() {
      const stamp = { epoch: 'e', snapshot: new Snapshot(postgres.xmax, []) };
      const value = [postgres.row];
      await postgres.hold?.();
      return { stamp, value };
    },
  };
  const instance = () => {
    const known = new KnownChanges();
    const poll = async () => {
      const changes = postgres.changes.filter(({ xid }) => !known.snapshot.sees(xid));
      const snapshot = new Snapshot(postgres.xmax, []);
      known.apply({ run: 'r', snapshot, changes, omitted: [], now: postgres.now });
      known.setEpoch('acme', 'e');
    };
    const tiers = {
      memory: new MemoryTier(100, () => 1),
      shared,
      known,
      clock: { wall: () => postgres.wall, monotonic: () => postgres.wall },
    };
    const audit = new Audit({ tiers, catchUp: poll, onMismatch() {}, log: { error() {} } });
    const cache = new Cache(kind, tiers, audit);
    const read = async (how = {}) => {
      if (!how.isAudited) await poll();
      const reads = Object.assign(new RequestReads(postgres.wall, () => {}), how);
      reads.trace = { lookups: [], costs: new Set() };
      const value = cache.peek(tenant, 'x', reads) ?? (await cache.load(tenant, ['x'], reads))[0];
      return { value, tier: reads.trace.lookups[0].tier, reads };
    };
    return { read, poll, known, audit };
  };
  return { postgres, shared, instance };
}

test('[fresh] a change to a scope that the fill followed supersedes the copy in memory and in Redis', async () => {
  const { postgres, shared, instance } = world({ value: 'old', scopes: ['set:7'] });
  const [filler, other] = [instance(), instance()];
  await filler.read();
  const { tier, reads } = await other.read();
  expect([tier, reads.scopes]).toEqual(['redis', ['x', 'set:7']]);

  postgres.row = { value: 'new' };
  postgres.changes.push({ xid: postgres.xmax++, tenantId: 'acme', scopes: ['set:7'] });
  expect(await other.read()).toMatchObject({ value: 'new', tier: 'postgres' });
  expect(await filler.read()).toMatchObject({ value: 'new', tier: 'redis' });
  // Nobody waited on the first fill's lock.
  expect(shared.claim).toHaveBeenCalledTimes(2);
});

test.for([
  ['while it is young', 0, {}],
  ['while it is refreshed ahead', 89_999, {}],
  ['while it is revalidated', 110_000, {}],
  ['to a caller who accepts expired copies', 500_000, { acceptsExpired: true }],
])('[on-time] a copy is not served at its end %s', async ([, wall, how]) => {
  const { postgres, shared, instance } = world({ value: 'sale', endsAt: 2000 });
  const [filler, other] = [instance(), instance()];
  await filler.read();
  postgres.now = 1999;
  expect(await other.read()).toMatchObject({ value: 'sale', tier: 'redis', reads: { endsAt: 2000 } });
  expect(await other.read()).toMatchObject({ value: 'sale', tier: 'memory', reads: { endsAt: 2000 } });

  Object.assign(postgres, { now: 2000, wall, row: { value: 'regular' } });
  expect(await other.read(how)).toMatchObject({ value: 'regular', reads: { endsAt: Infinity } });
  expect(await filler.read(how)).toMatchObject({ value: 'regular', tier: 'redis' });
  expect(shared.claim).toHaveBeenCalledTimes(2);
});

test('[on-time] a read that begins after the end does not take the result of a flight from before it', async () => {
  const { postgres, instance } = world({ value: 'sale', endsAt: 2000 });
  const { read } = instance();
  const [selected, released] = [Promise.withResolvers(), Promise.withResolvers()];
  postgres.hold = () => selected.resolve() ?? released.promise;
  const early = read();
  await selected.promise;
  Object.assign(postgres, { now: 2000, row: { value: 'regular' } });
  const late = read();
  setImmediate(released.resolve);
  expect([(await early).value, (await late).value]).toEqual(['sale', 'regular']);
});

test('[on-time] a stored answer ends with the earliest thing in it', async () => {
  const { postgres, instance } = world({ value: 'sale', endsAt: 2000 });
  const { read, poll, known } = instance();
  const { reads } = await read();
  for (const time of [1500, 3000]) reads.endAt(time);
  const stored = new StoredAnswers(known, 100_000);
  const question = new AnswerKey('acme', 'text', '');
  for (const _ of [1, 2]) stored.offer(question, { body: 'sale' }, reads, known.revision);
  const bodies = [];
  for (postgres.now of [1499, 1500])
    bodies.push(await poll().then(() => stored.find(question, 0)?.answer.body));
  expect(bodies).toEqual(['sale', undefined]);
});

test.for([
  ['has lapsed is no mismatch', 2000, 0],
  ['has not lapsed is a mismatch', 1999, 1],
])('a part of a copy that Postgres lacks and that %s', async ([, now, mismatches]) => {
  const { postgres, instance } = world({ value: [2000, 3000] }, (ends, at) => ends.filter((end) => end > at));
  const { read, audit } = instance();
  await read();
  Object.assign(postgres, { now, row: { value: [3000] } });
  await read({ isAudited: true });
  await vi.waitFor(() => expect(audit).toMatchObject({ checked: 1, mismatches }));
});

test('the audit keeps its statements to a twentieth of the time', async () => {
  const { postgres, instance } = world({ value: 'slow' });
  const { read, audit } = instance();
  await read();
  postgres.hold = () => {
    postgres.wall += 1000;
  };
  const checked = [];
  for (postgres.wall of [0, 1000, 14_999, 15_000]) {
    await read({ isAudited: true });
    await nextTurn();
    await nextTurn();
    checked.push(audit.checked);
  }
  expect(checked).toEqual([1, 1, 1, 2]);
});
