import { type FieldType, fieldsOf } from '../../domain/model.ts';
import { type Column, cell, constant, type Expression, type Mapping, type Rows } from './mapping.ts';

/** The type of the column for each type of field. A price of the type `minor` needs no check or scaling. */
const columnTypes: Record<FieldType, string> = {
  key: 'text',
  text: 'text',
  label: 'text',
  translations: 'jsonb',
  status: 'text',
  boolean: 'boolean',
  number: 'integer',
  money: 'minor',
  time: 'timestamp with time zone',
};

const column = (name: string, type = 'text'): Column => ({ name, type });
const value = (name: string, type: FieldType = 'text') => cell(column(name, columnTypes[type]));

/** The fields for which the model names a column. */
function storedFields(part: 'product' | 'variant'): Record<string, Expression> {
  const fields: Record<string, Expression> = {};
  for (const [name, { column, type }] of fieldsOf(part)) {
    if (!column) continue;
    const stored = value(column, type);
    fields[name] =
      type === 'status' ? { ...stored, sql: `(${stored.sql} = 'ACTIVE')`, type: 'boolean' } : stored;
  }
  return fields;
}

const rows = (described: Partial<Rows>): Rows => ({ fields: {}, nested: [], ...described });

/** `on` has the parent's columns by the table's own. */
function table(name: string, on: Record<string, string> = {}) {
  return {
    table: { schema: 'shelfgate', name },
    tenant: column('tenant_id'),
    on: Object.entries(on).map(([own, parent]) => ({ own: column(own), parent: column(parent) })),
  };
}

const amount = value('price_minor', 'money');
const regular = { amount, compareAt: value('compare_at_minor', 'money') };
const list = value('list_id', 'label');

/** For a variant whose row has its product's key in the given column. */
function prices(productKey: string): Rows[] {
  const on = { product_key: productKey, variant_key: 'key' };
  const sale = rows({
    ...table('sales', { key: 'sale_key' }),
    isRequired: true,
    fields: { list, startsAt: value('starts_at', 'time'), endsAt: value('ends_at', 'time') },
  });
  return [
    rows({ part: 'price', fields: regular }),
    rows({
      part: 'price',
      ...table('list_prices', on),
      lacksDefaultList: true,
      fields: { ...regular, list },
    }),
    rows({
      part: 'price',
      ...table('sale_prices', on),
      fields: { amount, isSale: constant(true) },
      nested: [sale],
    }),
  ];
}

export const builtInMapping: Mapping = {
  priceUnit: 'minor',
  writable: true,
  products: {
    part: 'product',
    ...table('products'),
    fields: storedFields('product'),
    nested: [
      rows({ part: 'category', fields: { name: value('category') } }),
      rows({ part: 'category', each: column('more_categories', 'text[]') }),
      rows({ part: 'image', fields: { url: value('image_url'), alt: value('image_alt') } }),
      rows({ part: 'image', each: column('more_images', 'jsonb') }),
      rows({ part: 'attribute', each: column('attributes', 'jsonb') }),
      rows({
        part: 'variant',
        ...table('variants', { product_key: 'key' }),
        fields: storedFields('variant'),
        nested: [rows({ part: 'option', each: column('options', 'jsonb') }), ...prices('product_key')],
      }),
      rows({
        part: 'variant',
        isFallback: true,
        fields: { key: value('key'), inStock: value('in_stock', 'boolean') },
        nested: prices('key'),
      }),
    ],
  },
};
