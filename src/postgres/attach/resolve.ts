import { quoted } from '../../domain/errors.ts';
import { fieldOf, fieldsOf, type PartName } from '../../domain/model.ts';
import { cell, constant, type Expression, keyTypeOf, type Mapping, type Rows } from '../catalog/mapping.ts';
import { Source } from '../catalog/source.ts';
import type { CommandClient } from '../command-client.ts';
import { Columns, type Role } from './columns.ts';
import { readCondition, readExpression } from './expression.ts';
import type { MappingFile, WrittenRows, WrittenValue } from './mapping-file.ts';
import { checkStructure, writtenColumn } from './structure.ts';
import { findTable, type Table } from './table.ts';
import { mayRepeatKeys } from './uniqueness.ts';

function roleOf(columns: Columns, part: PartName, field: string): Role {
  const type = fieldOf(part, field)?.type;
  if (!type || type === 'translations') {
    const fields = fieldsOf(part).flatMap(([name, { type }]) => (type === 'translations' ? [] : name));
    throw columns.refusal(`the ${part} has no field ${quoted(field)}. Its fields are ${fields.join(', ')}`);
  }
  const isMain = ['amount', 'url'].includes(field) || part === 'category';
  return {
    name: part === 'product' ? field : isMain && field !== 'position' ? part : `${part}'s ${field}`,
    type: field === 'value' ? field : type,
    isCompared: type === 'key' || field === 'slug' || (part === 'category' && field === 'name'),
  };
}

function joinOf(own: Columns, parent: Columns, on: WrittenRows['on']): Rows['on'] {
  if (!on) {
    throw own.refusal(`"on" is missing: name its columns that equal those of ${parent.table.name}`);
  }
  const role: Role = { name: 'column of a join', type: 'key', isCompared: true };
  return Object.entries(on).map(([ownName, parentName]) => {
    const [ours, theirs] = [own.for(role, ownName), parent.for(role, parentName)];
    if (keyTypeOf(ours) !== keyTypeOf(theirs)) {
      throw own.refusal(
        `${quoted(ours.name)} is ${ours.type}, and cannot join ${quoted(theirs.name)} of ${parent.table.name}, which is ${theirs.type}`,
      );
    }
    const collation = own.collationOf(ours);
    return { own: collation === parent.collationOf(theirs) ? ours : { ...ours, collation }, parent: theirs };
  });
}

/** Finds what a file names in the database, and refuses whatever could not be served rightly or kept fresh. */
class Resolver {
  /** By their names as written. */
  readonly tables = new Map<string, Columns>();
  readonly #client: CommandClient;
  readonly #isWritable: boolean;

  constructor(client: CommandClient, isWritable: boolean) {
    this.#client = client;
    this.#isWritable = isWritable;
  }

  async columnsOf(written: string): Promise<Columns> {
    const columns =
      this.tables.get(written) ?? (await Columns.of(this.#client, await findTable(this.#client, written)));
    this.tables.set(written, columns);
    return columns;
  }

  /** `above` is the table and the part of the rows that these are nested in. */
  async rows(written: WrittenRows, above: { columns: Columns; part: PartName }): Promise<Rows> {
    const { table, tenantColumn, where, required } = written;
    const columns = table === undefined ? above.columns : await this.columnsOf(table);
    const part = written.part ?? above.part;
    if (table === undefined && (!written.part || written.on || tenantColumn)) {
      throw columns.refusal('nested rows need a "table", unless they are a "part" in the same row');
    }
    const read = where === undefined ? undefined : await readCondition(this.#client, columns, where);
    const fields: Record<string, Expression> = {};
    for (const [field, value] of Object.entries(written.fields ?? {})) {
      fields[field] = await this.#value(columns, roleOf(columns, part, field), value);
    }
    const nested: Rows[] = [];
    for (const child of written.nested ?? []) nested.push(await this.rows(child, { columns, part }));

    const tenantRole: Role = { name: 'tenant', type: 'key', isCompared: true };
    const rows: Rows = {
      ...(written.part && { part }),
      ...(table !== undefined && { table: columns.table.parts }),
      ...(table !== undefined &&
        written.part !== 'product' && { on: joinOf(columns, above.columns, written.on) }),
      ...(tenantColumn !== undefined && { tenant: columns.for(tenantRole, tenantColumn) }),
      ...(read && { where: read.condition }),
      ...(required && { isRequired: true }),
      fields,
      nested,
    };
    const mayRepeat = await mayRepeatKeys(this.#client, rows, read?.predicate, this.#isWritable);
    return mayRepeat ? { ...rows, mayRepeatKeys: true } : rows;
  }

  async #value(columns: Columns, role: Role, written: WrittenValue): Promise<Expression> {
    if (typeof written === 'string') return cell(columns.for(role, written));
    if (role.type === 'key') throw columns.refusal(`the ${role.name} must be a plain column`);
    if ('sql' in written) return readExpression(this.#client, columns, role, written.sql);
    const value = constant(written.value);
    columns.assertType(role, { name: String(written.value), type: value.type, declaredType: value.type });
    return value;
  }
}

/** Gives the tables too, the products' first. */
export async function resolveMapping(
  client: CommandClient,
  { products, priceUnit, writable = false }: MappingFile,
  tenantId: string,
): Promise<{ mapping: Mapping; tables: [Table, ...Table[]] }> {
  const resolver = new Resolver(client, writable);
  const columns = await resolver.columnsOf(products.table);
  const rows = await resolver.rows({ ...products, part: 'product' }, { columns, part: 'product' });
  const { key } = rows.fields;
  const onlyVariant: Rows = { part: 'variant', fields: key ? { key } : {}, nested: [] };
  const hasVariant = rows.nested.some(({ part }) => part === 'variant');
  const nested = [...rows.nested, ...(hasVariant ? [] : [onlyVariant])].map((child) =>
    child.part === 'variant' && !child.table
      ? { ...child, fields: { ...onlyVariant.fields, ...child.fields } }
      : child,
  );
  const mapping: Mapping = {
    products: { ...rows, table: columns.table.parts, nested },
    ...(!rows.tenant && { tenantId }),
    priceUnit,
    writable,
  };

  const source = new Source(0, mapping);
  checkStructure(source);
  const price = writable ? columns.find(writtenColumn(source)) : undefined;
  if (price?.isGenerated) {
    throw columns.refusal(`${quoted(price.name)} cannot be writable: it is a generated column`);
  }
  const others = [...resolver.tables.values()].slice(1).map(({ table }) => table);
  return { mapping, tables: [columns.table, ...others] };
}
