import pg from 'pg';

export const pairs = (name: string, value) => (value === null ? [] : [{ name, value }]);

function productInput({ brand, variants, ...own }) {
  const [{ key, price, inStock }] = variants;
  if (key === own.key) return { ...own, price, inStock };
  return {
    ...own,
    attributes: [{ name: 'Brand', values: [brand] }],
    variants: variants.map(({ size, ...variant }) => ({ ...variant, selectedOptions: pairs('Size', size) })),
  };
}

/** The mutation that makes a shelf's change. */
export function mutationFor({ kind, keys, rows }) {
  const call = (signature: string, field: string, input) => ({
    query: `mutation ($input: ${signature}) { outcome: ${field} { userErrors { message } } }`,
    variables: { input },
  });
  if (kind === 'delete') return call('[String!]!', 'deleteProducts(keys: $input)', keys);
  if (kind === 'upsert')
    return call('[ProductInput!]!', 'upsertProducts(products: $input)', rows.map(productInput));
  const prices = rows.flatMap((row) => row.variants).map(({ key, price }) => ({ key, amount: price }));
  return call('[PriceInput!]!', 'setPrices(input: { prices: $input })', prices);
}

export const minor = (price: string) => price.replace('.', '');
export const listOf = (texts: string[]) => texts.map(pg.escapeLiteral).join(', ');

/** Inserts rows, or updates those of them that differ and no other. `identity` names the unique columns. */
export function upsertSql(table: string, identity: string[], rows) {
  if (rows.length === 0) return '';
  const columns = Object.keys(rows[0]);
  const of = (row: string) => `row(${columns.map((column) => `${row}.${column}`)})`;
  return `insert into ${table} as stored (${columns})
    select ${columns} from json_populate_recordset(null::${table}, ${pg.escapeLiteral(JSON.stringify(rows))})
    on conflict (${identity}) do update set (${columns}) = ${of('excluded')} where ${of('stored')} is distinct from ${of('excluded')};`;
}

/** The built-in tables. A storage's `sqlFor` gives the statements that make a shelf's change. */
export const builtInStorage = {
  takesMutations: true,
  setUp: (sql) =>
    sql(
      "insert into shelfgate.tenants (id, currency, digits) values ('north', 'USD', 2), ('south', 'USD', 2)",
    ),
  sqlFor(tenant_id: string, { kind, keys, rows }) {
    const ofTenant = `tenant_id = '${tenant_id}'`;
    if (kind === 'delete')
      return `delete from shelfgate.products where ${ofTenant} and key in (${listOf(keys)})`;
    const own = (variant) => ({
      in_stock: variant?.inStock ?? null,
      price_minor: variant ? minor(variant.price) : null,
    });
    const products = rows.map(({ brand, variants, ...row }) => ({
      tenant_id,
      ...row,
      attributes: pairs('Brand', brand),
      ...own(variants.find(({ key }) => key === row.key)),
    }));
    const variants = rows.flatMap((row) =>
      row.variants
        .filter(({ key }) => key !== row.key)
        .map((it, position) => ({
          tenant_id,
          key: it.key,
          product_key: row.key,
          position,
          options: pairs('Size', it.size),
          ...own(it),
        })),
    );
    return `${upsertSql('shelfgate.products', ['tenant_id', 'key'], products)}
      ${upsertSql('shelfgate.variants', ['tenant_id', 'key'], variants)}
      delete from shelfgate.variants where ${ofTenant} and product_key in (${listOf(rows.map(({ key }) => key))})
        and key not in (${listOf(['', ...variants.map(({ key }) => key)])})`;
  },
};
