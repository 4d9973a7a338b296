import { limits } from './limits.ts';
import type { Translations } from './locale.ts';
import type { ListAspect } from './scopes.ts';

/** What a value of each type is once it has been read. Times are milliseconds since 1970. */
interface FieldValues {
  key: string;
  text: string | null;
  /** Text that is looked up or filtered by, and so has to have one spelling. */
  label: string | null;
  translations: Translations | null;
  status: 'ACTIVE' | 'DRAFT';
  /** A number stands for true above zero. */
  boolean: boolean | null;
  number: number | null;
  /** Whole minor units in decimal digits. */
  money: string | null;
  time: number | null;
}

export type FieldType = keyof FieldValues;

export interface Field {
  readonly type: FieldType;
  /** Its column in the built-in table of its part. Mutations and files can write such a field. */
  readonly column?: string;
  /** In characters. */
  readonly limit?: number;
  /** The lists that a change to it can alter. */
  readonly aspect?: ListAspect;
  /** It only orders, narrows or adds up rows, and is no member of the part's value. */
  readonly isAuxiliary?: true;
}

export interface Part {
  readonly owner?: 'product' | 'variant';
  /** A row without these is left out. */
  readonly needs: readonly string[];
  readonly fields: Readonly<Record<string, Field>>;
}

const key = { type: 'key', limit: limits.keyCharacters } as const;
const label = { type: 'label', limit: limits.labelCharacters } as const;
/** Rows are in the order of their sources in the mapping, and within a source in this one. */
const position = { type: 'number', isAuxiliary: true } as const;
const namedValue = {
  needs: ['name', 'value'],
  fields: { name: { ...label, aspect: 'attribute' }, value: { ...label, aspect: 'attribute' }, position },
} as const;

/**
 * The catalog, declared once. Its types, reads, triggers, writes, input checks and file columns follow from
 * this, and a mapping says where each part lives.
 */
export const model = {
  product: {
    needs: ['key'],
    fields: {
      key: { ...key, column: 'key', aspect: 'member' },
      name: { type: 'text', column: 'name', aspect: 'name' },
      slug: { ...label, column: 'slug', aspect: 'slug' },
      description: { type: 'text', column: 'description' },
      status: { type: 'status', column: 'status', aspect: 'member' },
      names: { type: 'translations', column: 'names', aspect: 'name' },
      descriptions: { type: 'translations', column: 'descriptions' },
      createdAt: { type: 'time', column: 'created_at', aspect: 'member', isAuxiliary: true },
    },
  },
  /** Adds to the product's `names` and `descriptions`. */
  translation: {
    owner: 'product',
    needs: ['locale'],
    fields: {
      locale: { type: 'label', aspect: 'name' },
      name: { type: 'text', aspect: 'name' },
      description: { type: 'text' },
    },
  },
  image: {
    owner: 'product',
    needs: ['url'],
    fields: { url: { type: 'text' }, alt: { type: 'text' }, position },
  },
  category: { owner: 'product', needs: ['name'], fields: { name: { ...label, aspect: 'member' }, position } },
  attribute: { owner: 'product', ...namedValue },
  variant: {
    owner: 'product',
    needs: ['key'],
    fields: {
      key: { ...key, column: 'key', aspect: 'stock' },
      sku: { type: 'text', limit: limits.labelCharacters, column: 'sku', aspect: 'name' },
      imageUrl: { type: 'text', column: 'image_url' },
      inStock: { type: 'boolean', column: 'in_stock', aspect: 'stock' },
      position: { ...position, column: 'position' },
    },
  },
  option: { owner: 'variant', ...namedValue },
  /** A variant is also in stock if each `item` of it has, over all its rows, the quantity `needed`, or any. */
  stock: {
    owner: 'variant',
    needs: [],
    fields: {
      quantity: { type: 'number', aspect: 'stock' },
      reserved: { type: 'number', aspect: 'stock' },
      item: { type: 'label', aspect: 'stock' },
      needed: { type: 'number', aspect: 'stock' },
    },
  },
  /** A row with neither `list` nor `currency` is in the default list. */
  price: {
    owner: 'variant',
    needs: ['amount'],
    fields: {
      amount: { type: 'money', aspect: 'price' },
      compareAt: { type: 'money' },
      startsAt: { type: 'time', aspect: 'price' },
      endsAt: { type: 'time', aspect: 'price' },
      /** It lowers the price, and leaves the regular one to compare with. */
      isSale: { type: 'boolean', aspect: 'price' },
      /** While it applies it is the regular price, even if another is lower. */
      overrides: { type: 'boolean', aspect: 'price' },
      list: { type: 'label', aspect: 'price', isAuxiliary: true },
      currency: { type: 'label', aspect: 'price', isAuxiliary: true },
    },
  },
} as const satisfies Record<string, Part>;

export type PartName = keyof typeof model;

type FieldsOf<Name extends PartName> = (typeof model)[Name]['fields'];
type Needs<Name extends PartName> = (typeof model)[Name]['needs'][number];

export type FieldName<Name extends PartName> = keyof FieldsOf<Name> & string;

/** A part's own values, without the parts that it owns. */
export type Values<Name extends PartName> = {
  readonly [F in keyof FieldsOf<Name> as FieldsOf<Name>[F] extends { isAuxiliary: true }
    ? never
    : F]: FieldsOf<Name>[F] extends { type: infer Type extends FieldType }
    ? Exclude<FieldValues[Type], F extends Needs<Name> ? null : never>
    : never;
};

export function fieldsOf<Name extends PartName>(part: Name): [FieldName<Name>, Field][] {
  return Object.entries(model[part].fields) as [FieldName<Name>, Field][];
}

export function fieldOf(part: PartName, name: string): Field | undefined {
  const { fields }: Part = model[part];
  return Object.hasOwn(fields, name) ? fields[name] : undefined;
}
