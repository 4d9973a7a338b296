import { fieldsOf, type PartName } from '../../domain/model.ts';
import { defaultList, type ListPrices, type Price } from '../../domain/prices.ts';
import {
  groupByName,
  type Image,
  type NamedValue,
  type Product,
  type Variant,
} from '../../domain/product.ts';
import { type Bind, writtenOnce } from '../statement.ts';
import { fieldSql, Path } from './path.ts';
import type { Place } from './place.ts';
import { Pricing } from './pricing.ts';
import type { Source } from './source.ts';
import type { Tenant } from './tenant.ts';
import { jsonValueSql } from './values.ts';

// Postgres gives each part as one JSON array, or null, for each place that holds some. They are joined up here.

type Sourced<Row> = readonly (readonly Row[] | null)[];

interface StoredVariant extends Omit<Variant, 'options' | 'prices'> {
  readonly options: Sourced<NamedValue>;
  readonly prices: Sourced<Price>;
}

/** What `productJson` selects. */
export interface StoredProduct extends Omit<Product, 'images' | 'categories' | 'attributes' | 'variants'> {
  readonly images: Sourced<Partial<Image> & Pick<Image, 'url'>>;
  readonly categories: Sourced<string>;
  readonly attributes: Sourced<NamedValue>;
  readonly variants: Sourced<StoredVariant>;
}

export type StoredListPrices = Sourced<readonly [variantKey: string, prices: Sourced<Price>]>;

/** A jsonb object of a product's texts by lower-case locale. */
export function translationsSql({ root }: Source, field: 'name' | 'description'): string {
  const places = root.sourcesOf('translation').filter((place) => place.holderOf(field));
  const objects = places.map((place) => {
    const locale = `replace(lower(${fieldSql(place, 'locale')} collate "C"), '_', '-')`;
    const text = `nullif(${fieldSql(place, field)} collate "C", '')`;
    const pairs = Path.between(root, place).aggregate(
      `jsonb_object_agg(${locale}, ${text} order by ${text} desc)`,
      `jsonb_object(array[${locale}, ${text}])`,
    );
    return `jsonb_strip_nulls(coalesce(${pairs}, '{}'))`;
  });
  if (root.holderOf(`${field}s`)) objects.push(fieldSql(root, `${field}s`));
  return objects.length > 0 ? `(${objects.join(' || ')})` : 'null::jsonb';
}

export function inStockSql(variant: Place): string {
  const rows = variant.sourcesOf('stock').map(
    (stock) => `select ${fieldSql(stock, 'item')} as item, ${fieldSql(stock, 'needed')} as needed,
      coalesce(${fieldSql(stock, 'quantity')}, 0) - coalesce(${fieldSql(stock, 'reserved')}, 0) as free
      ${Path.between(variant, stock).from()}`,
  );
  const stated = fieldSql(variant, 'inStock');
  if (rows.length === 0) return stated;
  return `(${stated} is true or (select bool_and(coalesce(free >= needed, free > 0)) is true from (
    select sum(free) as free, max(needed) as needed from (${rows.join(' union all ')}) stock group by item) items))`;
}

/** The part's own values, and then `more`, which may also replace some. */
function objectSql(place: Place, more: Record<string, string> = {}, shift?: number): string {
  const own = fieldsOf(place.part)
    .filter(([name, { isAuxiliary }]) => !isAuxiliary && (place.part !== 'price' || place.holderOf(name)))
    .map(([name, { type }]) => [name, jsonValueSql(type, more[name] ?? fieldSql(place, name, shift))]);
  const members = Object.entries({ ...more, ...Object.fromEntries(own) });
  return `json_build_object(${members.map(([name, value]) => `'${name}', ${value}`).join(', ')})`;
}

/** In one order whatever the plan, so that two fills of the same rows are equal. */
function arraySql(
  owner: Place,
  place: Place,
  element: string,
  conditions: string[] = [],
  last?: string,
): string {
  if (place.rows.each) return place.cell(place.rows.each).sql;
  const position = place.holderOf('position') ? `${fieldSql(place, 'position')}, ` : '';
  return Path.between(owner, place).aggregate(
    `json_agg(${element} order by ${position}${last ?? `(${element})::text collate "C"`})`,
    `json_build_array(${element})`,
    ...conditions,
  );
}

const sourced = (arrays: string[]) => `json_build_array(${arrays.join(', ')})`;

function partSql(owner: Place, part: PartName, element: (place: Place) => string = objectSql): string {
  return sourced(owner.sourcesOf(part).map((place) => arraySql(owner, place, element(place))));
}

function pricesSql(variant: Place, pricing: Pricing): string {
  return sourced(
    pricing.sources(variant).map((price) => {
      const element = `json_strip_nulls(${objectSql(price, {}, pricing.shift)})`;
      return arraySql(variant, price, element, pricing.unended(price));
    }),
  );
}

function variantsSql(source: Source, element: (variant: Place) => string): string {
  return sourced(
    source.variants.map((variant) =>
      arraySql(source.root, variant, element(variant), source.standing(variant), fieldSql(variant, 'key')),
    ),
  );
}

/** The row `t` as a JSON `StoredProduct`. */
export const productJson = writtenOnce((tenant: Tenant, bind) => {
  const { source } = tenant;
  const { root } = source;
  const pricing = new Pricing(tenant, defaultList, bind);
  return objectSql(root, {
    names: translationsSql(source, 'name'),
    descriptions: translationsSql(source, 'description'),
    images: partSql(root, 'image'),
    categories: partSql(root, 'category', (place) => fieldSql(place, 'name')),
    attributes: partSql(root, 'attribute'),
    variants: variantsSql(source, (variant) =>
      objectSql(variant, {
        inStock: inStockSql(variant),
        options: partSql(variant, 'option'),
        prices: pricesSql(variant, pricing),
      }),
    ),
  });
});

/** The prices of the product `t` as JSON `StoredListPrices`. */
export function listPricesJson(tenant: Tenant, list: string, bind: Bind): string {
  const pricing = new Pricing(tenant, list, bind);
  return variantsSql(
    tenant.source,
    (variant) => `json_build_array((${fieldSql(variant, 'key')})::text, ${pricesSql(variant, pricing)})`,
  );
}

const joined = <Row>(arrays: Sourced<Row>): Row[] => arrays.flatMap((rows) => rows ?? []);

export function toProduct(stored: StoredProduct): Product {
  return {
    ...stored,
    images: joined(stored.images).map(({ url, alt = null }) => ({ url, alt })),
    categories: [...new Set(joined(stored.categories))],
    attributes: groupByName(joined(stored.attributes)),
    variants: joined(stored.variants).map((variant) => ({
      ...variant,
      options: joined(variant.options),
      prices: joined(variant.prices),
    })),
  };
}

export function toListPrices(stored: StoredListPrices): ListPrices {
  return joined(stored).map(([key, prices]) => [key, joined(prices)]);
}
