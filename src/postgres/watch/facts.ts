import pg from 'pg';
import { fieldOf, fieldsOf } from '../../domain/model.ts';
import { type ListAspect, scopePrefixes } from '../../domain/scopes.ts';
import { rowsScopeSql } from '../catalog/joins.ts';
import { type Column, columnOf, type TableName, tableSql } from '../catalog/mapping.ts';
import type { Place } from '../catalog/place.ts';
import type { Source } from '../catalog/source.ts';

// What a table's triggers log follows from the places that read the table, so a column that is read is watched.
//
// They run with the rights of whoever attached the table, whose owner can give a column any type, with casts of
// their own making. So they evaluate no condition or expression, and only ever print a column.

type Spell = (column: Column) => string;

/** A scope that a row bears on, and the columns in which a change is a change to that scope. */
export interface Fact {
  readonly scope: (spell: Spell) => string;
  readonly columns: readonly Column[];
}

const prefixed = (prefix: string, column: Column) => (spell: Spell) => `'${prefix}' || ${spell(column)}`;

/** The places that share a table's row. */
const inRow = (place: Place) => place.all.filter(({ tablePlace }) => tablePlace === place);

/** The fields that a place holds, each with its columns. */
function heldFields(place: Place) {
  const { each, fields } = place.rows;
  const names = each ? fieldsOf(place.part).map(([name]) => name) : Object.keys(fields);
  return names.map((name) => ({
    name,
    aspect: fieldOf(place.part, name)?.aspect,
    columns: place.own(name)?.columns ?? [],
  }));
}

/** The columns that say which row this is, whether it counts, and what joins to it. */
function structureOf(place: Place): Column[] {
  return inRow(place).flatMap(({ rows, nested }) => [
    ...(rows.on ?? []).map(({ own }) => own),
    ...(rows.where?.columns ?? []),
    ...(rows.fields.key?.columns ?? []),
    ...nested.flatMap((child) => (child.rows.on ?? []).map(({ parent }) => parent)),
  ]);
}

/** The lists that depend on whether a row is there. */
function aspectsBelow(place: Place): ListAspect[] {
  const own = place.all.flatMap((below) => heldFields(below).flatMap(({ aspect }) => aspect ?? []));
  const { parent, rows } = place;
  return [...new Set([...own, ...(parent && rows.isRequired ? aspectsBelow(parent) : [])])];
}

/** The columns of all the categories, if the products' own row has them and cannot hide another row. */
function ownCategories({ root }: Source): Column[] | undefined {
  if (root.rows.mayRepeatKeys) return undefined;
  const columns = root
    .sourcesOf('category')
    .map(({ rows, tablePlace, nested }) =>
      tablePlace === root && nested.length === 0 ? (rows.each ?? columnOf(rows.fields.name)) : undefined,
    );
  return columns.every((column) => column !== undefined) ? columns : undefined;
}

/** Whether a change to what a slug stands for is logged under that slug. If not, it is one to an aspect. */
export function logsSlugs({ root }: Source): boolean {
  if (root.rows.mayRepeatKeys) return false;
  const hasOtherTables = root.holderOf('status')?.tablePlace !== root && root.holderOf('status');
  return (
    !!columnOf(root.rows.fields.slug) &&
    root.holdersOf('slug').length === 1 &&
    !hasOtherTables &&
    !root.nested.some(({ rows }) => rows.isRequired)
  );
}

function factsOf(source: Source, place: Place): Fact[] {
  const { productKey, rows } = place;
  const isRoot = place === source.root;
  const structure = structureOf(place);
  const fields = inRow(place).flatMap(heldFields);
  const columnsOf = (wanted: typeof fields) => [...structure, ...wanted.flatMap(({ columns }) => columns)];
  const facts: Fact[] = [
    {
      scope: productKey
        ? prefixed(scopePrefixes.key, productKey)
        : (spell) => rowsScopeSql(source, place, ({ own }) => spell(own)),
      columns: columnsOf(fields),
    },
  ];

  for (const variant of source.hasVariants ? source.variants : []) {
    const key = variant.tablePlace === place && columnOf(variant.rows.fields.key);
    if (key) facts.push({ scope: prefixed(scopePrefixes.variant, key), columns: structure });
  }
  const slug = isRoot && logsSlugs(source) && columnOf(rows.fields.slug);
  if (slug) {
    facts.push({
      scope: prefixed(scopePrefixes.slug, slug),
      columns: columnsOf(fields.filter(({ name }) => name === 'status')),
    });
  }

  const categories = isRoot ? ownCategories(source) : undefined;
  const lists = (spell: Spell) =>
    (categories ?? []).map((it) => (it.type === 'text[]' ? `${spell(it)}::text[]` : `array[${spell(it)}]`));
  for (const aspect of aspectsBelow(place)) {
    const own = fields.filter((field) => field.aspect === aspect);
    // Every list depends on its members, and that aspect has the structure of the products' row.
    if (isRoot && (own.length === 0 || (aspect === 'slug' && slug))) continue;
    const name = `'${scopePrefixes.lists}${aspect}'`;
    facts.push({
      scope: (spell) =>
        categories ? `${name} || to_json(${[...lists(spell), "'{}'::text[]"].join(' || ')})` : name,
      columns: columnsOf(own),
    });
  }
  return facts;
}

/** The facts of one table, from all the places that read it. */
export function tableFacts(source: Source, table: TableName): { facts: Fact[]; tenant: Column | undefined } {
  const places = source.root.all.filter(({ rows }) => rows.table && tableSql(rows.table) === tableSql(table));
  const byScope = Map.groupBy(
    places.flatMap((place) => factsOf(source, place)),
    ({ scope }) => scope(({ name }) => pg.escapeIdentifier(name)),
  );
  const facts = [...byScope.values()].flatMap(([first, ...rest]) => {
    const columns = [first, ...rest].flatMap((fact) => fact?.columns ?? []);
    return first ? { ...first, columns: [...new Map(columns.map((it) => [it.name, it])).values()] } : [];
  });
  const [tenant, ...others] = places.map(({ rows }) => rows.tenant);
  // A place that reads all tenants' rows must hear of them all.
  if (others.every((other) => other?.name === tenant?.name)) return { facts, tenant };
  const tenants = [tenant, ...others].filter((column) => column !== undefined);
  return {
    facts: facts.map((fact) => ({ ...fact, columns: [...fact.columns, ...tenants] })),
    tenant: undefined,
  };
}
