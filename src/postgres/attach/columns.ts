import { quoted } from '../../domain/errors.ts';
import { canonicalLocale } from '../../domain/locale.ts';
import { productFields } from '../../domain/product.ts';
import type { FlatTable } from '../catalog/flat.ts';
import { type Column, integerTypes, numberTypes } from '../catalog/mapping.ts';
import type { CommandClient } from '../command-client.ts';
import { onlyRow } from '../statement.ts';
import type { DescribedColumn as Described } from '../watch/fit.ts';
import { refusal, type Table } from './table.ts';

const plainFields = [...productFields, 'createdAt'] as const;
type PlainField = (typeof plainFields)[number];

const textTypes = ['text', 'character varying', 'character', 'citext'];
const keyTypes = [...textTypes, ...integerTypes, 'uuid'];
/** These print the same under every session's settings. */
const labelTypes = [...keyTypes, 'enum'];

type Role = PlainField | 'tenant';

const acceptedTypes: Record<Role, string[]> = {
  key: keyTypes,
  tenant: keyTypes,
  name: labelTypes,
  price: numberTypes,
  slug: labelTypes,
  description: labelTypes,
  imageUrl: labelTypes,
  category: labelTypes,
  inStock: ['boolean', ...numberTypes],
  createdAt: ['timestamp with time zone', 'timestamp without time zone', 'date'],
};

/** Changes are logged under the exact text of these. */
const comparedRoles: Role[] = ['key', 'tenant', 'slug', 'category'];

/** A table's columns, and which of them may stand for what. */
export class Columns {
  readonly #table: Table;
  readonly #all: Described[];

  private constructor(table: Table, all: Described[]) {
    this.#table = table;
    this.#all = all;
  }

  static async of(client: CommandClient, table: Table): Promise<Columns> {
    const { rows } = await client.query<{ all: Described[] }>(
      'select shelfgate.describe_columns($1) as all',
      [table.oid],
    );
    return new Columns(table, onlyRow(rows).all);
  }

  /** `written` is the column's exact name, or its name as in SQL. */
  #find(written: string): Described {
    const asInSql = /^".+"$/s.test(written)
      ? written.slice(1, -1).replaceAll('""', '"')
      : written.toLowerCase();
    const column =
      this.#all.find(({ name }) => name === written) ?? this.#all.find(({ name }) => name === asInSql);
    if (!column) {
      const present = this.#all.map(({ name }) => quoted(name)).join(', ');
      throw refusal(`${this.#table.name} has no column ${quoted(written)}. It has ${present}.`);
    }
    if (column.isVirtual)
      throw refusal(`${quoted(column.name)} is virtual, so triggers cannot see its values.`);
    return column;
  }

  for(role: Role, written: string): Column {
    const { name, type, declaredType, isDeterministic } = this.#find(written);
    const cannot = `${quoted(name)} cannot be the ${role}`;
    if (!acceptedTypes[role].includes(type)) {
      throw refusal(
        `${cannot}: it is ${declaredType}, and must be one of ${acceptedTypes[role].join(', ')}.`,
      );
    }
    if (!isDeterministic && comparedRoles.includes(role)) {
      throw refusal(`${cannot}: its collation is nondeterministic, so one value has many spellings.`);
    }
    return { name, type, ...(comparedRoles.includes(role) && { isCompared: true }) };
  }

  forCondition(written: string): Column {
    const { name, type, labels, declaredType } = this.#find(written);
    if (type !== 'other')
      return { name, type, ...(labels && { enumeration: { name: declaredType, labels } }) };
    throw refusal(
      `--where cannot use ${quoted(name)}: changes to its type, ${declaredType}, would go unseen.`,
    );
  }

  assertWritable(price: Column | undefined): void {
    if (!price) throw refusal('--writable needs --column price=COLUMN.');
    if (this.#find(price.name).isGenerated) {
      throw refusal(`--writable cannot change ${quoted(price.name)}: it is a generated column.`);
    }
  }

  /** Reads FIELD=COLUMN pairs. Only the columns that they name are ever served. */
  map(pairs: readonly string[]): Pick<FlatTable, 'columns' | 'names' | 'descriptions'> {
    const plain: Partial<Record<PlainField, Column>> = {};
    const names: Record<string, Column> = {};
    const descriptions: Record<string, Column> = {};
    for (const pair of pairs) {
      const [, written = '', locale, column = ''] = /^([^=:]+)(?::([^=]*))?=(.+)$/s.exec(pair) ?? [];
      const field = plainFields.find((known) => known.toLowerCase() === written.toLowerCase());
      const translations = field === 'name' ? names : field === 'description' ? descriptions : undefined;
      const target: Record<string, Column> | undefined = locale === undefined ? plain : translations;
      if (!field || !target) {
        const fields = [...plainFields, 'name:LOCALE', 'description:LOCALE'].join(', ');
        throw refusal(`--column ${quoted(pair)} is not FIELD=COLUMN. The fields are ${fields}.`);
      }
      const slot = locale === undefined ? field : canonicalLocale(locale);
      if (target[slot]) throw refusal(`--column ${quoted(pair)} maps a field that is already mapped.`);
      target[slot] = this.for(field, column);
    }
    if (!plain.key) throw refusal('Name the column that identifies a product with --column key=COLUMN.');
    return { columns: { ...plain, key: plain.key }, names, descriptions };
  }
}
