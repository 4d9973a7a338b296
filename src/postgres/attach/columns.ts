import { quoted } from '../../domain/errors.ts';
import { canonicalLocale } from '../../domain/locale.ts';
import type { CommandClient } from '../command-client.ts';
import { type Column, integerTypes, type Mapping, type PlainField, plainFields } from '../mapping.ts';
import { refusal, type Table } from './table.ts';

interface Described extends Column {
  readonly declaredType: string;
  /** False under a collation that takes different strings for equal. */
  readonly isDeterministic: boolean;
  readonly isGenerated: boolean;
  readonly isVirtual: boolean;
}

const textTypes = ['text', 'character varying', 'character', 'citext'];
const keyTypes = [...textTypes, ...integerTypes, 'uuid'];
const numberTypes = [...integerTypes, 'numeric', 'real', 'double precision'];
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
    const { rows } = await client.query<Described>(
      `select a.attname as name, format_type(a.atttypid, a.atttypmod) as "declaredType",
        base.oid < 16384 as "isBuiltIn", a.attgenerated <> '' as "isGenerated", a.attgenerated = 'v' as "isVirtual",
        case when base.oid < 16384 then format_type(base.oid, null)
          when base.typtype = 'e' and base.oid = a.atttypid then 'enum'
          when base.typtype = 'b' and base.typname = 'citext' then 'citext' else 'other' end as type,
        not exists (select from pg_catalog.pg_collation where oid = a.attcollation and not collisdeterministic)
          as "isDeterministic"
      from pg_catalog.pg_attribute a, lateral (
        with recursive chain as (
          select oid, typname, typtype, typbasetype from pg_catalog.pg_type where oid = a.atttypid
          union all select t.oid, t.typname, t.typtype, t.typbasetype
          from pg_catalog.pg_type t join chain on t.oid = chain.typbasetype)
        select * from chain where typtype <> 'd') base
      where a.attrelid = $1 and a.attnum > 0 and not a.attisdropped order by a.attnum`,
      [table.oid],
    );
    return new Columns(table, rows);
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
    const { name, type, isBuiltIn, declaredType, isDeterministic } = this.#find(written);
    const cannot = `${quoted(name)} cannot be the ${role}`;
    if (!acceptedTypes[role].includes(type)) {
      throw refusal(
        `${cannot}: it is ${declaredType}, and must be one of ${acceptedTypes[role].join(', ')}.`,
      );
    }
    if (!isDeterministic && comparedRoles.includes(role)) {
      throw refusal(`${cannot}: its collation is nondeterministic, so one value has many spellings.`);
    }
    return { name, type, isBuiltIn };
  }

  forCondition(written: string): Column {
    const { name, type, isBuiltIn, declaredType } = this.#find(written);
    if (type !== 'other') return { name, type, isBuiltIn };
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
  map(pairs: readonly string[]): Pick<Mapping, 'columns' | 'names' | 'descriptions'> {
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
