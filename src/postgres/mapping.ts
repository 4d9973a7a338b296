import pg from 'pg';
import type { KeyType } from '../domain/keys.ts';
import { limits } from '../domain/limits.ts';
import { productFields } from '../domain/product.ts';
import { builtInSource, type Source } from './source.ts';

export interface Column {
  readonly name: string;
  /** What the column's type is once any domain is looked through, such as `numeric`, or `enum`. */
  readonly type: string;
  /** False for a type whose casts and operators someone other than Postgres may have written. */
  readonly isBuiltIn: boolean;
}

export interface Condition {
  /** As Postgres prints it: over the row `t`, and the same under every search path. */
  readonly sql: string;
  readonly columns: readonly Column[];
  /** False if it names a type or collation that Postgres does not ship. */
  readonly isBuiltIn: boolean;
}

export const plainFields = [...productFields, 'createdAt'] as const;
export type PlainField = (typeof plainFields)[number];

/** How an attached table is served. It is kept as JSON in `shelfgate.sources`. */
export interface Mapping {
  /** Qualified and quoted. */
  readonly table: string;
  /** All rows belong to one tenant, or each to the tenant whose id is in a column. */
  readonly tenant: { readonly id: string } | { readonly column: Column };
  readonly columns: { readonly key: Column } & { readonly [Field in PlainField]?: Column };
  /** These two are by lower-case locale. */
  readonly names: Readonly<Record<string, Column>>;
  readonly descriptions: Readonly<Record<string, Column>>;
  readonly condition?: Condition;
  readonly priceUnit: 'major' | 'minor';
  readonly writable: boolean;
}

export const integerTypes = ['smallint', 'integer', 'bigint'];

/** Every integer is bound as a bigint, which its index accepts, so the column can be widened later. */
export function keyTypeOf({ type }: Column): KeyType {
  if (integerTypes.includes(type)) return 'bigint';
  return type === 'uuid' ? 'uuid' : 'text';
}

export function cell({ name }: Column): string {
  return `t.${pg.escapeIdentifier(name)}`;
}

/** The column as its type prints it. Unlike a cast, this runs nothing that the type's owner wrote. */
export function printed(column: Column): string {
  return `(case when num_nonnulls(${cell(column)}) = 1 then concat(${cell(column)}) end)`;
}

export function asText(column: Column | undefined): string {
  if (!column) return 'null::text';
  return column.type === 'enum' ? printed(column) : `${cell(column)}::text`;
}

/** A key or tenant column in the form that its index serves. */
export function asKey(column: Column): string {
  return keyTypeOf(column) === 'text' ? asText(column) : cell(column);
}

function translations(columns: Mapping['names']): string {
  if (Object.keys(columns).length === 0) return 'null::jsonb';
  const pairs = Object.entries(columns).map(
    ([locale, column]) => `${pg.escapeLiteral(locale)}, nullif(${asText(column)} collate "C", '')`,
  );
  return `jsonb_strip_nulls(jsonb_object(array[${pairs.join(', ')}]))`;
}

/** A number is a quantity on hand. */
export function inStockSql(column: Column | undefined): string {
  if (!column) return 'null::boolean';
  return column.type === 'boolean' ? `${cell(column)}::boolean` : `(${cell(column)} > 0)`;
}

/** True for a key that a request could name. */
export function hasUsableKey(key: Column): string {
  if (keyTypeOf(key) !== 'text') return `${cell(key)} is not null`;
  return `${asText(key)} <> '' and length(${asText(key)}) <= ${limits.keyCharacters}`;
}

function belongsTo({ tenant }: Mapping, tenantId: string): string {
  if ('id' in tenant) return `${tenantId} = ${pg.escapeLiteral(tenant.id)}`;
  return `${asKey(tenant.column)} = (${tenantId})::${keyTypeOf(tenant.column)}`;
}

/** Neither side depends on the column's type, so both stay exact after ALTER COLUMN TYPE. */
function prices(mapping: Mapping, digits: number): Pick<Source, 'priceMinor' | 'priceWrite'> {
  const { price } = mapping.columns;
  if (!price) return { priceMinor: 'null::bigint', priceWrite: undefined };
  const shift = mapping.priceUnit === 'major' ? digits : 0;
  const value = (minor: string) => `(${minor} * 1e-${shift})`;
  const column = [mapping.table, price.name].map(pg.escapeLiteral).join(', ');
  return {
    priceMinor: `shelfgate.whole_price(shelfgate.exact(${cell(price)}), 1e${shift})`,
    priceWrite: mapping.writable
      ? {
          column: pg.escapeIdentifier(price.name),
          value,
          fits: (minor) => `shelfgate.column_holds(${column}, ${value(minor)})`,
        }
      : undefined,
  };
}

/** From a row of `shelfgate.sources`, in which the built-in table has no mapping. */
export function sourceOf(id: number, mapping: Mapping | null | undefined, digits: number): Source {
  return mapping ? attachedSource(id, mapping, digits) : builtInSource;
}

/** `digits` are those of the tenant's currency: the tenants of one table may differ in that. */
export function attachedSource(id: number, mapping: Mapping, digits: number): Source {
  const { columns, condition } = mapping;
  const name = asText(columns.name);
  const names = translations(mapping.names);
  const inC = (text: string) => `${text} collate "C"`;
  const searched = `shelfgate.search_text(${inC(asText(columns.key))}, ${inC(name)}, ${names})`;
  return {
    id,
    table: mapping.table,
    visible: [hasUsableKey(columns.key), ...(condition ? [`(${condition.sql})`] : [])].join(' and '),
    belongsTo: (tenantId) => belongsTo(mapping, tenantId),
    keyType: keyTypeOf(columns.key),
    key: asKey(columns.key),
    slug: asText(columns.slug),
    name,
    description: asText(columns.description),
    imageUrl: asText(columns.imageUrl),
    category: asText(columns.category),
    names,
    descriptions: translations(mapping.descriptions),
    inStock: inStockSql(columns.inStock),
    createdAt: columns.createdAt && { value: cell(columns.createdAt), type: columns.createdAt.type },
    sortName: `(${inC(`shelfgate.sort_name(${name})`)})`,
    search: `array_to_tsvector(shelfgate.words(${searched}))`,
    ...prices(mapping, digits),
  };
}
