import { type FieldType, fieldsOf } from '../../domain/model.ts';

// The value of each stored column once a patch has been laid over the row `t`, which is all null for a new one.

type Columns = Record<string, string>;

const casts: Record<Exclude<FieldType, 'translations'>, string> = {
  key: 'text',
  text: 'text',
  label: 'text',
  status: 'text',
  boolean: 'boolean',
  number: 'integer',
  money: 'bigint',
  time: 'timestamptz',
};

function scalar(patch: string, member: string, type: FieldType, otherwise: string): string {
  if (type === 'translations') {
    return `jsonb_strip_nulls(coalesce(${otherwise}, '{}') || coalesce(${patch} -> '${member}', '{}'))`;
  }
  return `case when ${patch} ? '${member}' then (${patch} ->> '${member}')::${casts[type]} else ${otherwise} end`;
}

function ownColumns(part: 'product' | 'variant', patch: string): Columns {
  const stored = fieldsOf(part).flatMap(([name, { column, type }]) =>
    column && type !== 'key' ? [[column, scalar(patch, name, type, `t.${column}`)]] : [],
  );
  return {
    ...Object.fromEntries(stored),
    price_minor: scalar(patch, 'price', 'money', 't.price_minor'),
    compare_at_minor: scalar(patch, 'compareAt', 'money', 't.compare_at_minor'),
  };
}

/** Over the patch `p.patch`. */
export function productColumns(): Columns {
  const own = ownColumns('product', 'p.patch');
  const unlessVaried = (value: string | undefined) =>
    `case when p.patch #> '{variants,0}' is null then ${value} end`;
  const listed = (list: string, value: string, stored: string) =>
    `case when p.patch ? '${list}' then ${value} else ${stored} end`;

  const firstCategory = listed('categories', `p.patch #>> '{categories,0}'`, 't.category');
  const moreCategories = listed(
    'categories',
    `array(select jsonb_array_elements_text((p.patch -> 'categories') - 0))`,
    `coalesce(t.more_categories, '{}')`,
  );
  const firstUrl = listed('images', `p.patch #>> '{images,0,url}'`, 't.image_url');
  const attributes = `(select coalesce(jsonb_agg(jsonb_build_object('name', attribute.value -> 'name', 'value', item.value)), '[]')
    from jsonb_array_elements(p.patch -> 'attributes') attribute, jsonb_array_elements(attribute.value -> 'values') item)`;
  return {
    ...own,
    status: `coalesce(${own.status}, 'ACTIVE')`,
    created_at: `coalesce(${own.created_at}, now())`,
    price_minor: unlessVaried(own.price_minor),
    compare_at_minor: unlessVaried(own.compare_at_minor),
    in_stock: unlessVaried(scalar('p.patch', 'inStock', 'boolean', 't.in_stock')),
    category: scalar('p.patch', 'category', 'label', firstCategory),
    more_categories: `case when p.patch -> 'category' = 'null' then '{}'
      else array_remove(${moreCategories}, p.patch ->> 'category') end`,
    image_url: scalar('p.patch', 'imageUrl', 'text', firstUrl),
    // Another image's description would be wrong.
    image_alt: `case when not p.patch ? 'imageUrl' or p.patch ->> 'imageUrl' = ${firstUrl}
      then ${listed('images', `p.patch #>> '{images,0,alt}'`, 't.image_alt')} end`,
    more_images: `case when p.patch -> 'imageUrl' = 'null' then '[]'
      else ${listed('images', `(p.patch -> 'images') - 0`, `coalesce(t.more_images, '[]')`)} end`,
    attributes: listed('attributes', attributes, `coalesce(t.attributes, '[]')`),
  };
}

/** Over the patch `v.patch`, and its product's `p.patch`. */
export function variantColumns(): Columns {
  return {
    ...ownColumns('variant', 'v.patch'),
    product_key: 'p.key',
    position: 'v.place',
    in_stock: scalar('v.patch', 'inStock', 'boolean', scalar('p.patch', 'inStock', 'boolean', 't.in_stock')),
    options: `coalesce(v.patch -> 'options', t.options, '[]')`,
  };
}
