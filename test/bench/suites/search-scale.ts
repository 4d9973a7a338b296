import { ok } from 'node:assert';
import { sqlOn } from '../../support/servers/postgres.ts';
import { adjectives, insertSql, migrate, nouns, smallTenantSize, smallTenants } from '../catalogs.ts';
import { figure, median, ratio } from '../figures.ts';
import { ask, card, shopper, signIn } from '../requests.ts';
import { onStage } from '../stage.ts';

const query = `query ($search: String) { products(search: $search) { nodes { ${card} } } }`;
const swapped = (word: string) => word[0] + word[2] + word[1] + word.slice(3);
const kinds = {
  'One word': [...nouns.slice(0, 12), ...adjectives.slice(0, 4)],
  'One letter': [...'bcdehlmprstw'],
  'Two words': nouns.slice(0, 10).map((noun, index) => `${adjectives[index]} ${noun}`),
  'One word with a typo': nouns.slice(0, 10).map(swapped),
};

/** For each kind of search, each one's best time over the rounds. Every round starts with nothing cached. */
async function measure({ start }, catalog: string, caller, rounds: number) {
  const best = {};
  for (let round = 0; round < rounds; round++) {
    const { origin, stop } = await start('shelfgate', {
      catalog,
      env: { REDIS_PREFIX: `${catalog}${round}:` },
    });
    const find = (search: string) => ask(origin, { ...caller, query, variables: { search } });
    for (let number = 0; number < 100; number++) await find(`${nouns.at(-1)} ${number}`);
    for (const search of Object.values(kinds).flat()) {
      const sentAt = performance.now();
      const { products } = await find(search);
      best[search] = Math.min(performance.now() - sentAt, best[search] ?? Infinity);
      ok(caller !== shopper || products.nodes.length === 24, `A full page for ${search}`);
    }
    await stop();
  }
  return Object.values(kinds).map((searches) => searches.map((search) => best[search]));
}

export default async function* (bench) {
  const catalog = bench.options.quick ? 'small' : 'million';
  await bench.load(catalog);
  const rounds = Math.min(bench.options.rounds, 3);
  const [large, beside, alone] = await onStage(bench, 'search-scale', async (stage) => {
    const [stall] = smallTenants;
    const url = await stage.postgres.copy('template0', 'copy_alone');
    await migrate(url);
    await sqlOn(url)(
      `insert into shelfgate.tenants values ('${stall}', 'USD', 2); ${insertSql([stall], 0, smallTenantSize)}; analyze`,
    );
    return [
      await measure(stage, catalog, shopper, rounds),
      await measure(stage, catalog, signIn(stall), rounds),
      await measure(stage, 'copy_alone', signIn(stall), rounds),
    ];
  });
  const slowest = Math.max(...large[0], ...large[1]);
  const growth = Math.max(...beside.map((times, kind) => median(times) / median(alone[kind])));
  yield {
    title: 'The first page of a cold search',
    columns: [
      'Search',
      '1,000,000 products, median ms',
      'slowest ms',
      `${smallTenantSize} products alone, ms`,
      'beside the million, ms',
    ],
    rows: Object.keys(kinds).map((title, kind) => [
      title,
      ...[median(large[kind]), Math.max(...large[kind]), median(alone[kind]), median(beside[kind])].map(
        figure,
      ),
    ]),
    goals: [
      {
        goal: 'One word or one letter takes under 50 ms',
        result: `${figure(slowest)} ms at worst`,
        met: slowest < 50,
      },
      {
        goal: "A small tenant's search at most doubles beside a million",
        result: ratio(growth),
        met: growth <= 2,
      },
    ],
  };
}
