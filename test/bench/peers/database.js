import { hash } from 'node:crypto';
import pg from 'pg';
import { idOf, money, orders, pageOf } from './format.js';
import { variantReads } from './variants.js';

const columns = 'p.key, slug, name, names, description, image_url, category, in_stock, price_minor';

const hasWords =
  'key in (select key from shelfgate.search_documents where tenant_id = $1 and words @@ $2::tsquery)';

/** Every word as typed, the last as a prefix, in Shelfgate's own index. */
function wordsQuery(tenant, search) {
  const tag = hash('sha256', tenant).slice(0, 5);
  return `${search.toLowerCase().replaceAll(/\S+/g, `${tag}$&`).replaceAll(' ', ' & ')}:*`;
}

/** All formatting is done here, once, so that a cached product needs no resolver to run. */
function productOf(tenant, { image_url, in_stock, price_minor, ...row }) {
  return {
    id: idOf('Product', tenant, row.key),
    ...row,
    imageUrl: image_url,
    inStock: in_stock,
    price: money(price_minor),
  };
}

function inKeyOrder(tenant, keys, rows) {
  const byKey = new Map(rows.map((row) => [row.key, productOf(tenant, row)]));
  return keys.map((key) => byKey.get(key) ?? null);
}

/** A catalog without variants is read by simpler statements. */
export function openDatabase(connectionString, hasVariants = false) {
  const pool = new pg.Pool({ connectionString, max: 10 });
  return {
    async products(tenant, keys) {
      const { rows } = await pool.query({
        name: 'products',
        text: `select ${columns} from shelfgate.products p where tenant_id = $1 and key = any ($2)`,
        values: [tenant, keys],
      });
      return inKeyOrder(tenant, keys, rows);
    },

    async page(tenant, { search, filter, sort, first }) {
      const { rows } = await pool.query(
        `select key, sort_name from shelfgate.products
        where tenant_id = $1 and ${search ? hasWords : '$2::text is null'}
          and ($3::text[] is null or category = any ($3))
        order by ${orders[sort]} limit $4`,
        [tenant, search && wordsQuery(tenant, search), filter?.categories, first + 1],
      );
      return pageOf(rows, first);
    },

    /** One statement, which changes every row or none. Null if a key has no product. */
    async setPrices(tenant, prices) {
      const keys = prices.map(({ key }) => key);
      const { rows } = await pool.query(
        `with locked as (
          select from shelfgate.products where tenant_id = $1 and key = any ($2) order by key for no key update)
        update shelfgate.products p set price_minor = wanted.amount * 100
        from unnest($2::text[], $3::numeric[]) as wanted (key, amount)
        where tenant_id = $1 and p.key = wanted.key and (select count(*) from locked) = cardinality($2)
        returning ${columns}`,
        [tenant, keys, prices.map(({ amount }) => amount)],
      );
      return rows.length === keys.length ? inKeyOrder(tenant, keys, rows) : null;
    },

    ...(hasVariants && variantReads(pool)),

    close: () => pool.end(),
  };
}
