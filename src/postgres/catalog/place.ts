import { type FieldName, model, type PartName } from '../../domain/model.ts';
import { type Column, cell, columnOf, type Expression, over, type Rows } from './mapping.ts';

/** Some rows of a mapping, with where they stand in it and the alias that statements give them. */
export class Place {
  readonly rows: Rows;
  readonly parent: Place | undefined;
  readonly nested: readonly Place[];
  /** The place that has the table: this one, or the one whose row this shares. */
  readonly tablePlace: Place;
  readonly alias: string;

  /** Rows that are alike but for their parent get one alias, so that the SQL made of them is alike too. */
  constructor(rows: Rows, parent?: Place, aliases = new Map<string, string>()) {
    this.rows = rows;
    this.parent = parent;
    this.tablePlace = rows.table || !parent ? this : parent.tablePlace;
    const likeness = JSON.stringify({ ...rows, on: rows.on?.map(({ own }) => own) });
    if (!aliases.has(likeness)) aliases.set(likeness, `t${aliases.size || ''}`);
    this.alias = (rows.table || rows.each ? aliases.get(likeness) : parent?.alias) ?? 't';
    this.nested = rows.nested.map((child) => new Place(child, this, aliases));
  }

  /** This place and all below it, in the mapping's order. */
  get all(): Place[] {
    return [this, ...this.nested.flatMap((child) => child.all)];
  }

  /** The part that its fields belong to. */
  get part(): PartName {
    return this.rows.part ?? this.parent?.part ?? 'product';
  }

  /** The column of its table that holds the product's key, if the joins show that one does. */
  get productKey(): Column | undefined {
    const { parent, rows } = this.tablePlace;
    if (!parent) return columnOf(rows.fields.key);
    return rows.on?.find((pair) => pair.parent.name === parent.productKey?.name)?.own;
  }

  /** The places below this one that hold instances of a part. */
  sourcesOf(part: PartName): Place[] {
    return this.all.filter((place) => place.rows.part === part && place !== this);
  }

  /** Where one of its part's fields comes from: this place, or lookups below it. The first with a value wins. */
  holdersOf(field: FieldName<PartName> | string): Place[] {
    const lookups = this.nested.flatMap((child) => (child.rows.part ? [] : child.holdersOf(field)));
    return this.own(field) ? [this, ...lookups] : lookups;
  }

  holderOf(field: FieldName<PartName> | string): Place | undefined {
    return this.holdersOf(field)[0];
  }

  /** A field that this very place holds, over its alias. */
  own(field: string): Expression | undefined {
    const { each, fields } = this.rows;
    if (!each) return fields[field] && this.bind(fields[field]);
    if (!Object.hasOwn(model[this.part].fields, field)) return undefined;
    const sql = each.type === 'jsonb' ? `(${this.alias}.value ->> '${field}')` : `${this.alias}.value`;
    return field === 'position' ? undefined : { sql, type: 'text', columns: [each] };
  }

  bind(expression: Expression): Expression {
    return { ...expression, sql: over(this.alias, expression.sql) };
  }

  /** A column of its table's row. */
  cell(column: Column): Expression {
    return this.tablePlace.bind(cell(column));
  }
}
