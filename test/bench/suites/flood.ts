import { setTimeout as sleep } from 'node:timers/promises';
import { until } from '../../support/servers.ts';
import { adjectives, keyOf, nouns, smallTenantSize, smallTenants } from '../catalogs.ts';
import { figure, medianOf, ratio } from '../figures.ts';
import { atFixedRate } from '../fixed-rate.ts';
import { situations } from '../report.ts';
import { listing, product, signIn } from '../requests.ts';
import { onStage, prime } from '../stage.ts';
import { times } from '../workloads.ts';
import { player, recordTape } from '../wrk.ts';

const neighbourRate = 1000;

/** The flood and Postgres share a core with the neighbour's client, whose own delays must not be counted. */
const yielding = { niceness: 19 };

/** A price bound of its own makes each request a new listing. */
const newFilter = (index: number) => ({
  minPrice: (index / 1000).toFixed(2),
  maxPrice: `${500 + (index % 10)}`,
});
const floods = {
  'Cold searches': (index: number) =>
    listing({
      search: `${adjectives[index % adjectives.length]} ${nouns[index % (nouns.length - 1)].slice(0, 3)}`,
      filter: newFilter(index),
    }),
  'Cold listings': (index: number) =>
    listing({ sort: ['NAME', 'NEWEST', 'PRICE_ASC'][index % 3], filter: newFilter(index) }),
};

async function measure(bench, { start, postgres }, next) {
  const { rounds, seconds, warmUp } = bench.options;
  const server = await start('shelfgate');
  const neighbour = signIn(smallTenants[0]);
  const reads = times(smallTenantSize, (index) => product(keyOf(index), neighbour));
  const read = (duration: number) => atFixedRate(server.origin, reads, neighbourRate, duration);
  const flood = player(recordTape(bench.scratchFolder, next), server.origin, yielding);
  await prime(server, reads);
  // The compiler's threads share the server's core, and a miss has much code to optimise.
  await flood(2 * warmUp);
  await Promise.all([flood(warmUp), read(warmUp)]);

  const outcomes = [];
  for (let round = 0; round < rounds; round++) {
    await until('the flood to drain', async () => {
      const busy = await postgres.sql(
        "select from pg_stat_activity where state = 'active' and datname = 'small'",
      );
      return busy.length === 0;
    });
    await server.settle(300);
    const alone = await read(seconds);
    const [load, flooded] = await Promise.all([flood(seconds + 1), sleep(500).then(() => read(seconds))]);
    if (load.wrong > 0 && !/^(429|503) /.test(load.example)) throw new Error(`The flood got ${load.example}`);
    const refused = load.wrong / load.seconds;
    outcomes.push({ alone: alone.p99, flooded: flooded.p99, answered: load.rate - refused, refused });
  }
  return ['answered', 'refused', 'alone', 'flooded'].map((field) => medianOf(outcomes, field));
}

export default async function* (bench) {
  const rows = [];
  const goals = [];
  for (const [title, next] of Object.entries(floods)) {
    const label = `flood-${title.split(' ')[1]}`;
    const figures = await onStage(bench, label, (stage) => measure(bench, stage, next), yielding);
    const [, , alone, flooded] = figures;
    rows.push([title, ...figures.map(figure)]);
    goals.push({
      goal: `${title} less than double the neighbour's p99`,
      result: ratio(flooded / alone),
      met: flooded < 2 * alone,
    });
  }
  const columns = ['Flood', 'Answered/s', 'Refused/s', "Neighbour's p99 alone, ms", 'In the flood, ms'];
  const summary = situations(
    ...rows.map(([title, , , alone, flooded]) => [
      `A tenant's reads while another floods with ${title.toLowerCase()}`,
      `p99 ${flooded} ms`,
      `${alone} ms alone`,
    ]),
  );
  yield { title: 'A flooding tenant', columns, rows, goals, summary };
}
