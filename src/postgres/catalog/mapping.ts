import pg from 'pg';
import type { KeyType } from '../../domain/keys.ts';
import type { PartName } from '../../domain/model.ts';

/** A column, with what a mapping relies on about it. */
export interface Column {
  readonly name: string;
  /** What its type is once any domain is looked through, such as `numeric`, or `enum`. */
  readonly type: string;
  /** Changes are logged under its exact text, so its collation must tell all spellings apart. */
  readonly isCompared?: true;
  /** Of a text column that is joined on: its collation, as in SQL, if its parent has another. */
  readonly collation?: string;
  /** For an enum that an expression uses, and so may name. */
  readonly enumeration?: { readonly name: string; readonly labels: readonly string[] };
}

/** SQL that depends on nothing but the row `t`, and means the same under every session's settings. */
export interface Expression {
  readonly sql: string;
  readonly type: string;
  /** All that it reads. These are what the triggers watch. */
  readonly columns: readonly Column[];
}

export interface TableName {
  readonly schema: string;
  readonly name: string;
}

/**
 * Rows that belong to a row of the parent: those of a table that join to it, the elements of one of its
 * columns, or with neither that row itself. They are instances of a part of the model. Rows that name no part
 * are a link or a lookup, and their fields go to the nearest part above.
 */
export interface Rows {
  readonly part?: PartName;
  readonly table?: TableName;
  readonly on?: readonly { readonly own: Column; readonly parent: Column }[];
  /** Holds the tenant's id. */
  readonly tenant?: Column;
  /** A `text[]` of the part's only field, or a `jsonb` array of objects with its fields. */
  readonly each?: Column;
  readonly where?: Expression;
  /** The parent's row counts only if it has one of these. */
  readonly isRequired?: boolean;
  /** No index keeps the keys unique, so reads leave out one that names several rows. */
  readonly mayRepeatKeys?: true;
  /** Of variants: this one stands in where the product has no other. */
  readonly isFallback?: boolean;
  /** Of prices: none of them is in the default list, so that reads of it can pass them by. */
  readonly lacksDefaultList?: boolean;
  readonly fields: Readonly<Record<string, Expression>>;
  readonly nested: readonly Rows[];
}

/** Where a catalog's parts live. That of attached tables is kept as JSON in `shelfgate.sources`. */
export interface Mapping {
  readonly products: Rows & { readonly table: TableName };
  /** All rows are this tenant's. Without it, the products' table has a tenant column. */
  readonly tenantId?: string;
  readonly priceUnit: 'major' | 'minor' | 'hundredths';
  readonly writable: boolean;
}

export const integerTypes = ['smallint', 'integer', 'bigint'];
export const numberTypes = [...integerTypes, 'numeric', 'real', 'double precision'];

/** Every integer is bound as a bigint, which its index accepts, so the column can be widened later. */
export function keyTypeOf({ type }: { readonly type: string }): KeyType {
  if (integerTypes.includes(type)) return 'bigint';
  return type === 'uuid' ? 'uuid' : 'text';
}

export function tableSql({ schema, name }: TableName): string {
  return `${pg.escapeIdentifier(schema)}.${pg.escapeIdentifier(name)}`;
}

/** For messages: quoted only where it has to be read so. */
export function tableLabel({ schema, name }: TableName): string {
  return [schema, name].map((it) => (/^[a-z_][a-z\d_]*$/.test(it) ? it : pg.escapeIdentifier(it))).join('.');
}

export function cell(column: Column): Expression {
  return { sql: `t.${pg.escapeIdentifier(column.name)}`, type: column.type, columns: [column] };
}

export function constant(value: string | boolean): Expression {
  return typeof value === 'string'
    ? { sql: pg.escapeLiteral(value), type: 'text', columns: [] }
    : { sql: String(value), type: 'boolean', columns: [] };
}

/** The column, if the expression is just that. */
export function columnOf(expression: Expression | undefined): Column | undefined {
  const column = expression?.columns[0];
  return column && cell(column).sql === expression.sql ? column : undefined;
}

/** The columns that tell one product or variant from another. */
export function identityOf({ tenant, fields }: Pick<Rows, 'tenant' | 'fields'>): Column[] {
  return [tenant, columnOf(fields.key)].filter((column) => column !== undefined);
}

/** The SQL over another row than `t`, or with an empty alias over unqualified columns. */
export function over(alias: string, sql: string): string {
  return sql.replaceAll(/'(?:[^']|'')*'|"(?:[^"]|"")*"|(?<![\w$.])t\./g, (token) =>
    token === 't.' ? alias && `${alias}.` : token,
  );
}
