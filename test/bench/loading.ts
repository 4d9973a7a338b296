import { hash } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { sqlOn } from '../support/servers/postgres.ts';
import { type catalogs, migrate, recipeOf } from './catalogs.ts';

/** A checkout, and the file that starts its `shelfgate`. */
export interface Build {
  folder: string;
  bin: string;
}

/**
 * What a load goes faster without, as SQL to take each away and to put it back: indexes that no trigger reads,
 * triggers that only check keys, and the one that would index a product's words a second time. An empty index
 * keeps each one's name, since a trigger may tidy it.
 */
const dispensable = `
  select format('drop index %s; %s where false', indexrelid::regclass, split_part(definition, ' WHERE ', 1)) as remove,
    format('drop index %s; %s', indexrelid::regclass, definition) as restore
  from pg_index join pg_class c on c.oid = indexrelid, pg_get_indexdef(indexrelid) definition
  where relnamespace = 'shelfgate'::regnamespace and not indisunique and relname ~ '^(products|variants|search)_'
    and relname not in ('variants_by_product', 'search_documents_outdated')
  union all
  select format('alter table %s disable trigger %I', tgrelid::regclass, tgname),
    format('alter table %s enable %s trigger %I', tgrelid::regclass, case tgenabled when 'A' then 'always' end, tgname)
  from pg_trigger where tgname in ('follow_insert', 'guard_insert')
    or tgname = 'search_insert' and tgrelid = to_regclass('shelfgate.variants')`;

/** Lists the work in the table `pending`, so that an interrupted load resumes. */
async function plan(build: Build, url: string, { first, batches }) {
  const sql = sqlOn(url);
  await migrate(url, build.bin);
  await sql(first);
  // Now that a locale is in use, this adds its index.
  await migrate(url, build.bin);
  const parts = await sql(dispensable);
  await sql(parts.map(({ remove }) => remove).join(';'));
  await sql(
    'create table pending as select * from unnest($1::text[]) with ordinality as steps (step, place)',
    [[...batches, ...parts.map(({ restore }) => restore)]],
  );
}

async function twoAtATime(sql, steps) {
  const waiting = steps.values();
  const work = async () => {
    for (const { step, place } of waiting) await sql(`${step}; delete from pending where place = ${place}`);
  };
  await Promise.all([work(), work()]);
}

/** Loads the database `name`, unless it is there and was made from the same migrations and recipe. */
export async function loadCatalog(postgres, name: keyof typeof catalogs, build: Build) {
  const migrations = globSync(join(build.folder, 'schema/migrations/*.sql')).sort();
  const recipe = recipeOf(name);
  const version = hash(
    'sha256',
    JSON.stringify([migrations.map((file) => readFileSync(file, 'utf8')), recipe, dispensable]),
  );
  const label = (text: string) => postgres.sql(`comment on database ${name} is '${text}'`);
  const [found] = await postgres.sql(
    "select shobj_description(oid, 'pg_database') as label from pg_database where datname = $1",
    [name],
  );
  const url = postgres.urlOf(name);
  // Generated triggers can change with no migration.
  if (found?.label === `${version} loaded`) return migrate(url, build.bin);

  const startedAt = performance.now();
  console.error(`Loading the catalog "${name}"`);
  const sql = sqlOn(url);
  if (found?.label !== version) {
    await plan(build, await postgres.copy('template0', name), recipe);
    await label(version);
  }
  await twoAtATime(
    sql,
    await sql('select * from pending where place <= $1 order by place', [recipe.batches.length]),
  );
  await twoAtATime(sql, await sql('select * from pending order by place'));
  await migrate(url, build.bin);
  await sql('vacuum (freeze, analyze)');
  await label(`${version} loaded`);
  console.error(`  ${Math.round((performance.now() - startedAt) / 1000)} s`);
}
