import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from 'vitest';
import { RequestReads } from '../../src/cache/request-reads.ts';
import { systemClock } from '../../src/domain/clock.ts';
import { KnownChanges } from '../../src/freshness/known-changes.ts';
import { Pricing } from '../../src/postgres/catalog/pricing.ts';
import { startGateway } from '../support/gateway.ts';
import { hasServers, until } from '../support/servers.ts';
import { standaloneFaults } from './checker/redis-faults.ts';
import { startRig } from './checker/rig.ts';
import { SaleChecker } from './checker/sale-checker.ts';

describe.skipIf(!hasServers)('sales that start and end under load, with one clock a minute ahead', () => {
  let rig: Awaited<ReturnType<typeof startRig>>;
  let sales: SaleChecker;
  beforeAll(async () => {
    rig = await startRig({});
    const clock = { ...systemClock, wall: () => Date.now() + 60_000 };
    const ahead = await startGateway({ databaseUrl: rig.postgres.url, redisUrl: rig.redis.url }, { clock });
    const replaced = { ...rig.instances[2] };
    Object.assign(rig.instances[2], ahead);
    await rig.checker.sweep();
    await replaced.close();
    sales = new SaleChecker(rig);
    await sales.start();
  });
  afterEach(() => vi.restoreAllMocks());
  afterAll(async () => {
    await sales?.stop();
    await rig?.stop();
  });

  const faults = () => ({ wrong: sales.wrong, failures: sales.failures });

  test('[on-time] are never early, nor more than a lease late', async () => {
    const kinds = ['lookup', 'list', 'page', 'count', 'facets'].flatMap((it) => [
      `${it} regular`,
      `${it} reduced`,
    ]);
    await sales.round();
    const lacking = () => [...kinds, 'notModified'].filter((kind) => !(sales.counts[kind] >= 3));
    await expect.poll(lacking, { timeout: 50_000 }).toEqual([]);
    expect(faults()).toEqual({ wrong: [], failures: [] });
  });

  test.for(Object.keys(standaloneFaults))('[on-time] [redis-untrusted] stay so with %s', async (name) => {
    // A fault lasts for as long as it waits for the checker's progress: here, through a whole round.
    const { checker } = rig;
    const progress = checker.progress.bind(checker);
    vi.spyOn(checker, 'progress').mockImplementation((wanted) =>
      wanted ? progress(wanted) : sales.round().then(() => sales.round()),
    );
    // The other checker's sweeps are for its own tests.
    vi.spyOn(checker, 'sweep').mockResolvedValue();
    await standaloneFaults[name](rig);
    expect(faults()).toEqual({ wrong: [], failures: [] });
  });

  const applyPoll = KnownChanges.prototype.apply;
  test.for([
    ['without the hard end of answers', RequestReads, 'endAt', () => {}],
    ['without the hard end of pages and facets', Pricing, 'nextBoundary', () => 'null'],
    [
      'by a clock that is a little ahead of Postgres',
      KnownChanges,
      'apply',
      function (poll) {
        return applyPoll.call(this, { ...poll, now: poll.now + 10 * Math.max(10, sales.readMs) });
      },
    ],
  ])('are mistimed %s', async ([, safeguard, method, replacement]) => {
    await sales.round();
    sales.wrong.length = 0;
    vi.spyOn(safeguard.prototype, method).mockImplementation(replacement);
    await until('a mistimed read', () => sales.wrong.length > 0, 50_000);
    vi.restoreAllMocks();
    await rig.postgres.sql('insert into shelfgate.changes default values');
  });
});
