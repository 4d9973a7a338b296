import { idOf, money, orders, pageOf } from './format.js';

/** The lowest sale in force for the variant `v`. */
const withSale = `left join lateral (
  select sp.price_minor, s.ends_at from shelfgate.sale_prices sp
  join shelfgate.sales s on (s.tenant_id, s.key) = (sp.tenant_id, sp.sale_key)
  where (sp.tenant_id, sp.product_key, sp.variant_key) = (v.tenant_id, v.product_key, v.key) and s.list_id = 'default'
    and sp.price_minor < v.price_minor and tstzrange(s.starts_at, s.ends_at) @> now()
  order by 1 limit 1) sale on true`;

const variantJson = `json_build_object('key', v.key, 'sku', v.sku, 'inStock', v.in_stock, 'options', v.options,
  'regular', v.price_minor::text, 'reduced', sale.price_minor::text, 'endsAt', sale.ends_at,
  'lists', array(select json_build_array(l.id, lp.price_minor::text, l.currency) from shelfgate.list_prices lp
    join shelfgate.price_lists l on (l.tenant_id, l.id) = (lp.tenant_id, lp.list_id)
    where (lp.tenant_id, lp.product_key, lp.variant_key) = (v.tenant_id, v.product_key, v.key)))`;

function variantOf(tenant, { key, sku, inStock, options, regular, reduced, endsAt, lists }) {
  return {
    id: idOf('Variant', tenant, key),
    key,
    sku,
    inStock,
    selectedOptions: options,
    price: money(reduced ?? regular),
    compareAtPrice: reduced && money(regular),
    saleEndsAt: endsAt && new Date(endsAt).toISOString(),
    lists: Object.fromEntries(lists.map(([list, minor, currency]) => [list, money(minor, currency)])),
  };
}

function productOf(tenant, row) {
  const variants = row.variants.map((variant) => variantOf(tenant, variant));
  const cheapest = variants.reduce((best, next) => (+next.price.amount < +best.price.amount ? next : best));
  const pairs = Map.groupBy(
    variants.flatMap(({ selectedOptions }) => selectedOptions),
    ({ name }) => name,
  );
  return {
    ...row,
    id: idOf('Product', tenant, row.key),
    variants,
    options: Array.from(pairs, ([name, all]) => ({
      name,
      values: [...new Set(all.map(({ value }) => value))],
    })),
    inStock: variants.some(({ inStock }) => inStock),
    price: cheapest.price,
    compareAtPrice: cheapest.compareAtPrice,
  };
}

/** The reads of a catalog whose products have variants, sales and price lists. Each is one statement. */
export function variantReads(pool) {
  const byKey = (name, text, format) => async (tenant, keys) => {
    const { rows } = await pool.query({ name, text, values: [tenant, keys] });
    const found = new Map(rows.map((row) => [row.key, format(tenant, row)]));
    return keys.map((key) => found.get(key) ?? null);
  };
  return {
    products: byKey(
      'aggregates',
      `select key, slug, name, names, description, image_url as "imageUrl", category,
        (select json_agg(${variantJson} order by v.position) from shelfgate.variants v ${withSale}
          where (v.tenant_id, v.product_key) = (p.tenant_id, p.key)) as variants
      from shelfgate.products p where tenant_id = $1 and key = any ($2)`,
      productOf,
    ),

    variants: byKey(
      'variants',
      `select v.key, ${variantJson} as variant,
        json_build_object('key', p.key, 'name', p.name, 'imageUrl', p.image_url) as product
      from shelfgate.variants v join shelfgate.products p on (p.tenant_id, p.key) = (v.tenant_id, v.product_key)
      ${withSale} where v.tenant_id = $1 and v.key = any ($2)`,
      (tenant, { variant, product }) => ({ ...variantOf(tenant, variant), product }),
    ),

    /** With its count and facets. It filters by categories, and by one value of each option. */
    async page(tenant, { filter, sort, first }) {
      const options = (filter.attributes ?? []).map(({ name, values: [value] }) => ({ name, value }));
      const { rows } = await pool.query(
        `with matches as (
          select p.key, sort_name, created_at, category, attributes || options as pairs,
            coalesce(sale.price_minor, v.price_minor) as price
          from shelfgate.products p join shelfgate.variants v on (v.tenant_id, v.product_key) = (p.tenant_id, p.key)
          ${withSale} where p.tenant_id = $1 and category = any ($2) and options @> $3)
        select count(distinct key)::int as total, min(price)::text as lowest, max(price)::text as highest,
          array(select json_build_object('key', key, 'name', sort_name) from matches
            group by key, sort_name, created_at order by ${orders[sort]} limit $4) as found,
          array(select json_build_object('category', category, 'count', count(distinct key)) from matches
            group by category order by count(distinct key) desc, category) as categories,
          array(select json_build_object('name', name, 'value', value, 'count', count(distinct key))
            from matches, jsonb_to_recordset(pairs) as pair (name text, value text)
            group by name, value order by name, count(distinct key) desc, value) as counts
        from matches`,
        [tenant, filter.categories, JSON.stringify(options), first + 1],
      );
      const [{ total, lowest, highest, found, categories, counts }] = rows;
      const attributes = Array.from(
        Map.groupBy(counts, ({ name }) => name),
        ([name, values]) => ({ name, values }),
      );
      const facets = { categories, attributes, lowest: money(lowest), highest: money(highest) };
      return { ...pageOf(found, first), totalCount: total, facets };
    },
  };
}
