-- Joining each variant's options to one jsonb value copied all the earlier ones. An array grows in place.
create or replace function shelfgate.product_words(tenant text, product text, name text, names jsonb, attributes jsonb)
returns tsvector language plpgsql stable as $$
declare
  codes text[] := array[product];
  pairs jsonb[] := array_remove(array[attributes], '[]');
  details text[];
  variant record;
begin
  for variant in select sku, options from shelfgate.variants
    where tenant_id = tenant and product_key between product and product
    order by product_key
  loop
    codes := codes || variant.sku;
    pairs := pairs || variant.options;
  end loop;
  if pairs <> '{}' then
    details := array(select distinct (jsonb_array_elements(unnest(pairs)) ->> 'value') collate "C");
  end if;
  return shelfgate.search_vector(shelfgate.search_tag(tenant), name, names, codes, details);
end $$;
