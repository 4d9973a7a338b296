import { type Column, cell, constant, type Expression, type Mapping, type Rows } from './mapping.ts';

/** One table with a product in each row. */
export interface FlatTable extends Pick<Mapping['products'], 'table' | 'tenant' | 'where'> {
  readonly columns: { readonly key: Column } & Partial<
    Record<
      'name' | 'price' | 'slug' | 'description' | 'imageUrl' | 'category' | 'inStock' | 'createdAt',
      Column
    >
  >;
  /** These two are by lower-case locale. */
  readonly names: Readonly<Record<string, Column>>;
  readonly descriptions: Readonly<Record<string, Column>>;
}

function cells(columns: Record<string, Column | undefined>): Record<string, Expression> {
  return Object.fromEntries(
    Object.entries(columns).flatMap(([field, column]) => (column ? [[field, cell(column)]] : [])),
  );
}

/** Spells out the short form, in which every part lives in the product's own row. */
export function flatRows({ columns, names, descriptions, ...table }: FlatTable): Mapping['products'] {
  const { key, price, imageUrl, category, inStock, ...own } = columns;
  const optional = (part: Rows['part'], field: string, column: Column | undefined): Rows[] =>
    column ? [{ part, fields: cells({ [field]: column }), nested: [] }] : [];
  const translations = Object.keys({ ...names, ...descriptions }).map(
    (locale): Rows => ({
      part: 'translation',
      fields: {
        locale: constant(locale),
        ...cells({ name: names[locale], description: descriptions[locale] }),
      },
      nested: [],
    }),
  );
  return {
    part: 'product',
    ...table,
    fields: cells({ key, ...own }),
    nested: [
      ...translations,
      ...optional('category', 'name', category),
      ...optional('image', 'url', imageUrl),
      { part: 'variant', fields: cells({ key, inStock }), nested: optional('price', 'amount', price) },
    ],
  };
}
