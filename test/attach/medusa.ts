/** Tables with the names that the Medusa preset meets, and a few made-up rows. */
const tables = {
  store: 'default_sales_channel_id text',
  product: `title text, handle text, description text, status text default 'published', material text,
    collection_id text, type_id text, created_at timestamptz default now(), metadata jsonb`,
  product_sales_channel: 'product_id varchar, sales_channel_id varchar',
  translation: 'reference_id text, reference text, locale_code text, translations jsonb',
  image: 'product_id text, url text, rank int',
  product_category_product: 'product_id text, product_category_id text',
  product_category: 'name text, is_active boolean default true, is_internal boolean default false, rank int',
  product_collection: 'title text',
  product_type: 'value text',
  product_tags: 'product_id text, product_tag_id text',
  product_tag: 'value text',
  product_variant: `product_id text, sku text, thumbnail text, variant_rank int,
    allow_backorder boolean default false, manage_inventory boolean default true`,
  product_variant_option: 'variant_id text, option_value_id text',
  product_option_value: 'value text, option_id text',
  product_option: 'title text',
  product_variant_inventory_item:
    'variant_id varchar, inventory_item_id varchar, required_quantity numeric default 1',
  inventory_level:
    'inventory_item_id text, location_id text, stocked_quantity numeric, reserved_quantity numeric default 0',
  sales_channel_stock_location: 'sales_channel_id varchar, stock_location_id varchar',
  product_variant_price_set: 'variant_id varchar, price_set_id varchar',
  price: `price_set_id text, amount numeric, currency_code text default 'eur', price_list_id text,
    min_quantity numeric, rules_count int default 0`,
  price_list: `type text, starts_at timestamptz, ends_at timestamptz, status text default 'active', rules_count int default 0`,
};

export const medusa = `${Object.entries(tables)
  .map(
    ([name, columns]) =>
      `create table ${name} (${columns}, id text primary key default gen_random_uuid(), deleted_at timestamptz);`,
  )
  .join('\n')}
  insert into store values ('web');
  insert into sales_channel_stock_location values ('web', 'north'), ('web', 'south'), ('till', 'east');
  insert into product (id, title) values ('cap', 'Cap'), ('tee', 'Tee');
  insert into product_sales_channel values ('cap', 'web'), ('tee', 'web');
  insert into translation values ('tee', 'product', 'fr-FR', '{"title": "Maillot"}');
  insert into product_variant (id, product_id) values ('cap1', 'cap'), ('tee1', 'tee');
  insert into product_option (id, title) values ('size', 'Size');
  insert into product_option_value (id, value, option_id) values ('small', 'S', 'size');
  insert into product_variant_option values ('tee1', 'small');
  insert into product_variant_inventory_item values ('tee1', 'cloth');
  insert into inventory_level values ('cloth', 'north', 1);
  insert into product_variant_price_set values ('tee1', 'tees');
  insert into price values ('tees', 10.5, 'eur'), ('tees', 12, 'usd'), ('caps', 7, 'eur');`;
