import type { PartName } from '../../domain/model.ts';

export const flatFields = [
  'key',
  'name',
  'price',
  'slug',
  'description',
  'imageUrl',
  'category',
  'inStock',
  'createdAt',
] as const;

/** What one table with a product in each row holds. */
export interface FlatColumns<Value> {
  readonly columns: Partial<Record<(typeof flatFields)[number], Value>>;
  /** These two are by lower-case locale. */
  readonly names: Readonly<Record<string, Value>>;
  readonly descriptions: Readonly<Record<string, Value>>;
  readonly attributes?: Readonly<Record<string, Value>>;
}

interface Parts<Value> {
  readonly fields: Record<string, Value>;
  readonly nested: (Parts<Value> & { readonly part: PartName })[];
}

/** Spells out the short form, in which every part lives in the product's own row. */
export function flatParts<Value>(
  { columns, names, descriptions, attributes = {} }: FlatColumns<Value>,
  constant: (text: string) => Value,
): Parts<Value> {
  type Fields = Record<string, Value | undefined>;
  const given = (fields: Fields) =>
    Object.fromEntries(
      Object.entries(fields).filter((pair): pair is [string, Value] => pair[1] !== undefined),
    );
  const rows = (part: PartName, fields: Fields) => ({ part, fields: given(fields), nested: [] });
  const optional = (part: PartName, field: string, value: Value | undefined) =>
    value === undefined ? [] : [rows(part, { [field]: value })];

  const { key, price, imageUrl, category, inStock, ...own } = columns;
  return {
    fields: given({ key, ...own }),
    nested: [
      ...Object.keys({ ...names, ...descriptions }).map((locale) =>
        rows('translation', {
          locale: constant(locale),
          name: names[locale],
          description: descriptions[locale],
        }),
      ),
      ...optional('category', 'name', category),
      ...optional('image', 'url', imageUrl),
      ...Object.entries(attributes).map(([name, value]) =>
        rows('attribute', { name: constant(name), value }),
      ),
      { ...rows('variant', { key, inStock }), nested: optional('price', 'amount', price) },
    ],
  };
}
