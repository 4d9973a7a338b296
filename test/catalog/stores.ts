import { joinedRows } from './joined-shop.ts';
import { sales } from './reference.ts';

/** Inserts rows, which all have the same members, under those columns. */
export async function insertRows(sql, table, rows) {
  if (rows.length === 0) return;
  const columns = Object.keys(rows[0]).join(', ');
  await sql(
    `insert into ${table} (${columns}) select ${columns} from json_populate_recordset(null::${table}, $1)`,
    [JSON.stringify(rows)],
  );
}

export const variantsOf = (catalog) =>
  catalog.flatMap((product) =>
    product.variants.map((variant, position) => ({ ...variant, product, position })),
  );

/** Writes a random catalog to the built-in tables by plain SQL. */
export async function storeBuiltIn(sql, tenant_id, catalog) {
  const insert = (table, rows) =>
    insertRows(
      sql,
      `shelfgate.${table}`,
      rows.map((row) => ({ tenant_id, ...row })),
    );
  const own = (variant) => ({
    price_minor: variant?.prices.default ?? null,
    in_stock: variant?.inStock ?? null,
  });
  const variants = variantsOf(catalog);
  const priced = (variant, price_minor) => ({
    product_key: variant.product.key,
    variant_key: variant.key,
    price_minor,
  });

  await insert('price_lists', [
    { id: 'euro', currency: 'EUR', digits: 2, over_id: null },
    { id: 'trade', currency: 'USD', digits: 2, over_id: 'default' },
  ]);
  await insert(
    'products',
    catalog.map(({ key, name, isDraft, categories, attributes, hasVariants, variants }) => ({
      key,
      name,
      status: isDraft ? 'DRAFT' : 'ACTIVE',
      category: categories[0] ?? null,
      more_categories: categories.slice(1),
      attributes,
      ...own(hasVariants ? undefined : variants[0]),
    })),
  );
  await insert(
    'variants',
    variants
      .filter(({ product }) => product.hasVariants)
      .map((it) => ({
        key: it.key,
        product_key: it.product.key,
        position: it.position,
        options: it.options,
        ...own(it),
      })),
  );
  await insert(
    'list_prices',
    variants.flatMap((variant) =>
      Object.entries(variant.prices)
        .filter(([list]) => list !== 'default')
        .map(([list_id, amount]) => ({ list_id, ...priced(variant, amount) })),
    ),
  );
  for (const [key, { list, starts, ends }] of Object.entries(sales)) {
    await sql(
      `insert into shelfgate.sales (tenant_id, key, list_id, starts_at, ends_at)
      values ($1, $2, $3, now() + $4::interval, now() + $5::interval)`,
      [tenant_id, key, list, starts, ends],
    );
  }
  await insert(
    'sale_prices',
    variants.flatMap((variant) =>
      Object.entries(variant.sales).map(([sale_key, amount]) => ({ sale_key, ...priced(variant, amount) })),
    ),
  );
}

/** The same in the tables of the joined shop, which has no list over another, and whose stock is always known. */
export async function storeJoined(sql, shop, catalog) {
  const currencies = { default: 'usd', euro: 'eur' };
  const priceRows = ({ prices, sales: amounts }) => [
    ...Object.entries(prices).flatMap(([list, cents]) =>
      currencies[list] ? { currency: currencies[list], promo: '', cents } : [],
    ),
    ...Object.entries(amounts).map(([promo, cents]) => ({
      currency: currencies[sales[promo].list],
      promo,
      cents,
    })),
  ];
  const products = catalog.map((product) => ({
    ...product,
    variants: product.variants.map((variant) => ({ ...variant, prices: priceRows(variant) })),
  }));
  for (const [table, [, rows]] of Object.entries(joinedRows(shop, products)))
    await insertRows(sql, table, rows);
  for (const [id, { starts, ends }] of Object.entries(sales)) {
    await sql('insert into promos values ($1, now() + $2::interval, now() + $3::interval)', [
      id,
      starts,
      ends,
    ]);
  }
}
