// A shop that keeps a product in many tables, of which only some name the tenant.

export const joinedDdl = `create type good_state as enum ('ACTIVE', 'DRAFT');
  create table goods (shop text, key text, state good_state, primary key (shop, key));
  create table good_texts (shop text, good text, lang text, title text, path text, primary key (shop, good, lang));
  create table good_channels (shop text, good text, channel int, primary key (shop, good, channel));
  create table shelves (id text primary key, label text);
  create table good_shelves (shop text, good text, rank int, shelf text, primary key (shop, good, rank));
  create table tags (shop text, good text, name text, value text, primary key (shop, good, name, value));
  create table skus (id text primary key, shop text, good text, key text, rank int, unique (shop, key));
  create index on skus (shop, good);
  create table sku_options (sku text, name text, value text, primary key (sku, name));
  create table stock (sku text, place int, quantity int, primary key (sku, place));
  create table sku_sets (sku text primary key, price_set text);
  create table prices (price_set text, currency text, promo text, cents bigint, primary key (price_set, currency, promo));
  create table promos (id text primary key, starts_at timestamptz, ends_at timestamptz);`;

const ofGood = { on: { good: 'key' }, tenantColumn: 'shop' };
const named = { name: 'name', value: 'value' };
const price = { part: 'price', table: 'prices', on: { price_set: 'price_set' } };
const amount = { amount: 'cents', currency: 'currency' };

export const joinedMapping = {
  priceUnit: 'minor',
  products: {
    table: 'goods',
    tenantColumn: 'shop',
    fields: { key: 'key', status: 'state' },
    nested: [
      { table: 'good_texts', ...ofGood, where: "lang = 'en'", fields: { name: 'title', slug: 'path' } },
      { table: 'good_channels', ...ofGood, where: 'channel = 1', required: true },
      {
        part: 'category',
        table: 'good_shelves',
        ...ofGood,
        fields: { position: 'rank' },
        nested: [{ table: 'shelves', on: { id: 'shelf' }, fields: { name: 'label' } }],
      },
      { part: 'attribute', table: 'tags', ...ofGood, fields: named },
      {
        part: 'variant',
        table: 'skus',
        ...ofGood,
        fields: { key: 'key', position: 'rank' },
        nested: [
          { part: 'option', table: 'sku_options', on: { sku: 'id' }, fields: named },
          { part: 'stock', table: 'stock', on: { sku: 'id' }, fields: { quantity: 'quantity' } },
          {
            table: 'sku_sets',
            on: { sku: 'id' },
            nested: [
              { ...price, where: "promo = ''", fields: amount },
              {
                ...price,
                fields: { ...amount, isSale: { value: true } },
                nested: [
                  {
                    table: 'promos',
                    on: { id: 'promo' },
                    required: true,
                    fields: { startsAt: 'starts_at', endsAt: 'ends_at' },
                  },
                ],
              },
            ],
          },
        ],
      },
    ],
  },
};

/** Each table's unique columns, and its rows for some products. A variant's `prices` are rows of that table. */
export function joinedRows(shop, products) {
  const skus = products.flatMap(({ key: good, variants }) =>
    variants.map((variant, rank) => ({ ...variant, good, rank, id: `${shop}/${variant.key}` })),
  );
  const ofProducts = (rowsOf) =>
    products.flatMap((it) => rowsOf(it).map((row) => ({ shop, good: it.key, ...row })));
  const ofSkus = (rowsOf) => skus.flatMap((it) => rowsOf(it).map((row) => ({ sku: it.id, ...row })));
  const labels = [...new Set(products.flatMap(({ categories }) => categories))];
  return {
    goods: [
      ['shop', 'key'],
      products.map(({ key, isDraft }) => ({ shop, key, state: isDraft ? 'DRAFT' : 'ACTIVE' })),
    ],
    good_texts: [
      ['shop', 'good', 'lang'],
      ofProducts((it) => [{ lang: 'en', title: it.name, path: it.slug ?? null }]),
    ],
    good_channels: [['shop', 'good', 'channel'], ofProducts(() => [{ channel: 1 }])],
    shelves: [['id'], labels.map((label) => ({ id: `shelf of ${label}`, label }))],
    good_shelves: [
      ['shop', 'good', 'rank'],
      ofProducts((it) => it.categories.map((label, rank) => ({ rank, shelf: `shelf of ${label}` }))),
    ],
    tags: [['shop', 'good', 'name', 'value'], ofProducts((it) => it.attributes)],
    skus: [['id'], skus.map(({ id, good, key, rank }) => ({ id, shop, good, key, rank }))],
    sku_options: [['sku', 'name'], ofSkus((it) => it.options)],
    stock: [
      ['sku', 'place'],
      ofSkus((it) => [
        { place: 1, quantity: 2 },
        { place: 2, quantity: it.inStock ? -1 : -2 },
      ]),
    ],
    sku_sets: [['sku'], ofSkus((it) => [{ price_set: `set of ${it.id}` }])],
    prices: [
      ['price_set', 'currency', 'promo'],
      skus.flatMap((it) => it.prices.map((row) => ({ price_set: `set of ${it.id}`, ...row }))),
    ],
  };
}
