-- Price lists and sales. The default list has no row here: its prices are on products and variants.

create table shelfgate.price_lists (
  tenant_id text collate "C" not null references shelfgate.tenants on update cascade on delete cascade,
  id text collate "C" not null check (id ~ '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$' and id <> 'default'),
  currency text not null check (currency ~ '^[A-Z]{3}$'),
  digits smallint not null check (digits between 0 and 4),
  over_id text collate "C",
  is_private boolean not null default false,
  primary key (tenant_id, id)
);

-- `variant_key` is the product's own key where it has no variants.
create table shelfgate.list_prices (
  tenant_id text collate "C" not null,
  list_id text collate "C" not null,
  product_key text collate "C" not null,
  variant_key text collate "C" not null,
  price_minor bigint not null constraint price_is_not_negative check (price_minor >= 0),
  compare_at_minor bigint constraint compare_at_is_not_negative check (compare_at_minor >= 0),
  primary key (tenant_id, product_key, variant_key, list_id),
  foreign key (tenant_id, list_id) references shelfgate.price_lists on update cascade on delete cascade
);
create index list_prices_by_price on shelfgate.list_prices (tenant_id, list_id, price_minor, product_key);

create table shelfgate.sales (
  tenant_id text collate "C" not null references shelfgate.tenants on update cascade on delete cascade,
  key text collate "C" not null constraint key_has_1_to_200_characters check (length(key) between 1 and 200),
  list_id text collate "C" not null default 'default',
  starts_at timestamptz not null default date_trunc('milliseconds', now()),
  ends_at timestamptz constraint sale_ends_after_its_start check (ends_at > starts_at),
  primary key (tenant_id, key)
);

create table shelfgate.sale_prices (
  tenant_id text collate "C" not null,
  sale_key text collate "C" not null,
  product_key text collate "C" not null,
  variant_key text collate "C" not null,
  price_minor bigint not null constraint price_is_not_negative check (price_minor >= 0),
  primary key (tenant_id, product_key, variant_key, sale_key),
  foreign key (tenant_id, sale_key) references shelfgate.sales on update cascade on delete cascade
);
create index sale_prices_by_price on shelfgate.sale_prices (tenant_id, price_minor, product_key) include (sale_key);
