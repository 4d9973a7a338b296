/** The mutation that makes a shelf's change. */
export function mutationFor({ kind, keys, rows }) {
  const call = (signature: string, field: string, input) => ({
    query: `mutation ($input: ${signature}) { outcome: ${field} { userErrors { message } } }`,
    variables: { input },
  });
  if (kind === 'delete') return call('[String!]!', 'deleteProducts(keys: $input)', keys);
  if (kind === 'upsert') return call('[ProductInput!]!', 'upsertProducts(products: $input)', rows);
  const prices = rows.map(({ key, price }) => ({ key, amount: price }));
  return call('[PriceInput!]!', 'setPrices(input: { prices: $input })', prices);
}

/** The text and values of the statement that makes it. */
export function statementFor(tenant: string, { kind, keys, rows }) {
  if (kind === 'delete') {
    return ['delete from shelfgate.products where tenant_id = $1 and key = any ($2)', [tenant, keys]];
  }
  return [
    `insert into shelfgate.products (tenant_id, key, name, slug, category, in_stock, price_minor)
      select $1, key, name, slug, category, "inStock", price * 100 from json_to_recordset($2)
        as (key text, name text, slug text, category text, "inStock" boolean, price numeric)
      on conflict (tenant_id, key) do update set (name, slug, category, in_stock, price_minor) =
        (excluded.name, excluded.slug, excluded.category, excluded.in_stock, excluded.price_minor)`,
    [tenant, JSON.stringify(rows)],
  ];
}
