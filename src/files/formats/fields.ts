import { type Field, fieldsOf } from '../../domain/model.ts';
import type { PriceList } from '../../domain/prices.ts';

// The fields of a flat file. Those of the model are read and written by their type, so a new one needs no edit here.

const stored = (part: 'product' | 'variant'): [string, Field][] =>
  fieldsOf(part).filter(([, { column, type }]) => column && type !== 'key');

export const productValues = new Map(stored('product').filter(([, { type }]) => type !== 'translations'));
export const variantValues = new Map(stored('variant').filter(([name]) => name !== 'position'));

/** The member of a product by its columns' field: `name:ar` is in `names`. */
export const translatedValues = new Map(
  stored('product').flatMap(([name, { type }]) =>
    type === 'translations' ? [[name.slice(0, -1), name]] : [],
  ),
);

/** An export's first columns, in an order that other programs rely on. */
export const leadingFields = [
  'key',
  'name',
  'price',
  'slug',
  'description',
  'imageUrl',
  'category',
  'inStock',
];

/** These hold JSON. */
export const listFields = ['moreCategories', 'moreImages', 'attributes', 'options', 'sales'] as const;

export const otherFields = [
  ...new Set([
    ...productValues.keys(),
    'variantOf',
    ...variantValues.keys(),
    'compareAt',
    'imageAlt',
    ...listFields,
  ]),
].filter((field) => !leadingFields.includes(field));

/** Other programs put other things under these headers, so they are found only beside `variantOf`. */
export const exportOnlyFields = new Set<string>([
  ...[...productValues].flatMap(([name, { isAuxiliary }]) => (isAuxiliary ? [name] : [])),
  // A product without variants has nowhere to keep these.
  ...[...variantValues.keys()].filter((name) => !productValues.has(name) && !leadingFields.includes(name)),
  ...['imageAlt', ...listFields],
]);

/** As `--column` takes them. `currency` is checked against the prices', and not stored. */
export const fieldForms = [
  ...leadingFields,
  ...otherFields,
  'currency',
  ...Array.from(translatedValues.keys(), (field) => `${field}:LOCALE`),
  'attribute:NAME',
  'price:LIST',
  'compareAt:LIST',
];

/** The members of a row that are its variant's, where its key names one. */
export const variantMembers = [
  ...variantValues.keys(),
  'price',
  'compareAt',
  'options',
  'listPrices',
  'sales',
];

/** An export describes each list in the header of its prices: `price:trade (EUR over default private)`. */
export function listHeader({ id, currency, over, isPrivate }: PriceList): string {
  return `price:${id} (${currency}${over === null ? '' : ` over ${over}`}${isPrivate ? ' private' : ''})`;
}

export function describedList(qualifier: string): Omit<PriceList, 'digits'> | undefined {
  const [, id, currency, over = null, privacy] =
    /^(\S+) \(([A-Z]{3})(?: over (\S+))?( private)?\)$/.exec(qualifier) ?? [];
  return id && currency ? { id, currency, over, isPrivate: privacy !== undefined } : undefined;
}
