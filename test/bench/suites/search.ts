import { currencyOf } from '../../../src/domain/money.ts';
import { runCommand } from '../../support/processes.ts';
import { sqlOn } from '../../support/servers/postgres.ts';
import { migrate } from '../catalogs.ts';
import { figure, median } from '../figures.ts';
import { ask, shopper } from '../requests.ts';
import { startMeilisearch } from '../search/meilisearch.ts';
import { indexed, queriesFor, ruleSets, wordsOf } from '../search/queries.ts';
import { onStage } from '../stage.ts';

const query = 'query ($search: String) { products(search: $search, first: 10) { nodes { key name } } }';
const percent = (share: number) => `${(100 * share).toFixed(1)}%`;
const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

async function load(postgres, { catalog, column = [], encoding, currency }) {
  const url = await postgres.copy('template0', 'copy_search');
  await migrate(url);
  const sql = sqlOn(url);
  await sql("insert into shelfgate.tenants values ('shop', $1, $2)", [currency, currencyOf(currency).digits]);
  const flags = [
    ...column.flatMap((pair) => ['--column', pair]),
    ...(encoding ? ['--encoding', encoding] : []),
  ];
  const { code, stderr } = await runCommand(
    ['import', catalog, '--tenant', 'shop', '--skip-invalid', ...flags],
    {
      env: { DATABASE_URL: url },
    },
  );
  if (code !== 0) throw new Error(`import failed: ${stderr}`);
  await sql('vacuum (analyze)');
  return indexed(
    await sql(`select key, array_remove(name || array(select value from jsonb_each_text(names)), null) as names
      from shelfgate.products order by key`),
  );
}

/** Each query's first ten keys, and its best time over the rounds. `open` gives a finder with nothing cached. */
async function run(open, { queries, warmUp }, rounds: number) {
  const results = new Map();
  for (let round = 0; round < rounds; round++) {
    const { find, stop } = await open(round);
    for (const text of warmUp) await find(text);
    for (const text of queries) {
      const sentAt = performance.now();
      const keys = await find(text);
      results.set(text, {
        keys,
        ms: Math.min(performance.now() - sentAt, results.get(text)?.ms ?? Infinity),
      });
    }
    await stop?.();
  }
  return results;
}

function score(products, queries, results) {
  const found = ({ text }) => results.get(text).keys.map((key) => products.byKey.get(key));
  const hasWords = ({ key, names }, words) => {
    const text = wordsOf([key, ...names].join(' ')).join('');
    return words.every((word) => text.includes(word));
  };
  const misses = queries.filter((it) => !found(it).some(({ names }) => names.includes(it.name)));
  return {
    misses: misses.map((it) => `${it.text} (${it.name}): ${found(it)[0]?.names.join(' / ')}`),
    recall: 1 - misses.length / queries.length,
    precision: mean(queries.map((it) => mean(found(it).map((one) => Number(hasWords(one, it.meant)))) || 0)),
    ms: median(queries.map(({ text }) => results.get(text).ms)),
  };
}

async function measure({ postgres, start }, options) {
  const products = await load(postgres, options);
  const draw = (title: string, rule, count = options.quick ? 5 : 100) => ({
    title,
    queries: queriesFor(products, rule, `${options.seed} ${title}`, count),
  });
  const exact = draw('Exact', undefined, options.quick ? 5 : 400);
  const sets = Object.entries(ruleSets).map(([name, rules]) => {
    const kinds = Object.entries(rules)
      .map(([title, rule]) => draw(title, rule))
      .filter(({ queries }) => queries.length > 0);
    return {
      kinds,
      all: { title: `**All ${name} mistakes**`, queries: kinds.flatMap(({ queries }) => queries) },
    };
  });
  const textsOf = (groups) => new Set(groups.flatMap(({ queries }) => queries.map(({ text }) => text)));
  const queries = textsOf([exact, ...sets.map(({ all }) => all)]);
  const warmUp = textsOf([draw('warm', undefined), draw('up', ruleSets.common['A typo'])]).difference(
    queries,
  );

  const engines = {
    async Shelfgate(round) {
      const { origin, stop } = await start('shelfgate', {
        catalog: 'copy_search',
        env: { REDIS_PREFIX: `round${round}:` },
      });
      const find = async (search) =>
        (await ask(origin, { ...shopper, query, variables: { search } })).products.nodes.map(
          ({ key }) => key,
        );
      return { find, stop };
    },
  };
  const peer = options.meilisearch && (await startMeilisearch(options.meilisearch, products.all));
  if (peer) engines.Meilisearch = () => ({ find: peer.find });
  const results = [];
  try {
    for (const open of Object.values(engines))
      results.push(await run(open, { queries, warmUp }, Math.min(options.rounds, 3)));
  } finally {
    await peer?.stop();
  }

  const groups = [exact, ...sets.flatMap(({ kinds, all }) => [...kinds, all])];
  const own = ({ queries }) => score(products, queries, results[0]);
  if (options.verbose)
    for (const group of [exact, ...sets.map(({ all }) => all)])
      console.error(group.title, own(group).misses.join('\n'));
  const [typed, common] = [own(exact), own(sets[0].all)];
  return {
    title: `Search on ${products.all.length.toLocaleString('en')} products, seed ${options.seed}`,
    columns: [
      'Queries',
      'Count',
      ...Object.keys(engines).flatMap((name) => [`${name}, recall`, 'precision', 'median ms']),
    ],
    rows: groups.map(({ title, queries }) => [
      title,
      String(queries.length),
      ...results
        .map((it) => score(products, queries, it))
        .flatMap(({ recall, precision, ms }) => [percent(recall), percent(precision), figure(ms)]),
    ]),
    goals: [
      {
        goal: 'Recall in the first ten is 97% or more',
        result: percent(common.recall),
        met: common.recall >= 0.97,
      },
      { goal: 'A cold exact query takes under 5 ms', result: `${figure(typed.ms)} ms`, met: typed.ms < 5 },
      {
        goal: 'A cold corrected query takes under 15 ms',
        result: `${figure(common.ms)} ms`,
        met: common.ms < 15,
      },
    ],
  };
}

export default async function* (bench) {
  yield await onStage(bench, 'search', (stage) => measure(stage, bench.options));
}
