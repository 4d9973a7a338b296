import { setTimeout as sleep } from 'node:timers/promises';
import { client, readOnly, tokenFor } from '../../support/gateway.ts';
import { until } from '../../support/servers.ts';
import { seeded } from './random.ts';

const tenant = 'east';
const keys = ['a', 'b', 'c'];
const regular = '100.00';
/** One lease, and the millisecond to which clocks are read. */
const graceMs = 26;

const amountOf = (sale) => sale?.amount ?? regular;

/** Each has a query, and what it must give while a sale, or none, is on. Every sale has an amount of its own. */
const probes = [
  ...keys.flatMap((key) => [
    {
      about: 'lookup',
      query: `{ product(key: "${key}") { price { amount } } }`,
      shows: (sale) => ({ price: { amount: sale?.key === key ? sale.amount : regular } }),
    },
    {
      about: 'list',
      query: `{ variantsByKey(keys: ["${key}"]) { price(list: "trade") { amount } } }`,
      shows: (sale) => [{ price: { amount: sale?.key === key ? sale.amount : regular } }],
    },
  ]),
  {
    about: 'page',
    query: '{ products(sort: PRICE_ASC, first: 1) { nodes { key } } }',
    shows: (sale) => ({ nodes: [{ key: sale?.key ?? keys[0] }] }),
  },
  {
    about: 'count',
    query: '{ products(filter: { maxPrice: "99" }) { totalCount } }',
    shows: (sale) => ({ totalCount: sale ? 1 : 0 }),
  },
  {
    about: 'facets',
    query: '{ products { facets { lowest { amount } } } }',
    shows: (sale) => ({ facets: { lowest: { amount: amountOf(sale) } } }),
  },
];

/**
 * Readers of a tenant whose short sales follow one another. The sales are scheduled in rounds, so that no write
 * refreshes a cache while they start and end. Postgres shares this machine's clock, whatever the instances' say.
 */
export class SaleChecker {
  wrong = [];
  failures = [];
  /** Reads by what they were about, and by whether they showed a sale. */
  counts = { notModified: 0, rounds: 0 };

  /** How long a read has lately taken. Sales last for many, however slow the machine. */
  readMs = 10;

  readonly #rig;
  readonly #sales = [];
  #loops = [];
  #isRunning = true;

  constructor(rig) {
    this.#rig = rig;
  }

  async start() {
    await this.#rig.postgres.sql(`insert into shelfgate.tenants values ('${tenant}', 'USD', 2);
      insert into shelfgate.price_lists values ('${tenant}', 'trade', 'USD', 2, 'default');
      insert into shelfgate.products (tenant_id, key, price_minor) select '${tenant}', unnest('{${keys}}'::text[]), 10000`);
    await sleep(graceMs + 1);
    const [writer, reader] = await Promise.all([tokenFor(tenant), tokenFor(tenant, readOnly)]);
    this.#loops = [
      this.#scheduler(writer, seeded('sales')),
      ...[1, 2, 3].map((number) => this.#reader(reader, seeded(`sale reader ${number}`))),
    ];
  }

  /** Resolves once a round of sales that is under way, or the next, has ended. */
  async round() {
    const { rounds } = this.counts;
    await until('a round of sales', () => this.counts.rounds > rounds);
  }

  async stop() {
    this.#isRunning = false;
    await Promise.all(this.#loops);
  }

  async #scheduler(token, random) {
    while (this.#isRunning) {
      const unitMs = Math.ceil(Math.max(10, this.readMs));
      let free = Date.now() + 15 * unitMs;
      const round = keys.map((key, index) => {
        const startsAt = free + 5 * unitMs + random.below(40);
        free = startsAt + 10 * unitMs + random.below(60);
        const amount = ((this.#sales.length + index + 1) / 100).toFixed(2);
        return { key, amount, startsAt, endsAt: free, acknowledgedAt: Infinity };
      });
      this.#sales.push(...round);
      await Promise.all(round.map((sale) => this.#schedule(token, sale, random)));
      await sleep(Math.max(0, free + 100 - Date.now()));
      this.counts.rounds++;
    }
  }

  /** On a slow machine its end may have passed, and it is refused. It then binds no read. */
  async #schedule(token, sale, random) {
    const { key, amount } = sale;
    const [startsAt, endsAt] = [sale.startsAt, sale.endsAt].map((time) => new Date(time).toISOString());
    const reply = await client(random.pick(this.#rig.checker.targets).url, token)(
      'mutation($input: SaleInput!) { scheduleSale(input: $input) { changeId } }',
      { input: { key: amount, startsAt, endsAt, prices: [{ key, amount }] } },
    ).catch(() => undefined);
    if (reply?.data?.scheduleSale?.changeId) sale.acknowledgedAt = Date.now();
  }

  async #reader(token, random) {
    const cached = new Map();
    while (this.#isRunning) {
      const [{ name, url }, probe] = [random.pick(this.#rig.checker.targets), random.pick(probes)];
      const method = random.pick(['GET', 'POST']);
      for (let times = random.pick([1, 4]); times > 0; times--) {
        const held = method === 'GET' ? cached.get(probe) : undefined;
        const headers = held ? { 'if-none-match': held.headers.get('etag') } : {};
        const begunAt = Date.now();
        const reply = await client(url, token)(probe.query, undefined, { method, headers }).catch(
          () => undefined,
        );
        if (!reply) break;
        this.readMs += (Date.now() - begunAt - this.readMs) / 20;
        if (reply.status === 304) this.counts.notModified++;
        else if (reply.headers.has('etag')) cached.set(probe, reply);
        const { data, errors, extensions } = reply.status === 304 ? held : reply;
        if (errors) this.failures.push(errors[0].message);
        else if (!extensions?.degraded) this.#judge(name, probe, Object.values(data)[0], begunAt, Date.now());
      }
    }
  }

  #judge(instance, { about, shows }, got, begunAt, endedAt) {
    const possible = this.#sales.filter(
      ({ startsAt, endsAt }) => startsAt <= endedAt && begunAt < endsAt + graceMs,
    );
    const isOneCertain = possible.some(
      ({ startsAt, endsAt, acknowledgedAt }) =>
        Math.max(startsAt + graceMs, acknowledgedAt + 1) <= begunAt && endedAt < endsAt,
    );
    const allowed = [...possible, ...(isOneCertain ? [] : [undefined])].map((sale) =>
      JSON.stringify(shows(sale)),
    );
    const shown = JSON.stringify(got);
    if (!allowed.includes(shown))
      this.wrong.push({ instance, about, shown, allowed, begunAt, endedAt, possible });
    const kind = `${about} ${shown === JSON.stringify(shows(undefined)) ? 'regular' : 'reduced'}`;
    this.counts[kind] = (this.counts[kind] ?? 0) + 1;
  }
}
