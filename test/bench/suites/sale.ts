import { deepStrictEqual } from 'node:assert';
import { setTimeout as sleep } from 'node:timers/promises';
import { catalogs, keyOf } from '../catalogs.ts';
import { checkAnswers } from '../checks.ts';
import { figure, median, medianOf, millisecondsOf } from '../figures.ts';
import { situations } from '../report.ts';
import { ask, merchant, product } from '../requests.ts';
import { onStage, prime } from '../stage.ts';
import { inCarts, times, zipf } from '../workloads.ts';
import { assertAllAnswered, player, recordTape } from '../wrk.ts';

const variantCount = catalogs.medium.size * catalogs.medium.variants;
const hotKeys = times(10_000, keyOf);
const hotKey = zipf(hotKeys);

/** Each sale starts while those before it go on, and is deeper than they are. */
const saleOf = (number: number, startsAt: number) => ({
  ...merchant,
  query: `mutation ($input: SaleInput!) {
    scheduleSale(input: $input) { sale { variantCount } userErrors { message } } }`,
  variables: {
    input: {
      key: `sale-${number}`,
      percentOff: `${10 * (number + 1)}`,
      startsAt: new Date(startsAt).toISOString(),
    },
  },
});

async function measure(bench, { start }) {
  const { quick, warmUp } = bench.options;
  const server = await start('shelfgate', { catalog: 'medium', writes: true });
  const playTape = player(
    recordTape(bench.scratchFolder, () => product(hotKey())),
    server.origin,
  );
  const play = async (seconds: number) => {
    const outcome = await playTape(seconds);
    assertAllAnswered('shelfgate', outcome);
    return outcome.rate;
  };
  const fills = () => server.metric('lookups_total', 'tier="postgres"');

  const starts = times(quick ? 1 : 3, (number) => Date.now() + 1000 * (30 + warmUp + 5 * number));
  const scheduling = [];
  for (const [number, startsAt] of starts.entries()) {
    const schedule = async () => {
      const { scheduleSale } = await ask(server.origin, saleOf(number, startsAt));
      deepStrictEqual(scheduleSale.sale, { variantCount });
    };
    scheduling.push((await millisecondsOf(schedule)) / 1000);
  }
  await prime(server, inCarts(hotKeys));
  await play(warmUp);

  const samples = hotKeys.slice(0, 20).map((key) => product(key));
  const outcomes = [];
  for (const startsAt of starts) {
    if (startsAt - Date.now() < 2500)
      throw new Error('A sale was about to start before the caches were warm.');
    await sleep(startsAt - 2500 - Date.now());
    await checkAnswers(server, samples);
    const before = await play(1);
    const filled = await fills();
    await sleep(startsAt - Date.now());
    const after = await play(1);
    outcomes.push({ before, after, fills: (await fills()) - filled });
    await checkAnswers(server, samples);
  }
  return {
    seconds: median(scheduling),
    before: medianOf(outcomes, 'before'),
    after: medianOf(outcomes, 'after'),
    fills: Math.max(...outcomes.map((outcome) => outcome.fills)),
  };
}

export default async function* (bench) {
  await bench.load('medium');
  const { seconds, before, after, fills } = await onStage(bench, 'sale', (stage) => measure(bench, stage));
  const scheduling = `Scheduling a sale over ${figure(variantCount)} variants`;
  yield {
    title: 'A sale',
    columns: ['Scheduled in, s', 'Requests/s before', 'In its first second', 'Lookups in Postgres'],
    rows: [[seconds, before, after, fills].map(figure)],
    summary: situations(
      [scheduling, `${figure(seconds)} s`],
      [
        'Product reads in the first second of that sale',
        `${figure(after)} a second, ${figure(fills)} from Postgres`,
        `${figure(before)} before it`,
      ],
    ),
    goals: [
      { goal: `${scheduling} takes under 5 s`, result: `${figure(seconds)} s`, met: seconds < 5 },
      { goal: 'Its start costs warm reads no SQL', result: `${fills} lookups`, met: fills === 0 },
      {
        goal: 'They keep 80% of their rate',
        result: `${figure((100 * after) / before)}%`,
        met: after >= 0.8 * before,
      },
    ],
  };
}
