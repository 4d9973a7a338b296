import { fieldOf, model } from '../../domain/model.ts';
import { unseen } from '../statement.ts';
import { cell, type Expression, identityOf, keyTypeOf, over, tableSql } from './mapping.ts';
import type { Place } from './place.ts';
import { and, asKey, asText, isUsableKey, valueSql } from './values.ts';

/** A product or a variant must stay one row, so its lookups are subqueries. Those of other parts are joined. */
const isEntity = ({ rows }: Place) => rows.part === 'product' || rows.part === 'variant';

const lendsFields = (place: Place): boolean =>
  !place.rows.part && (Object.keys(place.rows.fields).length > 0 || place.nested.some(lendsFields));

/** What a row must meet by itself. The statement's `$1` must be the tenant's id. */
export function ownConditions(place: Place, isFoundByKey = place.parent !== undefined): string[] {
  const { tenant, where, fields, table } = place.rows;
  const conditions = where ? [`(${place.bind(where).sql})`] : [];
  if (tenant) {
    const id = isFoundByKey ? unseen('$1::text', 'text') : '($1::text)';
    conditions.unshift(`${asKey(place.cell(tenant))} = ${id}::${keyTypeOf(tenant)}`);
  }
  // The built-in tables have constraints for this.
  if (table && table.schema !== 'shelfgate' && isEntity(place) && fields.key) {
    conditions.push(isUsableKey(place.bind(fields.key)));
  }
  if (table && place.rows.mayRepeatKeys) {
    const isTwin = identityOf(place.rows).map(
      (it) => `${over('twin', asKey(cell(it)))} = ${asKey(place.cell(it))}`,
    );
    if (where) isTwin.push(`(${over('twin', where.sql)})`);
    conditions.push(`(select count(*) from ${tableSql(table)} twin where ${and(isTwin)}) = 1`);
  }
  return conditions;
}

function joinConditions(place: Place): string[] {
  const { parent, rows } = place;
  if (!parent) return [];
  return (rows.on ?? []).map((pair) => {
    const [own, theirs] = [place.cell(pair.own), parent.cell(pair.parent)];
    // Two text columns may differ in collation. Under the joined one's, its index serves.
    const collation = keyTypeOf(own) === 'text' && pair.own.collation ? ` collate ${pair.own.collation}` : '';
    return `${asKey(own)} = ${asKey(theirs)}${collation}`;
  });
}

function fromItem(place: Place): string | undefined {
  const { table, each } = place.rows;
  if (table) return `${tableSql(table)} ${place.alias}`;
  if (!each) return undefined;
  const elements = each.type === 'jsonb' ? 'jsonb_array_elements' : 'unnest';
  return `${elements}(${place.cell(each).sql}) ${place.alias} (value)`;
}

/** The tables and conditions that lead to the rows of a place. Those that share their parent's row need no table. */
export class Path {
  readonly end: Place;
  readonly #joins: string[] = [];
  readonly #conditions: string[] = [];

  private constructor(places: readonly Place[], end: Place, isBare: boolean) {
    this.end = end;
    for (const [index, place] of places.entries()) {
      if (index > 0 || !isBare) this.#conditions.push(...joinConditions(place));
      this.#add(place, places[index + 1]);
    }
  }

  /** For the row of `start` that the surrounding statement is at. Without a start, from the products' table. */
  static between(start: Place | undefined, end: Place): Path {
    const places: Place[] = [];
    for (let at: Place | undefined = end; at && at !== start; at = at.parent) places.unshift(at);
    return new Path(places, end, false);
  }

  /** All of a place's rows, whichever parent they have, if any. */
  static bare(end: Place): Path {
    const places = [end];
    while (places[0]?.parent && places[0] !== end.tablePlace) places.unshift(places[0].parent);
    return new Path(places, end, true);
  }

  /** Whether it stays within the row that it starts from. */
  get isInRow(): boolean {
    return this.#joins.length === 0;
  }

  /** The FROM and WHERE clauses. */
  from(...more: readonly string[]): string {
    return this.fromBeside([], more);
  }

  /** The same, with named subqueries that are joined to each row. */
  fromBeside(laterals: readonly string[], more: readonly string[]): string {
    const joins = [...this.#joins, ...laterals.map((it) => `cross join lateral ${it}`)].join(' ');
    const tables = joins.startsWith('cross join')
      ? joins.slice('cross join'.length)
      : ` (select) one ${joins}`;
    return `from${tables} where ${and([...this.#conditions, ...more])}`;
  }

  /** With `isProbed`, Postgres tests row by row, and does not first gather every row that would pass. */
  exists(more: readonly string[] = [], isProbed = false): string {
    if (this.isInRow) return `(${and([...more, ...this.#conditions])})`;
    return `exists (select ${this.from(...more)}${isProbed ? ' offset 0' : ''})`;
  }

  /** An aggregate over its rows, or `ofOne` if it has one at most. Null when there are none. */
  aggregate(ofMany: string, ofOne: string, ...more: readonly string[]): string {
    if (!this.isInRow) return `(select ${ofMany} ${this.from(...more)})`;
    if (more.length + this.#conditions.length === 0) return ofOne;
    return `(case when ${this.exists(more)} then ${ofOne} end)`;
  }

  #add(place: Place, next?: Place): void {
    const item = fromItem(place);
    if (item) this.#joins.push(`cross join ${item}`);
    this.#conditions.push(...ownConditions(place));
    for (const child of place.nested) {
      if (child === next) continue;
      if (!next && !isEntity(place) && lendsFields(child)) this.#addLookup(child, child.rows.isRequired);
      else if (child.rows.isRequired) this.#conditions.push(requirement(place, child));
    }
    if (!place.rows.part || isEntity(place) || place.rows.each || next) return;
    for (const field of model[place.rows.part].needs) {
      const value = field === 'amount' ? undefined : fieldSql(place, field);
      if (value)
        this.#conditions.push(field === 'value' ? `${value} collate "C" <> ''` : `${value} is not null`);
    }
  }

  #addLookup(place: Place, isRequired: boolean | undefined): void {
    if (isRequired) {
      this.#conditions.push(...joinConditions(place));
      this.#add(place);
      return;
    }
    const conditions = [...joinConditions(place), ...ownConditions(place), ...requirements(place)];
    const item = fromItem(place);
    if (item) this.#joins.push(`left join ${item} on ${and(conditions)}`);
    for (const child of place.nested.filter(lendsFields)) this.#addLookup(child, false);
  }
}

/**
 * As a test and not a join, which Postgres still answers by index or by hash. Several nested joins of this kind are
 * so misjudged that a whole table can be read again for each row.
 */
const requirement = (place: Place, child: Place) => `${Path.between(place, child).exists()} is true`;

/** That a row has the rows that it requires. */
export function requirements(place: Place): string[] {
  return place.nested.filter(({ rows }) => rows.isRequired).map((child) => requirement(place, child));
}

/** A field of the part at `place` as it is stored, for a statement that has followed a `Path` there. */
export function storedField(place: Place, field: string): Expression | undefined {
  const values = place.holdersOf(field).flatMap((holder) => {
    const stored = holder.own(field);
    if (!stored || holder === place || !isEntity(place)) return stored ?? [];
    return {
      ...stored,
      sql: `(select ${stored.sql} ${Path.between(place, holder).from()} order by 1 limit 1)`,
    };
  });
  if (values.length <= 1) return values[0];
  const texts = values.map((value) => `${asText(value)} collate "default"`);
  return {
    sql: `coalesce(${texts.join(', ')})`,
    type: 'text',
    columns: values.flatMap(({ columns }) => columns),
  };
}

/** The same as the model's type has it. See `valueSql`. */
export function fieldSql(place: Place, field: string, shift?: number): string {
  return valueSql(fieldOf(place.part, field)?.type ?? 'text', storedField(place, field), shift);
}
