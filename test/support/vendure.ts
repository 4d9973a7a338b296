/** Tables with the names, keys and indexes that the Vendure preset meets, and with made-up rows. */

const id = 'id serial primary key';
const stamps = '"createdAt" timestamp not null default now(), "updatedAt" timestamp not null default now()';

const indexed = (table: string, ...columns: string[]) =>
  columns.map((column) => `create index on ${table} ("${column}");`).join('\n');

const link = (table: string, from: string, to: string) =>
  `create table ${table} ("${from}" integer, "${to}" integer, primary key ("${from}", "${to}"));
  ${indexed(table, from, to)}`;

const translation = (of: string, more = '') =>
  `create table ${of}_translation (${id}, "baseId" integer, "languageCode" varchar not null, name varchar not null ${more},
    unique ("languageCode", "baseId"));
  ${indexed(`${of}_translation`, 'baseId')}`;

export const vendureTables = `
  create table channel (${id}, code varchar unique, "defaultLanguageCode" varchar);
  create table global_settings (${id}, "trackInventory" boolean, "outOfStockThreshold" integer);
  create table asset (${id}, preview varchar);
  create table product (${id}, ${stamps}, "deletedAt" timestamp, enabled boolean not null default true);
  create table product_asset (${id}, "productId" integer, "assetId" integer, position integer);
  create table product_variant (${id}, ${stamps}, "productId" integer references product, "deletedAt" timestamp,
    enabled boolean not null default true, sku varchar, "featuredAssetId" integer, "trackInventory" varchar default 'INHERIT',
    "outOfStockThreshold" integer default 0, "useGlobalOutOfStockThreshold" boolean default true);
  create table product_variant_price (${id}, ${stamps}, "variantId" integer references product_variant, "channelId" integer,
    "currencyCode" varchar, price integer not null);
  create table stock_level (${id}, ${stamps}, "productVariantId" integer references product_variant,
    "stockLocationId" integer, "stockOnHand" integer, "stockAllocated" integer default 0);
  create table product_option (${id}, "groupId" integer);
  create table collection (${id}, "isPrivate" boolean default false);
  create table facet (${id}, code varchar, "isPrivate" boolean default false);
  create table facet_value (${id}, "facetId" integer);
  ${translation('product', ', slug varchar, description text')}
  ${['product_option', 'product_option_group', 'collection', 'facet_value'].map((of) => translation(of)).join('\n')}
  ${link('product_channels_channel', 'productId', 'channelId')}
  ${link('product_variant_channels_channel', 'productVariantId', 'channelId')}
  ${link('collection_channels_channel', 'collectionId', 'channelId')}
  ${link('stock_location_channels_channel', 'stockLocationId', 'channelId')}
  ${link('product_variant_options_product_option', 'productVariantId', 'productOptionId')}
  ${link('collection_product_variants_product_variant', 'collectionId', 'productVariantId')}
  ${link('product_facet_values_facet_value', 'productId', 'facetValueId')}
  ${link('product_variant_facet_values_facet_value', 'productVariantId', 'facetValueId')}
  ${indexed('product_translation', 'slug')}
  ${indexed('product_asset', 'productId', 'assetId')}
  ${indexed('product_variant', 'productId', 'featuredAssetId')}
  ${indexed('product_variant_price', 'variantId')}
  ${indexed('stock_level', 'productVariantId', 'stockLocationId')}
  ${indexed('product_option', 'groupId')}
  ${indexed('facet_value', 'facetId')}`;

/**
 * Product p has the next `variants` variant ids, and is in the collection `Department (p % collections + 1)`.
 * Channel 2 and its stock location 2 have nothing yet.
 */
export function vendureRows({ products, variants, collections, price = 'v * 100' }) {
  const eachProduct = `from generate_series(1, ${products}) p`;
  const eachVariant = `from generate_series(1, ${products * variants}) v, lateral (select (v - 1) / ${variants} + 1 as p) product`;
  return `
  insert into channel (code, "defaultLanguageCode") values ('__default_channel__', 'en'), ('outlet', 'en');
  insert into global_settings values (1, true, 0);
  insert into stock_location_channels_channel values (1, 1), (2, 2);
  insert into facet (code) values ('brand');
  insert into facet_value ("facetId") select 1 from generate_series(1, 20);
  insert into facet_value_translation ("baseId", "languageCode", name) select id, 'en', 'Brand ' || id from facet_value;
  insert into collection ("isPrivate") select false from generate_series(1, ${collections});
  insert into collection_channels_channel select id, 1 from collection;
  insert into collection_translation ("baseId", "languageCode", name) select id, 'en', 'Department ' || id from collection;

  insert into product ("createdAt") select timestamp '2024-01-01' + p * interval '1 hour' ${eachProduct};
  insert into product_channels_channel select p, 1 ${eachProduct};
  insert into product_translation ("baseId", "languageCode", name, slug, description)
    select p, 'en', 'Product ' || p, 'product-' || p, repeat('Made in small batches, and finished by hand. ', 4) ${eachProduct};
  insert into asset (preview) select 'preview/' || p || '.jpg' ${eachProduct};
  insert into product_asset ("productId", "assetId", position) select p, p, 0 ${eachProduct};
  insert into product_facet_values_facet_value select p, (p - 1) % 20 + 1 ${eachProduct};
  insert into product_option_group_translation ("baseId", "languageCode", name) select p, 'en', 'Size' ${eachProduct};

  insert into product_variant ("productId", sku) select p, 'SKU-' || v ${eachVariant} order by v;
  insert into product_variant_channels_channel select v, 1 ${eachVariant};
  insert into product_option ("groupId") select p ${eachVariant} order by v;
  insert into product_option_translation ("baseId", "languageCode", name)
    select v, 'en', 'Size ' || (v - 1) % ${variants} + 1 ${eachVariant} order by v;
  insert into product_variant_options_product_option select v, v ${eachVariant};
  insert into product_variant_price ("variantId", "channelId", "currencyCode", price)
    select v, 1, 'USD', ${price} ${eachVariant} order by v;
  insert into stock_level ("productVariantId", "stockLocationId", "stockOnHand") select v, 1, 5 ${eachVariant} order by v;
  insert into collection_product_variants_product_variant select p % ${collections} + 1, v ${eachVariant};`;
}
