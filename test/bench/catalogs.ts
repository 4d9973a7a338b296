import { runCommand } from '../support/processes.ts';

/** The tenant `shop` of each database that the benchmark loads. */
export const catalogs = {
  small: { size: 100_000, variants: 0, hasStalls: true },
  /** The same products, in the format of the build that `--baseline` names. */
  baseline: { size: 100_000, variants: 0, hasStalls: true },
  /** Every variant is on sale, and has a price in the list `eur`. */
  boutique: { size: 10_000, variants: 8, hasLists: true },
  medium: { size: 25_000, variants: 4, hasStalls: true },
  large: { size: 250_000, variants: 4, hasStalls: true },
  million: { size: 1_000_000, variants: 0, hasStalls: true },
};
export const smallTenants = Array.from({ length: 999 }, (_, index) => `stall${index + 1}`);
/** The products of the first small tenant, and of each of the others. */
export const [smallTenantSize, stallSize] = [100, 10];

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
export const sizes = split('S M L XL');
export const colours = split('Black White Grey Navy Blue Green Olive Red Rust Pink Sand Brown');

/** `index` and `place` count from 0. */
export const keyOf = (index: number) => `SKU-${String(index).padStart(7, '0')}`;
export const variantKeyOf = (productKey: string, place: number) => `${productKey}-${place}`;

const keySql = "'SKU-' || lpad(i::text, 7, '0')";
const draw = (salt: number, below: number, of = 'i') =>
  `abs(hashint4extended(${of}, ${salt}) % ${below})::int`;
const textArray = (words: string[]) => `('{${words.join()}}'::text[])`;
const oneOf = (salt: number, words: string[]) => `${textArray(words)}[1 + ${draw(salt, words.length)}]`;
const pair = (name: string, value: string) => `jsonb_build_object('name', '${name}', 'value', ${value})`;
const priceSql = `100 + ${draw(2, 99_900)}`;

/** Every column has a value, and every fourth product an Arabic name. */
function productsSql(tenants: string[], numbers: string, hasVariants = false) {
  const [columns, values] = hasVariants
    ? ['attributes', `jsonb_build_array(${pair('Brand', `'Maker ' || ${draw(11, 20)}`)})`]
    : ['price_minor, in_stock', `${priceSql}, ${draw(3, 10)} > 0`];
  return `insert into shelfgate.products
      (tenant_id, key, name, slug, category, description, image_url, names, created_at, ${columns})
    select tenant, ${keySql}, name, replace(lower(name), ' ', '-') || '-' || i,
      'department-' || 1 + ${draw(1, categories.length)},
      'The ' || name || ' is made in small batches from carefully chosen materials, and finished by hand. '
        || 'It ships in recyclable packaging within two working days, with a two-year guarantee and free returns.',
      'https://images.example.com/' || tenant || '/' || i || '.jpg',
      case when i % 4 = 0 then jsonb_build_object('ar', ${oneOf(4, arabicWords)} || ' ' || ${draw(5, 1000)})
        else '{}' end,
      timestamptz '2024-01-01 00:00Z' + ${draw(6, 60_000_000)} * interval '1 second', ${values}
    from unnest(${textArray(tenants)}) tenant, ${numbers},
      concat_ws(' ', ${oneOf(7, adjectives)}, ${oneOf(8, materials)}, ${oneOf(9, nouns)}, ${draw(10, 1000)}) name`;
}

export const insertSql = (tenants: string[], from: number, count: number) =>
  productsSql(tenants, `generate_series(${from}, ${from + count - 1}) i`);

/** Variants go first, so that their product's words are indexed once. */
function batchSql({ variants, hasLists = false }, from: number, count: number) {
  if (variants === 0) return insertSql(['shop'], from, count);
  const numbers = `generate_series(${from}, ${from + count - 1}) i`;
  const each = `from ${numbers}, generate_series(0, ${variants - 1}) v`;
  const keys = `${keySql}, ${keySql} || '-' || v`;
  const price = `(${priceSql} + 100 * v)`;
  const colour = `${textArray(colours)}[1 + (${draw(12, colours.length)} + 5 * v) % ${colours.length}]`;
  const statements = [
    `insert into shelfgate.variants (tenant_id, product_key, key, position, sku, options, price_minor, in_stock)
      select 'shop', ${keys}, v, 'V' || 8 * i + v,
        jsonb_build_array(${pair('Size', `${textArray(sizes)}[1 + v % 4]`)}, ${pair('Colour', colour)}),
        ${price}, ${draw(3, 5, '8 * i + v')} > 0 ${each}`,
    productsSql(['shop'], numbers, true),
  ];
  if (hasLists) {
    statements.push(
      `insert into shelfgate.list_prices (tenant_id, list_id, product_key, variant_key, price_minor)
        select 'shop', 'eur', ${keys}, ${price} * 9 / 10 ${each}`,
      `insert into shelfgate.sale_prices (tenant_id, sale_key, product_key, variant_key, price_minor)
        select 'shop', 'season', ${keys}, ${price} * 4 / 5 ${each}`,
    );
  }
  return statements.join(';');
}

/** `first` runs before `batches`, which may run side by side. */
export function recipeOf(name: keyof typeof catalogs) {
  const catalog = catalogs[name];
  const batch = 2500;
  const tenants = textArray(['shop', ...(catalog.hasStalls ? smallTenants : [])]);
  const lists = `insert into shelfgate.price_lists (tenant_id, id, currency, digits) values ('shop', 'eur', 'EUR', 2);
    insert into shelfgate.sales (tenant_id, key, ends_at) values ('shop', 'season', '2099-01-01 00:00Z')`;
  return {
    first: `insert into shelfgate.tenants select unnest(${tenants}), 'USD', 2;
      insert into shelfgate.locales select id, 'ar' from shelfgate.tenants; ${catalog.hasLists ? lists : ''}`,
    batches: [
      ...(catalog.hasStalls
        ? [
            insertSql(smallTenants.slice(0, 1), 0, smallTenantSize),
            insertSql(smallTenants.slice(1), 0, stallSize),
          ]
        : []),
      ...Array.from({ length: catalog.size / batch }, (_, n) => batchSql(catalog, n * batch, batch)),
    ],
  };
}

/** Runs a command of the `shelfgate` that `bin` starts, which by default is this checkout's source. */
export async function runShelfgate(url: string, args: string[], bin?: string) {
  const command = bin && [process.execPath, bin];
  const { code, stderr } = await runCommand(args, { env: { DATABASE_URL: url }, command });
  if (code !== 0) throw new Error(`${args[0]} failed: ${stderr}`);
}

export const migrate = (url: string, bin?: string) => runShelfgate(url, ['migrate'], bin);
