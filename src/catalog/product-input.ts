import { quoted } from '../domain/errors.ts';
import { enforceLimit, limits } from '../domain/limits.ts';
import { canonicalLocale, localeProblem } from '../domain/locale.ts';
import { type Field, fieldsOf, model, type PartName } from '../domain/model.ts';
import type { ProductPatch, VariantPatch } from '../domain/patch.ts';
import type { Attribute, NamedValue } from '../domain/product.ts';
import type { InputCheck, Path } from './input-check.ts';

type Maybe<Value> = Value | null | undefined;

/** An undefined field stays as it is, and null clears it. Those that the model stores in a column go unnamed. */
export interface ProductInput {
  readonly key: string;
  readonly imageUrl?: Maybe<string>;
  readonly images?: Maybe<readonly { url: string; alt?: Maybe<string> }[]>;
  readonly category?: Maybe<string>;
  readonly categories?: Maybe<readonly string[]>;
  readonly attributes?: Maybe<readonly Attribute[]>;
  readonly inStock?: Maybe<boolean>;
  readonly price?: Maybe<string>;
  readonly variants?: Maybe<readonly VariantInput[]>;
  readonly translations?: Maybe<
    readonly { locale: string; name?: Maybe<string>; description?: Maybe<string> }[]
  >;
}

interface VariantInput {
  readonly key: string;
  readonly selectedOptions?: Maybe<readonly NamedValue[]>;
  readonly price?: Maybe<string>;
  readonly compareAt?: Maybe<string>;
}

/** A value as a patch has it. */
function checked(
  check: InputCheck,
  { type, limit }: Field,
  value: unknown,
  path: Path,
  what: string,
): unknown {
  if (value === null && type === 'status') check.fail('INVALID_VALUE', path, 'A status cannot be cleared.');
  if (type === 'time' && typeof value === 'number') return new Date(value).toISOString();
  if (typeof value !== 'string') return value;
  return type === 'money' ? check.minor(value, path) : check.text(value, path, limit, what);
}

/** Every field of the part that the input has under the model's name for it. */
function fields(check: InputCheck, part: PartName, input: object, path: Path): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const [name, field] of fieldsOf(part)) {
    const value = (input as Record<string, unknown>)[name];
    if (value === undefined || field.type === 'key') continue;
    values[name] = checked(check, field, value, [...path, name], `a ${name}`);
  }
  return values;
}

/** For a member of a list, which has no meaning when empty. */
function filled(check: InputCheck, { limit }: Field, value: string, path: Path, what: string): string {
  if (value === '') check.fail('INVALID_VALUE', path, `Give ${what} that is not empty.`);
  return check.text(value, path, limit, what);
}

function list<Given, Stored>(
  given: Maybe<readonly Given[]>,
  limit: number,
  what: string,
  each: (item: Given, index: number) => Stored,
): Stored[] | undefined {
  if (given === undefined) return undefined;
  enforceLimit(given?.length ?? 0, limit, what);
  return (given ?? []).map(each);
}

const amount = (check: InputCheck, given: Maybe<string>, path: Path) =>
  given == null ? given : check.minor(given, path);

function variantPatch(check: InputCheck, input: VariantInput, path: Path): VariantPatch {
  const names = new Set<string>();
  const option = ({ name, value }: NamedValue, index: number) => {
    const at = [...path, 'selectedOptions', index];
    if (names.has(name))
      check.fail('INVALID_VALUE', [...at, 'name'], `The option ${quoted(name)} is given twice.`);
    names.add(name);
    return {
      name: filled(check, model.option.fields.name, name, [...at, 'name'], "an option's name"),
      value: filled(check, model.option.fields.value, value, [...at, 'value'], "an option's value"),
    };
  };
  return {
    key: check.distinctKey(input.key, [...path, 'key'], 'INVALID_VALUE', 'variant'),
    ...fields(check, 'variant', input, path),
    options: list(input.selectedOptions, limits.variantOptions, 'options of a variant', option),
    price: amount(check, input.price, [...path, 'price']),
    compareAt: amount(check, input.compareAt, [...path, 'compareAt']),
  };
}

function attributes(
  check: InputCheck,
  given: ProductInput['attributes'],
  path: Path,
): Attribute[] | undefined {
  const { name, value } = model.attribute.fields;
  const what = 'attribute values of a product';
  enforceLimit(
    given?.reduce((sum, it) => sum + it.values.length, 0) ?? 0,
    limits.productAttributeValues,
    what,
  );
  return list(given, limits.productAttributeValues, what, (it, index) => ({
    name: filled(check, name, it.name, [...path, index, 'name'], "an attribute's name"),
    values: it.values.map((text, place) =>
      filled(check, value, text, [...path, index, 'values', place], "an attribute's value"),
    ),
  }));
}

function translations(check: InputCheck, given: ProductInput['translations'], path: Path) {
  const texts: Record<'names' | 'descriptions', Record<string, string | null>> = {
    names: {},
    descriptions: {},
  };
  for (const [index, { locale, ...input }] of (given ?? []).entries()) {
    const problem = localeProblem(locale);
    if (problem) {
      check.fail('INVALID_VALUE', [...path, index, 'locale'], problem);
      continue;
    }
    fields(check, 'translation', input, [...path, index]);
    if (input.name !== undefined) texts.names[canonicalLocale(locale)] = input.name;
    if (input.description !== undefined) texts.descriptions[canonicalLocale(locale)] = input.description;
  }
  return texts;
}

/** What is wrong with the input goes to `check`. The rules that depend on stored products are not checked here. */
export function productPatch(check: InputCheck, input: ProductInput, path: Path): ProductPatch {
  const at = (...field: Path) => [...path, ...field];
  const first = (name: 'category' | 'imageUrl', field: Field, listed: readonly string[] | undefined) => {
    const value = input[name];
    if (value !== undefined && listed && value !== (listed[0] ?? null)) {
      check.fail('INVALID_VALUE', at(name), `${name} must be the first of the list that is given beside it.`);
    }
    return value && check.text(value, at(name), field.limit, `a ${name}`);
  };
  const key = check.distinctKey(input.key, at('key'), 'INVALID_VALUE');
  const own = fields(check, 'product', input, path);
  const categories = list(
    input.categories,
    limits.productCategories,
    'categories of a product',
    (name, index) => filled(check, model.category.fields.name, name, at('categories', index), 'a category'),
  );
  const images = list(
    input.images,
    limits.productImages,
    'images of a product',
    ({ url, ...more }, index) => ({
      url: filled(check, model.image.fields.url, url, at('images', index, 'url'), 'a URL'),
      alt: null,
      ...fields(check, 'image', more, at('images', index)),
    }),
  );
  return {
    key,
    ...own,
    images,
    imageUrl: first(
      'imageUrl',
      model.image.fields.url,
      images?.map(({ url }) => url),
    ),
    categories: categories && [...new Set(categories)],
    category: first('category', model.category.fields.name, categories),
    attributes: attributes(check, input.attributes, at('attributes')),
    inStock: input.inStock,
    price: amount(check, input.price, at('price')),
    variants: list(input.variants, limits.productVariants, 'variants of a product', (variant, index) =>
      variantPatch(check, variant, at('variants', index)),
    ),
    ...translations(check, input.translations, at('translations')),
  };
}
