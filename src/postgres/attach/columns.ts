import { quoted, type Refusal } from '../../domain/errors.ts';
import type { FieldType } from '../../domain/model.ts';
import { type Column, integerTypes, numberTypes } from '../catalog/mapping.ts';
import type { CommandClient } from '../command-client.ts';
import { onlyRow } from '../statement.ts';
import type { DescribedColumn } from '../watch/fit.ts';
import { refusal, type Table } from './table.ts';

const textTypes = ['text', 'character varying', 'character', 'citext'];
const keyTypes = [...textTypes, ...integerTypes, 'uuid'];
/** These print the same under every session's settings. */
const labelTypes = [...keyTypes, 'enum'];

const acceptedTypes = {
  key: keyTypes,
  text: labelTypes,
  label: labelTypes,
  /** Of an attribute or option. */
  value: [...labelTypes, 'numeric', 'boolean'],
  status: ['boolean', ...textTypes, 'enum'],
  boolean: ['boolean', ...numberTypes],
  number: numberTypes,
  money: numberTypes,
  time: ['timestamp with time zone', 'timestamp without time zone', 'date'],
} satisfies Partial<Record<FieldType | 'value', string[]>>;

/** What a column or expression is to stand for. */
export interface Role {
  /** For messages. */
  readonly name: string;
  readonly type: keyof typeof acceptedTypes;
  /** Changes are logged under its exact text. */
  readonly isCompared?: boolean;
}

/** A table's columns, and which of them may stand for what. */
export class Columns {
  readonly table: Table;
  readonly #all: DescribedColumn[];
  readonly #collations: Record<string, string>;

  private constructor(table: Table, all: DescribedColumn[], collations: Record<string, string>) {
    this.table = table;
    this.#all = all;
    this.#collations = collations;
  }

  static async of(client: CommandClient, table: Table): Promise<Columns> {
    const { rows } = await client.query<{
      all: DescribedColumn[];
      collations: Record<string, string> | null;
    }>(
      `select shelfgate.describe_columns($1) as all, json_object_agg(attname, format('%I.%I', nspname, collname)) as collations
      from pg_catalog.pg_attribute join pg_catalog.pg_collation c on c.oid = attcollation
        join pg_catalog.pg_namespace n on n.oid = collnamespace
      where attrelid = $1`,
      [table.oid],
    );
    const { all, collations } = onlyRow(rows);
    return new Columns(table, all, collations ?? {});
  }

  refusal(problem: string): Refusal {
    return refusal(`In ${this.table.name}, ${problem}.`);
  }

  /** `written` is the column's exact name, or its name as in SQL. */
  find(written: string): DescribedColumn {
    const asInSql = /^".+"$/s.test(written)
      ? written.slice(1, -1).replaceAll('""', '"')
      : written.toLowerCase();
    const column =
      this.#all.find(({ name }) => name === written) ?? this.#all.find(({ name }) => name === asInSql);
    if (!column) {
      const present = this.#all.map(({ name }) => quoted(name)).join(', ');
      throw refusal(`${this.table.name} has no column ${quoted(written)}. It has ${present}.`);
    }
    if (column.isVirtual)
      throw this.refusal(`${quoted(column.name)} is virtual, so triggers cannot see its values`);
    return column;
  }

  collationOf({ name }: Column): string | undefined {
    return Object.hasOwn(this.#collations, name) ? this.#collations[name] : undefined;
  }

  assertType(
    role: Role,
    { name, type, declaredType }: Pick<DescribedColumn, 'name' | 'type' | 'declaredType'>,
  ) {
    const accepted = acceptedTypes[role.type];
    if (accepted.includes(type)) return;
    throw this.refusal(
      `${quoted(name)} cannot be the ${role.name}: it is ${declaredType}, and must be one of ${accepted.join(', ')}`,
    );
  }

  for(role: Role, written: string): Column {
    const column = this.find(written);
    const { name, type } = column;
    this.assertType(role, column);
    if (!role.isCompared) return { name, type };
    if (column.isDeterministic) return { name, type, isCompared: true };
    throw this.refusal(
      `${quoted(name)} cannot be the ${role.name}: its collation is nondeterministic, so one value has many spellings`,
    );
  }

  forExpression(written: string): Column {
    const { name, type, labels, declaredType } = this.find(written);
    if (type !== 'other')
      return { name, type, ...(labels && { enumeration: { name: declaredType, labels } }) };
    throw this.refusal(
      `no SQL can use ${quoted(name)}: changes to its type, ${declaredType}, would go unseen`,
    );
  }
}
