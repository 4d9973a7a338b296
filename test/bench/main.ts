import { execFileSync } from 'node:child_process';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, InvalidArgumentError, Option, program } from 'commander';
import { postgresBin } from '../support/servers.ts';
import { catalogs, migrate } from './catalogs.ts';
import { contenders } from './contenders.ts';
import { groups } from './features/groups.ts';
import { loadCatalog } from './loading.ts';
import { openPostgres } from './postgres.ts';
import { goalLine, hardware, markdownOf, writeToDocs } from './report.ts';
import { onStage } from './stage.ts';
import { workloads } from './workloads.ts';

const gatewaySuites = [
  'throughput',
  'entities',
  'latency',
  'lone-write',
  'flood',
  'neighbours',
  'sale',
  'frozen-redis',
  'distance',
  'polling',
  'scale',
  'search-scale',
  'shop',
  'features',
  'subscribers',
  'soak',
];
/** These need no gateway, only an empty database. */
const databaseSuites = { import: 'Import', triggers: 'The cost of the triggers' };
const allSuites = [...gatewaySuites, ...Object.keys(databaseSuites)];

function count(text: string) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

program
  .name('npm run bench --')
  .description('Measures Shelfgate beside its peers. It needs Linux, two cores, Postgres, Redis and wrk.')
  .addArgument(
    new Argument('[suites...]').choices([...allSuites, 'search', 'all', 'load']).default(['throughput']),
  )
  .addOption(new Option('--workloads <names...>', 'run only these').choices(Object.keys(workloads)))
  .addOption(
    new Option('--servers <names...>', 'run only these for throughput').choices(Object.keys(contenders)),
  )
  .addOption(
    new Option('--features <groups...>', 'run only these for features')
      .choices(Object.keys(groups))
      .conflicts('write'),
  )
  .option('--baseline <folder>', 'compare product, cart and listing with this built checkout', (path) =>
    resolve(path),
  )
  .option(
    '--within <percent>',
    "one round only for a peer below this share of the fastest one's rate",
    count,
    70,
  )
  .option('--rounds <count>', 'rounds for each server', count, 7)
  .option('--seconds <count>', 'the length of a round', count, 2)
  .option('--warm-up <seconds>', 'load before the first round', count, 4)
  .option('--soak <seconds>', 'the length of the soak', count, 600)
  .addOption(
    new Option('--quick', 'only show that it runs, and never load the large catalog').implies({
      rounds: 1,
      seconds: 1,
      warmUp: 1,
      soak: 10,
    }),
  )
  .option('--catalog <file>', 'for search: the catalog file to make queries from', (path) => resolve(path))
  .option('--column <field=header...>', 'for search: as for `shelfgate import`')
  .option('--encoding <name>', 'for search: as for `shelfgate import`')
  .option('--currency <code>', "for search: that of the file's prices", 'USD')
  .option('--seed <number>', 'for search: which queries to make', count, 1)
  .option('--meilisearch <program>', 'for search: also measure this Meilisearch')
  .option('--keep <folder>', 'keep the loaded catalogs here for the next run', (path) => resolve(path))
  .option('--profile <folder>', 'write CPU profiles of Shelfgate here', (path) => resolve(path))
  .option('--source', 'run Shelfgate from src, with no build')
  .option('--verbose', "show the servers' logs")
  .addOption(
    new Option('--write', 'put the results in docs/performance.md').conflicts(['quick', 'profile', 'source']),
  )
  .addHelpText(
    'after',
    '\n`all` runs every suite. `load` only loads the usual catalogs, for use with --keep.',
  )
  .parse();
const options = program.opts();
const suites = program.processedArgs[0].includes('all') ? allSuites : program.processedArgs[0];

if (suites.includes('search') && !options.catalog) program.error('The search suite needs --catalog.');

const allowedCores = /Cpus_allowed_list:\s*(.+)/.exec(readFileSync('/proc/self/status', 'utf8'))[1];
const cores = allowedCores.match(/\d+/g);
if (cores.length < 2) program.error('The benchmark needs two cores.');
const output = (command: string, ...args: string[]) => execFileSync(command, args, { encoding: 'utf8' });
/** What this process starts inherits its cores. */
const runOn = (list: string) => output('taskset', '-a', '-c', '-p', list, String(process.pid));

const scratchFolder = mkdtempSync(join(tmpdir(), 'shelfgate-bench-'));
// Postgres may run as another user.
chmodSync(scratchFolder, 0o755);
process.on('exit', () => rmSync(scratchFolder, { recursive: true, force: true, maxRetries: 5 }));
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));

const buildIn = (folder: string, bin = 'dist/cli/bin.js') => ({ folder, bin: join(folder, bin) });
const builds = {
  shelfgate: buildIn(join(import.meta.dirname, '../..'), options.source && 'src/cli/bin.ts'),
  baseline: options.baseline && buildIn(options.baseline),
};
const loaded = new Set();

const bench = {
  options,
  builds,
  scratchFolder,
  dataFolder: options.keep ?? scratchFolder,
  serverCore: cores[0],
  largeCatalog: options.quick ? 'medium' : 'large',
  async load(catalog) {
    if (!loaded.has(catalog)) {
      runOn(allowedCores);
      const postgres = await openPostgres(bench.dataFolder);
      await loadCatalog(postgres, catalog, builds[catalog] ?? builds.shelfgate).finally(postgres.stop);
      loaded.add(catalog);
    }
    runOn(cores.at(-1));
  },
};

async function* sectionsOf(suite: string) {
  if (suite === 'load') {
    const unused = ['million', !options.baseline && 'baseline', options.quick && 'large'];
    for (const catalog in catalogs) if (!unused.includes(catalog)) await bench.load(catalog);
  } else if (!Object.hasOwn(databaseSuites, suite)) {
    if (!/^(search|shop|features)/.test(suite)) await bench.load('small');
    yield* (await import(`./suites/${suite}.ts`)).default(bench);
  } else {
    runOn(allowedCores);
    const { default: run } = await import(`./${suite}.ts`);
    yield onStage(bench, suite, async ({ postgres }) => {
      const url = await postgres.copy('template0', 'copy_empty');
      await migrate(url);
      return { title: databaseSuites[suite], ...(await run({ url, quick: options.quick === true })) };
    });
  }
}

function machine() {
  const version = (command: string) => /\d+\.[\d.]+/.exec(output(command, '--version'))[0];
  const software = `Postgres ${version(postgresBin('postgres'))} and Redis ${version('redis-server')}`;
  return `Measured on ${hardware}, with Node ${process.versions.node}, ${software}.`;
}

if (options.profile) mkdirSync(options.profile, { recursive: true });
if (!options.source) execFileSync('npm', ['run', '--silent', 'build'], { stdio: ['ignore', 2, 2] });

const verdicts = [];
function fail(title: string, error: Error) {
  console.error(error);
  verdicts.push(`- ${title} **failed**: ${error.message.split('\n')[0].slice(0, 200)}`);
  process.exitCode = 1;
}

for (const suite of suites) {
  const startedAt = performance.now();
  try {
    for await (const section of sectionsOf(suite)) {
      if (section.error) {
        fail(section.title, section.error);
        continue;
      }
      console.log(`\n### ${section.title}\n\n${markdownOf(section)}\n`);
      verdicts.push(...section.goals.map((goal) => `- ${section.title}. ${goalLine(goal)}`));
      if (options.write) writeToDocs(suite, section, machine());
    }
  } catch (error) {
    fail(suite, error);
  }
  console.error(`${suite} took ${Math.round((performance.now() - startedAt) / 1000)} s`);
}
console.log(`\n### Goals\n\n${verdicts.join('\n')}`);
