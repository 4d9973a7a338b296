import { Cache } from '../../src/cache/cache.ts';
import { MemoryTier } from '../../src/cache/memory-tier.ts';
import { RequestReads } from '../../src/cache/request-reads.ts';
import { Writing } from '../../src/catalog/writing.ts';
import { AnswerKey, StoredAnswers } from '../../src/fast-lane/stored-answers.ts';
import { KnownChanges } from '../../src/freshness/known-changes.ts';
import { Lease } from '../../src/freshness/lease.ts';
import { joined, keys, tenants } from './postgres.ts';

const ignore = () => {};
const owners = Object.fromEntries(tenants.map((id) => [id, { id }]));

/** One machine's clocks. Only one of the two ever goes wrong, since the lease needs the other. */
function faultyClock(timeline) {
  const suspends = timeline.oneIn(2);
  let lostMs = 0;
  let lostBy = 0;
  const lagging = () => Math.max(timeline.now, lostBy) - lostMs;
  return {
    monotonic: () => (suspends ? lagging() : timeline.now),
    wall: () => 1e6 + (suspends ? timeline.now : lagging()),
    /** The monotonic clock stands still as in a suspend, or the wall clock is held back. */
    lose(ms) {
      lostMs += ms;
      lostBy = Math.max(timeline.now, lostBy) + ms;
    },
  };
}

/** The gateway's own freshness and cache classes, called in the order that a request calls them. */
export class Instance {
  /** Whether the last poll found the triggers on. */
  #isWatched = false;

  constructor({ timeline, postgres, redis, settings }) {
    const ask = async (statement) => {
      await timeline.travel();
      const result = statement();
      await timeline.travel();
      if (timeline.oneIn(settings.statementsPerFailure)) throw new Error('The connection was lost.');
      return result;
    };
    this.timeline = timeline;
    this.clock = faultyClock(timeline);
    this.known = new KnownChanges(settings.rememberedScopes);
    this.poll = (since) => ask(() => postgres.poll(since));
    this.lease = new Lease({
      poll: async () => {
        const poll = await this.poll(this.known.snapshot);
        this.known.apply(poll);
        for (const id of tenants) this.known.setEpoch(id, poll.epoch);
        this.#isWatched = poll.epoch !== null;
        return poll.terms;
      },
      clock: this.clock,
      log: { info: ignore, warn: ignore },
    });
    this.stored = new StoredAnswers(this.known, 10_000);
    this.tiers = {
      memory: new MemoryTier(settings.memoryEntries, () => 1),
      shared: settings.hasRedis ? redis : undefined,
      known: this.known,
      clock: this.clock,
    };
    const kind = {
      name: 'row',
      version: 1,
      batchSize: 2,
      cost: 1,
      id: (id) => id,
      scopes: (id) => [id === joined ? keys[0] : id],
      lifetimeMs: () => settings.lifetimeMs,
      isValue: (value) => typeof value === 'string',
      select: (tenant, ids) => ask(() => postgres.select(tenant.id, ids)),
    };
    this.cache = new Cache(kind, this.tiers, undefined);
  }

  /** One request, whose lookups follow one another as a list's and its products' do. */
  async read(tenantId, ids, isRepeatable) {
    if (!this.lease.holds()) await this.lease.acquire();
    const request = new AnswerKey(tenantId, `${ids}`, '');
    const found = isRepeatable && this.stored.find(request, this.clock.wall());
    if (found) return { values: JSON.parse(found.answer.body), tiers: ['stored'] };

    const { revision } = this.known;
    const isStorable = isRepeatable && this.#isWatched;
    const reads = new RequestReads(this.clock.wall(), ignore);
    reads.trace = { lookups: [], costs: new Set() };
    const values = [];
    for (const id of ids) {
      let value = this.cache.peek(owners[tenantId], id, reads);
      if (value === undefined) [value] = await this.cache.load(owners[tenantId], [id], reads);
      if (value instanceof Error) throw value;
      values.push(value);
    }
    if (isStorable) this.stored.offer(request, { body: JSON.stringify(values) }, reads, revision);
    return { values, tiers: reads.trace.lookups.map(({ tier }) => tier) };
  }

  /** Resolves with the transaction's result when the mutation may be acknowledged. */
  async write(tenantId, keys, transaction) {
    if (!this.lease.holds()) await this.lease.acquire();
    const database = { run: (_tenantId, _priority, work) => work() };
    const services = { database, lease: this.lease, caches: { product: this.cache }, clock: this.clock };
    const writing = new Writing(services, owners[tenantId]);
    const result = await writing.commit(transaction);
    writing.wrote(keys);
    await writing.settle();
    return result;
  }
}
