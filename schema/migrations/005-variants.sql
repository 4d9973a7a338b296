-- Variants, images, several categories, attributes and drafts.

-- Whether this is an array of objects that have text under each required name, and nothing else but text or
-- null under the optional ones.
create function shelfgate.are_records(records jsonb, required text[], optional text[] default '{}')
returns boolean language plpgsql immutable parallel safe as $$
declare
  element jsonb;
  member text;
begin
  if jsonb_typeof(records) <> 'array' then return false; end if;
  for place in 0 .. jsonb_array_length(records) - 1 loop
    element := records -> place;
    if jsonb_typeof(element) <> 'object' or element - required - optional <> '{}' then return false; end if;
    foreach member in array required loop
      if jsonb_typeof(element -> member) is distinct from 'string' then return false; end if;
    end loop;
    foreach member in array optional loop
      if jsonb_typeof(element -> member) not in ('string', 'null') then return false; end if;
    end loop;
  end loop;
  return true;
end $$;

-- `category` and `image_url` are the first of their lists.
alter table shelfgate.products
  add status text collate "C" not null default 'ACTIVE'
    constraint status_is_active_or_draft check (status in ('ACTIVE', 'DRAFT')),
  add compare_at_minor bigint constraint compare_at_is_not_negative check (compare_at_minor >= 0),
  add more_categories text[] collate "C" not null default '{}'
    constraint more_categories_is_a_list_of_text check (array_position(more_categories, null) is null),
  add image_alt text,
  add more_images jsonb not null default '[]'
    constraint more_images_have_url_and_alt
    check (more_images = '[]' or shelfgate.are_records(more_images, '{url}', '{alt}')),
  add attributes jsonb not null default '[]'
    constraint attributes_have_name_and_value
    check (attributes = '[]' or shelfgate.are_records(attributes, '{name,value}'));
create index products_by_more_categories on shelfgate.products using gin (more_categories)
  where more_categories <> '{}';
create index products_by_attribute on shelfgate.products using gin (attributes jsonb_path_ops)
  where attributes <> '[]';

-- A foreign key to products would forbid a plain TRUNCATE of them, so triggers do its work.
create table shelfgate.variants (
  tenant_id text collate "C" not null,
  key text collate "C" not null constraint key_has_1_to_200_characters check (length(key) between 1 and 200),
  product_key text collate "C" not null,
  position integer not null default 0,
  sku text,
  options jsonb not null default '[]'
    constraint options_have_name_and_value check (options = '[]' or shelfgate.are_records(options, '{name,value}')),
  price_minor bigint constraint price_is_not_negative check (price_minor >= 0),
  compare_at_minor bigint constraint compare_at_is_not_negative check (compare_at_minor >= 0),
  in_stock boolean,
  image_url text,
  primary key (tenant_id, key)
);
create index variants_by_product on shelfgate.variants (tenant_id, product_key, price_minor);
create index variants_by_option on shelfgate.variants using gin (options jsonb_path_ops)
  with (gin_pending_list_limit = 512) where options <> '[]';
create index variants_by_price on shelfgate.variants (tenant_id, price_minor, product_key)
  where price_minor is not null;

-- A receipt holds products in the shape in which they are cached.
alter table shelfgate.idempotency_keys add change_id uuid;
update shelfgate.idempotency_keys set products = array_to_json(array(
  select p - '{imageUrl,category,inStock,priceMinor}'::text[] || jsonb_build_object(
    'status', 'ACTIVE', 'attributes', '[]'::jsonb,
    'images', array(select jsonb_build_object('url', p -> 'imageUrl', 'alt', null) where p ->> 'imageUrl' is not null),
    'categories', array_remove(array[p ->> 'category'], null),
    'variants', jsonb_build_array(jsonb_build_object(
      'key', p -> 'key', 'sku', null, 'imageUrl', null, 'inStock', p -> 'inStock', 'options', '[]'::jsonb,
      'prices', array(select jsonb_build_object('amount', p -> 'priceMinor') where p ->> 'priceMinor' is not null))))
  from jsonb_array_elements(products::jsonb) p))
where products is not null;
