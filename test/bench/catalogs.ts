import { hash } from 'node:crypto';
import { globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runCommand } from '../support/processes.ts';
import { sqlOn } from '../support/servers/postgres.ts';

/** The products of the tenant `shop` in each loaded database. Both also have the small tenants. */
export const catalogSizes = { small: 100_000, large: 1_000_000 };
export const smallTenants = Array.from({ length: 999 }, (_, index) => `stall${index + 1}`);
export const smallTenantSize = 100;

const split = (words: string) => words.trim().split(/\s+/);
export const adjectives =
  split(`Classic Modern Rustic Compact Deluxe Vintage Slim Rugged Soft Bright Quiet Folding
  Portable Woven Polished Matte Nordic Coastal Urban Alpine Studio Travel Heritage Everyday Premium`);
const materials = split(`Oak Steel Linen Cotton Copper Walnut Marble Bamboo Leather Wool Glass Ceramic Brass
  Canvas Cork Maple Slate Velvet Rattan Denim`);
export const nouns =
  split(`Lamp Chair Table Kettle Blanket Mirror Basket Shelf Clock Vase Stool Bench Pillow Rug Mug
  Bowl Tray Desk Jacket Scarf Backpack Wallet Bottle Planter Lantern Speaker Notebook Umbrella Apron Teapot Skillet
  Hammock Cabinet Curtain Towel Candle Frame Pitcher Sandal Helmet`);
const arabicWords = split('مصباح كرسي طاولة إبريق بطانية مرآة سلة رف ساعة مزهرية وسادة سجادة كوب وعاء حقيبة');
export const categories = Array.from({ length: 50 }, (_, index) => `department-${index + 1}`);

/** `index` counts from 0. */
export const keyOf = (index: number) => `SKU-${String(index).padStart(7, '0')}`;

const draw = (salt: number, below: number) => `abs(hashint4extended(i, ${salt}) % ${below})::int`;
const oneOf = (salt: number, words: string[]) =>
  `('{${words.join()}}'::text[])[1 + ${draw(salt, words.length)}]`;

/** Every column has a value, and every fourth product an Arabic name. */
export function insertSql(tenants: string[], from: number, count: number) {
  return `insert into shelfgate.products
      (tenant_id, key, name, slug, category, price_minor, description, image_url, in_stock, names, created_at)
    select tenant, 'SKU-' || lpad(i::text, 7, '0'), name, replace(lower(name), ' ', '-') || '-' || i,
      'department-' || 1 + ${draw(1, categories.length)}, 100 + ${draw(2, 99_900)},
      'The ' || name || ' is made in small batches from carefully chosen materials, and finished by hand. '
        || 'It ships in recyclable packaging within two working days, with a two-year guarantee and free returns.',
      'https://images.example.com/' || tenant || '/' || i || '.jpg', ${draw(3, 10)} > 0,
      case when i % 4 = 0 then jsonb_build_object('ar', ${oneOf(4, arabicWords)} || ' ' || ${draw(5, 1000)})
        else '{}' end,
      timestamptz '2024-01-01 00:00Z' + ${draw(6, 60_000_000)} * interval '1 second'
    from unnest('{${tenants.join()}}'::text[]) tenant, generate_series(${from}, ${from + count - 1}) i,
      concat_ws(' ', ${oneOf(7, adjectives)}, ${oneOf(8, materials)}, ${oneOf(9, nouns)}, ${draw(10, 1000)}) name`;
}

export async function migrate(url: string) {
  const { code, stderr } = await runCommand(['migrate'], { env: { DATABASE_URL: url } });
  if (code !== 0) throw new Error(`migrate failed: ${stderr}`);
}

function insertions(size: number) {
  const batch = 25_000;
  const batches = Array.from({ length: size / batch }, (_, n) => insertSql(['shop'], n * batch, batch));
  return [insertSql(smallTenants, 0, smallTenantSize), ...batches];
}

/** Lists the work in the table `pending`, with the indexes last, so that an interrupted load resumes. */
async function plan(url: string, size: number) {
  const sql = sqlOn(url);
  await migrate(url);
  await sql("insert into shelfgate.tenants select unnest($1::text[]), 'USD', 2", [['shop', ...smallTenants]]);
  await sql("insert into shelfgate.locales select id, 'ar' from shelfgate.tenants");
  // Now that a locale is in use, this adds its index.
  await migrate(url);
  const indexes =
    await sql(`select indexrelid::regclass::text as name, pg_get_indexdef(indexrelid) as definition
    from pg_index where indrelid = 'shelfgate.products'::regclass and not indisunique`);
  await sql(`drop index ${indexes.map(({ name }) => name).join()}`);
  await sql(
    'create table pending as select * from unnest($1::text[]) with ordinality as steps (step, place)',
    [[...insertions(size), ...indexes.map(({ definition }) => definition)]],
  );
}

/** Loads the database `name`, unless it is there and was made from the same migrations and generator. */
export async function loadCatalog(postgres, name: keyof typeof catalogSizes) {
  const migrations = globSync(join(import.meta.dirname, '../../schema/migrations/*.sql')).sort();
  const recipe = [...migrations.map((file) => readFileSync(file, 'utf8')), ...insertions(catalogSizes[name])];
  const version = hash('sha256', recipe.join());
  const label = (text: string) => postgres.sql(`comment on database ${name} is '${text}'`);
  const [found] = await postgres.sql(
    "select shobj_description(oid, 'pg_database') as label from pg_database where datname = $1",
    [name],
  );
  if (found?.label === `${version} loaded`) return;

  console.error(`Loading ${catalogSizes[name].toLocaleString('en')} products`);
  const url = postgres.urlOf(name);
  const sql = sqlOn(url);
  if (found?.label !== version) {
    await plan(await postgres.copy('template0', name), catalogSizes[name]);
    await label(version);
  }
  const steps = await sql('select * from pending order by place');
  const work = async () => {
    for (let next = steps.shift(); next; next = steps.shift()) {
      await sql(`${next.step}; delete from pending where place = ${next.place}`);
    }
  };
  await Promise.all([work(), work()]);
  await sql('vacuum (freeze, analyze)');
  await label(`${version} loaded`);
}
