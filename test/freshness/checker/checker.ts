import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { until } from '../../support/servers.ts';
import { Judge, styles } from './judge.ts';
import { probesOf } from './probes.ts';
import { seeded } from './random.ts';
import { Shelf } from './shelf.ts';
import { builtInStorage, mutationFor } from './writes.ts';

const readerCount = 6;
const retryPauseMs = 100;

/**
 * Concurrent readers and writers. A read is stale if it is older than a mutation acknowledged before it
 * began, or than a plain SQL commit made one lease before it began. The seed fixes each reader's and
 * writer's choices, but not how they interleave.
 */
export class Checker {
  readonly judge = new Judge();
  /** Two tenants have the same keys, so that an answer from the wrong one is caught too. */
  readonly shelves: Shelf[];
  /** The instances that get requests. */
  targets;
  readonly random;
  /** How long plain SQL may take to show. */
  leaseMs: number;

  readonly #seed: string;
  readonly #pool: pg.Pool;
  readonly #storage;
  readonly #databaseUrl: string;
  readonly #probes;
  readonly #held = new Set<Shelf>();
  readonly #writing = new Map<Shelf, Promise<void>>();
  #loops: Promise<void>[] = [];
  #isRunning = true;

  constructor({ seed, instances, databaseUrl, leaseMs, storage = builtInStorage }) {
    const names = ['north alder', 'north birch', 'north cedar', 'south alder'];
    this.shelves = names.map((name) => new Shelf(...name.split(' '), storage.isFlat));
    this.#probes = this.shelves.flatMap(probesOf);
    this.#storage = storage;
    this.#databaseUrl = databaseUrl;
    this.#seed = seed;
    this.leaseMs = leaseMs;
    this.targets = instances;
    this.random = seeded(`${seed} faults`);
    // A connection's error also fails the query that uses it.
    this.#pool = new pg.Pool({ connectionString: databaseUrl }).on('error', () => {});
    this.#pool.on('connect', (client) => client.on('error', () => {}));
  }

  async start() {
    await this.#storage.setUp((text) => this.#pool.query(text), this.#databaseUrl);
    for (const shelf of this.shelves) {
      const rows = shelf.keys.slice(1).map((key) => shelf.newRow(key, this.random));
      const done = shelf.begin(new Map(rows.map((row) => [row.key, row])));
      await this.#pool.query(this.#storage.sqlFor(shelf.tenant, { rows }));
      done(this.leaseMs);
    }
    await sleep(this.leaseMs);
    this.#loops = [
      ...this.shelves.map((shelf, index) => this.#writer(shelf, seeded(`${this.#seed} writer ${index}`))),
      ...Array.from({ length: readerCount }, (_, index) =>
        this.#reader(seeded(`${this.#seed} reader ${index}`)),
      ),
    ];
  }

  /** Resolves after this much more work has succeeded, however long that takes the machine. */
  async progress(wanted = { reads: 200, mutations: this.#storage.takesMutations ? 6 : 0, sqlWrites: 6 }) {
    const { counts, failures } = this.judge;
    const before = { ...counts };
    const isDone = () => Object.keys(wanted).every((name) => counts[name] >= before[name] + wanted[name]);
    await until('reads and writes', isDone, 100_000).catch((error) => {
      throw new Error(`${error.message} ${JSON.stringify({ before, counts, failures })}`);
    });
  }

  /** Runs `work` while the writers of these shelves stand still. Readers carry on. */
  async holding(work, shelves = this.shelves) {
    const taken = shelves.filter((shelf) => !this.#held.has(shelf));
    for (const shelf of taken) this.#held.add(shelf);
    try {
      await Promise.all(taken.map((shelf) => this.#writing.get(shelf)));
      return await work();
    } finally {
      for (const shelf of taken) this.#held.delete(shelf);
    }
  }

  /** Asks every probe of every instance while no write can repair a stale copy. It leaves the caches warm. */
  sweep() {
    return this.holding(async () => {
      await sleep(this.leaseMs + 1);
      await Promise.all(
        this.targets.map(async (instance) => {
          for (const probe of this.#probes) {
            await until(`${instance.name} to answer`, () => this.judge.read(instance, probe, 'post'));
          }
        }),
      );
    });
  }

  /** Makes one change to a held shelf by plain SQL. `commit` gets its statements. */
  async changeBySql(shelf: Shelf, commit) {
    const change = shelf.nextChange(this.random, 'price');
    const done = shelf.begin(change.state);
    await commit(this.#storage.sqlFor(shelf.tenant, change));
    done(this.leaseMs);
  }

  async stop() {
    this.#isRunning = false;
    await Promise.all(this.#loops);
    await this.#pool.end();
  }

  async #reader(random) {
    while (this.#isRunning) {
      const request = [random.pick(this.targets), random.pick(this.#probes), random.pick(styles)];
      // Only a request that repeats gets a stored answer.
      for (let times = random.pick([1, 1, 4]); times > 0; times--) {
        if (!(await this.judge.read(...request))) await sleep(10);
      }
    }
  }

  async #writer(shelf: Shelf, random) {
    while (this.#isRunning) {
      if (!this.#held.has(shelf)) this.#writing.set(shelf, this.#write(shelf, random));
      await this.#writing.get(shelf);
      await sleep(1 + random.below(40));
    }
  }

  /** A failed write may have been committed, so it is repeated until it is known to be. */
  async #write(shelf: Shelf, random) {
    const change = shelf.nextChange(random);
    const isMutation = random.pick([this.#storage.takesMutations, false]);
    const witness = this.#probes.find((probe) => probe.shelf === shelf && probe.key === change.keys[0]);
    const readEverywhere = () =>
      Promise.all(this.targets.map((instance) => this.judge.read(instance, witness, random.pick(styles))));

    await readEverywhere();
    const done = shelf.begin(change.state);
    while (
      !(await (isMutation ? this.#mutate(shelf, change, random) : this.#commit(shelf, change, random)))
    ) {
      if (!this.#isRunning) return;
      await sleep(retryPauseMs);
    }
    done(isMutation ? 0 : this.leaseMs);
    this.judge.counts[isMutation ? 'mutations' : 'sqlWrites']++;
    // The first moment at which the promise binds is the likeliest one for it to break.
    if (!isMutation) await sleep(this.leaseMs + 1);
    await readEverywhere();
  }

  async #mutate(shelf: Shelf, change, random) {
    const { url } = random.pick(this.targets);
    const reply = await this.judge.send(url, shelf.tenant, { body: mutationFor(change) });
    const [refusal] = reply?.data.outcome.userErrors ?? [];
    if (refusal) this.judge.fail(refusal.message);
    return reply && !refusal;
  }

  /** It lingers before committing, so that transactions commit out of the order of their ids. */
  async #commit(shelf: Shelf, change, random) {
    let client: pg.PoolClient | undefined;
    try {
      client = await this.#pool.connect();
      await client.query('begin');
      await client.query(this.#storage.sqlFor(shelf.tenant, change));
      await sleep(random.pick([0, 0, 10, 40]));
      await client.query('commit');
      client.release();
      return true;
    } catch {
      client?.release(true);
      this.judge.fail('sql');
      return false;
    }
  }
}
