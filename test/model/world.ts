import { Instance } from './instance.ts';
import { FakePostgres, joined, keys, listScope, saleAt, saleId, tenants, view } from './postgres.ts';
import { FakeRedis } from './redis.ts';

const busyMs = 1000;
/** By then every request must have ended. */
const patienceMs = 20_000;

/** Two instances, Postgres, Redis and their users. It knows what each read is allowed to return. */
export class World {
  /** Descriptions of the reads that broke a promise. */
  stale = [];
  /** How often each tier answered, each event happened, and each error was met. */
  counts = {};
  unfinished = 0;

  #timeline;
  #settings;
  #postgres;
  #redis;
  #instances;
  #weaken;
  #writes = 0;
  /** The place in the history of the latest write that was acknowledged. */
  #acknowledged = 0;

  /** `weaken` is given each instance as it starts. */
  constructor(timeline, weaken) {
    const { pick, below } = timeline;
    this.#timeline = timeline;
    this.#weaken = weaken;
    // Small limits, so that a short run reaches each of them.
    this.#settings = {
      hasRedis: below(4) > 0,
      rememberedScopes: pick([0, 3, 6, 1000, 1000]),
      memoryEntries: pick([3, 100, 100]),
      lifetimeMs: pick([150, 60_000, 60_000]),
      statementsPerFailure: pick([8, 1000, 1000]),
      // If set, the instances take turns, and each is idle while the other serves.
      turnMs: pick([0, 0, 100, 250]),
    };
    this.#postgres = new FakePostgres(timeline, pick([1, 3, 1000, 1000]));
    this.#redis = new FakeRedis(timeline);
    this.#instances = [this.#startInstance(), this.#startInstance()];
  }

  /** Each run has only a few kinds of fault, since one that resets the caches would hide the others. */
  async run() {
    const timeline = this.#timeline;
    const { pick, below } = timeline;
    const schedule = (count, name, event) => {
      for (let index = 0; index < count; index++) timeline.after(below(busyMs), () => this.#do(name, event));
    };
    schedule(pick([40, 150]), 'read', () => this.#read());
    schedule(pick([4, 20]), 'mutation', () => this.#mutate());
    schedule(pick([4, 20]), 'plain SQL', () => this.#transact(this.#someWrites(pick(tenants))));
    for (const [name, fault] of Object.entries(this.#faults)) {
      if (timeline.oneIn(5)) schedule(pick([2, 6, 20]), name, fault);
    }
    await timeline.run(patienceMs);
  }

  #faults = {
    'bulk write': () => {
      const tenantId = this.#timeline.pick(tenants);
      return this.#transact({ rows: this.#newRows(tenantId, keys), changes: [{ tenantId, scopes: null }] });
    },
    'write to all tenants': () =>
      this.#transact({ rows: this.#allNewRows(), changes: [{ tenantId: null, scopes: null }] }),
    prune: () => this.#postgres.prune(),
    'table rewritten': () => this.#postgres.alterTable(this.#allNewRows(), this.#postgres.isLogging),
    'trigger switched': () => this.#postgres.alterTable({}, !this.#postgres.isLogging),
    'Postgres crashed': () => this.#postgres.restart(),
    'Postgres restored': async () => {
      const backup = this.#postgres.backUp();
      await this.#timeline.sleep(this.#timeline.below(600));
      this.#postgres.restart(backup);
      // Waiting clients return at once, before every instance has noticed the restart.
      const timeline = this.#timeline;
      for (let client = 0; client < 8; client++) {
        timeline.after(timeline.below(4), () => this.#do('read', () => this.#read()));
        timeline.after(timeline.below(10), () =>
          this.#do('plain SQL', () => this.#transact(this.#someWrites(tenants[0]))),
        );
      }
    },
    // Its next poll asks for ids above the restored server's, and so is told of nothing.
    'Postgres restored under an idle instance': async () => {
      const [backup, [busy, idle], [tenantId, other]] = [this.#postgres.backUp(), this.#instances, tenants];
      if (busy === idle) return;
      await Promise.all([1, 2, 3, 4, 5, 6].map(() => this.#transact(this.#someWrites(other))));
      this.#instances[1] = busy;
      try {
        await idle.lease.catchUp();
        this.#postgres.restart(backup);
        await busy.lease.catchUp();
        await this.#read(busy, tenantId, [listScope]);
        await this.#transact(this.#someWrites(tenantId));
        await this.#timeline.sleep(30);
        await this.#read(idle, tenantId, [listScope]);
      } finally {
        this.#instances[1] = idle;
      }
    },
    'lease raised under a slow write': async () => {
      const [writer, reader] = this.#instances;
      await this.#mutate(writer, tenants[0], async () => {
        await this.#postgres.changeLease(200);
        await this.#read(reader, tenants[0], [listScope]);
      });
      await this.#read(reader, tenants[0], [listScope]);
      await this.#postgres.changeLease(25);
    },
    'lease lowered under a trusting reader': async () => {
      const [writer, reader] = this.#instances;
      await this.#postgres.changeLease(200);
      await this.#timeline.sleep(30);
      await this.#read(reader, tenants[0], [listScope]);
      const lowered = this.#postgres.changeLease(this.#timeline.pick([5, 25]));
      await this.#mutate(writer, tenants[0]);
      await Promise.all([lowered, this.#read(reader, tenants[0], [listScope])]);
    },
    'sale watched': async () => {
      const [instance, begunAt] = [this.#someInstance(), this.#timeline.now];
      const { values, tiers } = await instance.read(tenants[0], [saleId], this.#timeline.oneIn(2));
      const allowed = [saleAt(begunAt - this.#postgres.longestLeaseMs), saleAt(this.#timeline.now)];
      const got = Number(values[0]);
      if (got < allowed[0] || got > allowed[1]) this.stale.push({ begunAt, id: saleId, tiers, got, allowed });
    },
    'Redis flushed': () => this.#redis.entries.clear(),
    'Redis restored': async () => {
      const dump = new Map(this.#redis.entries);
      await this.#timeline.sleep(this.#timeline.below(300));
      this.#redis.entries = dump;
    },
    'memory emptied': () => this.#someInstance().tiers.memory.clear(),
    'instance replaced': () => this.#instances.splice(this.#timeline.below(2), 1, this.#startInstance()),
    'clock lost time': () => this.#someInstance().clock.lose(this.#timeline.below(200)),
  };

  async #read(instance = this.#someInstance(), givenTenant = undefined, givenIds = undefined) {
    const { pick, below, now } = this.#timeline;
    const { history } = this.#postgres;
    const tenantId = givenTenant ?? pick([tenants[0], ...tenants]);
    const ids = givenIds ?? pick([[keys[0]], [pick(keys)], [listScope], [listScope, keys[0]], [joined]]);
    const oldest = Math.max(
      this.#acknowledged,
      history.findLastIndex(({ dueAt }) => dueAt < now),
    );
    const { values, tiers } = await instance.read(tenantId, ids, below(2) === 0);
    for (const tier of tiers) this.#count(tier);
    for (const [index, id] of ids.entries()) {
      const allowed = history.slice(oldest).map(({ rows }) => view(rows, tenantId, id));
      if (allowed.includes(values[index])) continue;
      this.stale.push({ begunAt: now, tenantId, id, tiers, got: values[index], allowed });
    }
  }

  async #mutate(
    instance = this.#someInstance(),
    tenantId = this.#timeline.pick(tenants),
    first = async () => {},
  ) {
    const writes = this.#someWrites(tenantId);
    const place = await instance.write(tenantId, writes.keys, () =>
      first().then(() => this.#transact(writes)),
    );
    this.#acknowledged = Math.max(this.#acknowledged, place);
    await this.#read();
  }

  /** It stays open for a while, so that ids commit out of order. */
  async #transact({ rows, changes }) {
    const transaction = this.#postgres.begin();
    await this.#timeline.sleep(this.#timeline.below(this.#timeline.pick([3, 30, 300])));
    return this.#postgres.commit(transaction, rows, changes);
  }

  /** One statement or two. */
  #someWrites(tenantId) {
    const { pick } = this.#timeline;
    const written = pick([[pick(keys)], [pick(keys)], keys.slice(0, 2)]);
    const changes = written.map((key) => ({ tenantId, scopes: [key, listScope] }));
    return { keys: written, rows: this.#newRows(tenantId, written), changes };
  }

  /** A row gets a value that no other ever had, or is deleted. */
  #newRows(tenantId, written) {
    const value = () => (this.#timeline.oneIn(6) ? null : `v${++this.#writes}`);
    return Object.fromEntries(written.map((key) => [`${tenantId} ${key}`, value()]));
  }

  #allNewRows() {
    return Object.assign({}, ...tenants.map((tenantId) => this.#newRows(tenantId, keys)));
  }

  #someInstance() {
    const { now, pick } = this.#timeline;
    const { turnMs } = this.#settings;
    return turnMs ? this.#instances[Math.floor(now / turnMs) % 2] : pick(this.#instances);
  }

  #startInstance() {
    const instance = new Instance({
      timeline: this.#timeline,
      postgres: this.#postgres,
      redis: this.#redis,
      settings: this.#settings,
    });
    this.#weaken?.(instance);
    return instance;
  }

  async #do(name, event) {
    this.unfinished++;
    try {
      await event();
      this.#count(name);
    } catch (error) {
      this.#count(`Error: ${error.message}`);
    }
    this.unfinished--;
  }

  #count(name) {
    this.counts[name] = (this.counts[name] ?? 0) + 1;
  }
}
