import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { KnownChanges } from '../../src/freshness/known-changes.ts';
import { Lease } from '../../src/freshness/lease.ts';
import { hasServers, until } from '../support/servers.ts';
import { startRig } from './checker/rig.ts';

describe.skipIf(!hasServers)('three instances under concurrent readers and writers', () => {
  let rig: Awaited<ReturnType<typeof startRig>>;
  beforeAll(async () => {
    // On a slow machine the next read comes after a short lease anyway, which would hide a missing wait.
    rig = await startRig({ leaseMs: 75 });
  });
  afterEach(() => vi.restoreAllMocks());
  afterAll(() => rig?.stop());

  test('[fresh] [plain-sql] [tenants-apart] give no stale read of any kind', async () => {
    await rig.checker.progress({ reads: 6000, mutations: 100, sqlWrites: 100 });
    await rig.checker.sweep();
    const { stale, failures, facts, counts } = rig.checker.judge;
    expect({ stale, failures }).toEqual({ stale: [], failures: {} });

    for (const about of [
      'product',
      'absence',
      'slug',
      'cart',
      'listing',
      'search',
      'count',
      'facets',
      'variant',
      'attributes',
    ]) {
      expect(facts[about], about).toBeGreaterThan(50);
    }
    expect(counts.notModified).toBeGreaterThan(200);
    for (const { parts } of rig.instances) {
      expect(parts.traffic.byLane.stored.requests).toBeGreaterThan(100);
      for (const kind of ['product', 'variant', 'slug', 'page', 'count', 'facets']) {
        expect(parts.caches[kind].answered.memory, kind).toBeGreaterThan(0);
        expect(parts.caches[kind].answered.redis, kind).toBeGreaterThan(0);
        expect(parts.caches[kind].superseded, kind).toBeGreaterThan(0);
      }
    }
  });

  test.for([
    ['the reply wait', Lease, 'outlast', async () => {}],
    ['the lease check', Lease, 'holds', () => true],
    ['the stamp check', KnownChanges, 'isCurrent', () => true],
    [
      'the check of stored answers and copies against new changes',
      KnownChanges,
      'isUnchangedSince',
      () => true,
    ],
  ])('give stale reads without %s', async ([, safeguard, method, replacement]) => {
    const { checker } = rig;
    await checker.sweep();
    expect(checker.judge.stale).toEqual([]);

    vi.spyOn(safeguard.prototype, method).mockImplementation(replacement);
    await until('a stale read', () => checker.judge.stale.length > 0, 50_000);

    // What was cached without the safeguard must not count against the next test.
    vi.restoreAllMocks();
    await rig.postgres.sql(`insert into shelfgate.changes default values`);
    await checker.sweep();
    checker.judge.stale.length = 0;
  });
});
