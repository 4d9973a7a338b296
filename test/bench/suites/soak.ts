import { catalogs, categories, keyOf, smallTenants, stallSize, variantKeyOf } from '../catalogs.ts';
import { checkAnswers } from '../checks.ts';
import { figure, median, ratio } from '../figures.ts';
import { situations } from '../report.ts';
import { card, cart, listing, product, setPrices, signIn } from '../requests.ts';
import { onStage, prime } from '../stage.ts';
import { seededRandom, times } from '../workloads.ts';
import { assertAllAnswered, player, recordTape } from '../wrk.ts';

const random = seededRandom(7);
const below = (limit: number) => Math.floor(random() * limit);
let serial = 0;

/** The manual's way to hold a process to 512 MB where no container does. The memory tier follows from it. */
const limited = { NODE_OPTIONS: '--max-old-space-size=256' };

/** Every request has a token of its own. Half go to the large tenant, and half to the 999 others. */
function everNew(size: number) {
  serial++;
  const isLarge = random() < 0.5;
  const caller = signIn(isLarge ? 'shop' : smallTenants[below(smallTenants.length)], serial);
  const anyKey = () => keyOf(below(isLarge ? size : stallSize));
  const share = random();
  if (share < 0.1) {
    // A text comes about five times and then never again, so that some are compiled.
    const query = `query ($key: String!) { item${Math.floor(serial / 50)}: product(key: $key) { ${card} } }`;
    return { ...product(anyKey(), caller), query };
  }
  if (share < 0.2) return cart(times(10, anyKey), caller);
  if (share < 0.22 && isLarge) {
    const filter = {
      categories: [categories[below(categories.length)]],
      // More pages from a minimum would fill the queue for Postgres, which shares a core with the load.
      [random() < 0.1 ? 'minPrice' : 'maxPrice']: ((10_000 + below(90_000)) / 100).toFixed(2),
    };
    return listing({ filter, sort: 'PRICE_ASC' }, caller);
  }
  if (share < 0.23 && isLarge) return setPrices([variantKeyOf(anyKey(), below(4))]);
  return product(anyKey(), caller);
}

async function soak(bench, { start }) {
  const { size } = catalogs[bench.largeCatalog];
  const server = await start('shelfgate', { catalog: bench.largeCatalog, writes: true, env: limited });
  await prime(
    server,
    times(100, () => everNew(size)),
  );
  const sliceSeconds = Math.max(2, Math.min(10, Math.ceil(bench.options.soak / 10)));
  const slices = [];
  let length = 10_000 * sliceSeconds;
  for (
    const end = performance.now() + 1000 * bench.options.soak;
    performance.now() < end || slices.length < 5;
  ) {
    const outcome = await player(
      recordTape(bench.scratchFolder, () => everNew(size), length),
      server.origin,
    )(sliceSeconds);
    assertAllAnswered('shelfgate', outcome);
    length = 2 * outcome.requests + 1000;
    const storeMb = async (store: string) => (await server.metric('cache_bytes', store)) / 2 ** 20;
    const [copiesMb, answersMb] = [await storeMb('copies'), await storeMb('answers')];
    slices.push({ requests: outcome.requests, residentMb: server.residentMb(), copiesMb, answersMb });
    console.error(`  ${figure(outcome.rate)} a second, ${figure(server.residentMb())} MB`);
  }
  await checkAnswers(
    server,
    times(50, () => product(keyOf(below(size)))),
  );
  return { slices, peakMb: server.peakResidentMb() };
}

export default async function* (bench) {
  await bench.load(bench.largeCatalog);
  const { slices, peakMb } = await onStage(bench, 'soak', (stage) => soak(bench, stage));
  const fifths = times(5, (n) => slices.slice((n * slices.length) / 5, ((n + 1) * slices.length) / 5));
  const levels = fifths.map((fifth) => median(fifth.map(({ residentMb }) => residentMb)));
  const growth = levels[4] / levels[1];
  yield {
    title: 'Memory in a soak',
    columns: ['Until second', 'Requests', 'Median RSS MB', 'Copies MB', 'Stored answers MB'],
    rows: fifths.map((fifth, n) =>
      [
        ((n + 1) * bench.options.soak) / 5,
        fifth.reduce((sum, { requests }) => sum + requests, 0),
        levels[n],
        fifth.at(-1).copiesMb,
        fifth.at(-1).answersMb,
      ].map(figure),
    ),
    summary: situations([
      'Resident memory in a soak, held to 512 MB',
      `${figure(levels[4])} MB after ${figure(bench.options.soak)} s, ${figure(peakMb)} MB at the peak`,
      `${figure(levels[1])} MB after ${figure(0.4 * bench.options.soak)} s`,
    ]),
    goals: [
      { goal: 'Under 450 MB resident', result: `${figure(peakMb)} MB at the peak`, met: peakMb < 450 },
      { goal: 'Flat: the last fifth at most 1.1x the second', result: ratio(growth), met: growth <= 1.1 },
    ],
  };
}
