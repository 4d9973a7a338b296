import { translationsSql } from '../catalog/aggregate.ts';
import { fieldSql, Path } from '../catalog/path.ts';
import type { Place } from '../catalog/place.ts';
import type { Source } from '../catalog/source.ts';
import { distinct } from '../catalog/values.ts';
import { attachedTag } from './lexemes.ts';

// The built-in tables keep each product's words in `shelfgate.search_documents`. Those of an attached product are
// worked out from its rows, for which their tables can have indexes.

type Role = 'name' | 'code' | 'detail';

/** A searched field, with the place that holds it and its SQL over that place's row. */
interface SearchedText {
  readonly role: Role;
  readonly holder: Place;
  readonly sql: string;
  /** The part that it belongs to. */
  readonly place: Place;
  readonly field: string;
}

const inC = (text: string) => `(${text})::text collate "C"`;

function searchedTexts({ root }: Source): SearchedText[] {
  const fields: [Role, Place[], string][] = [
    ['name', [root, ...root.sourcesOf('translation')], 'name'],
    ['code', [root], 'key'],
    ['code', root.sourcesOf('variant'), 'sku'],
    ['detail', [...root.sourcesOf('attribute'), ...root.sourcesOf('option')], 'value'],
  ];
  return fields.flatMap(([role, places, field]) =>
    places.flatMap((place) => {
      const holder = place.holderOf(field);
      return holder ? { role, holder, place, field, sql: inC(fieldSql(holder, field)) } : [];
    }),
  );
}

/** Their words, as an expression that an index can be built on. */
function rowVector(texts: readonly SearchedText[], names: string): string {
  const of = (role: Role) => distinct(texts.filter((text) => text.role === role).map(({ sql }) => sql));
  const list = (role: Role) => `array[${of(role).join(', ')}]::text[]`;
  const joined = of('name')
    .map((sql) => `coalesce(${sql}, '')`)
    .join(" || E' \\x1e ' || ");
  return `shelfgate.search_vector('${attachedTag}', ${joined || 'null'}, ${names}, ${list('code')}, ${list('detail')})`;
}

/** For each place with a table, or with elements of a column: the words of one of its rows. */
export function rowVectors(source: Source): { place: Place; vector: string; isIndexable: boolean }[] {
  const { root } = source;
  const groups = Map.groupBy(searchedTexts(source), ({ holder }) =>
    holder.rows.each ? holder : holder.tablePlace,
  );
  const namesHolder = root.holderOf('names');
  if (namesHolder && !groups.has(namesHolder.tablePlace)) groups.set(namesHolder.tablePlace, []);
  return Array.from(groups, ([place, texts]) => ({
    place,
    isIndexable: !place.rows.each && texts.every(({ holder, field }) => holder.own(field)?.type !== 'enum'),
    vector: rowVector(texts, namesHolder?.tablePlace === place ? fieldSql(namesHolder, 'names') : 'null'),
  }));
}

/** All the words of the attached product `t`. */
export function productVector(source: Source): string {
  const { root } = source;
  const texts = searchedTexts(source);
  const [own, ...others] = rowVectors(source);
  const isAlwaysThere = ({ holder }: SearchedText) => holder === root || !holder.rows.where;
  if (own && others.length === 0 && texts.every(isAlwaysThere)) return own.vector;
  const list = (role: Role) => {
    const arrays = texts
      .filter((text) => text.role === role)
      .map(({ place, field }) => {
        const value = inC(fieldSql(place, field));
        return Path.between(root, place).aggregate(`array_agg(distinct ${value})`, `array[${value}]`);
      });
    return [...arrays, "'{}'::text[]"].join(' || ');
  };
  return `shelfgate.search_vector('${attachedTag}', ${inC(fieldSql(root, 'name'))},
    ${translationsSql(source, 'name')}, ${list('code')}, ${list('detail')})`;
}

/**
 * That the attached product `t` meets `query`. `anchor` is a part of the query that one of its rows must meet
 * alone, and is what the indexes are asked.
 */
export function attachedConditions(source: Source, query: string, anchor: string): string[] {
  const whole = productVector(source);
  const rows = rowVectors(source);
  if (rows[0]?.vector === whole) return [`${whole} @@ ${query}`];
  const keys = rows.map(
    ({ place, vector }) =>
      `select ${source.key} ${Path.between(undefined, place).from(`${vector} @@ ${anchor}`)}`,
  );
  // As a subquery, it is tested only after the keys have narrowed the products down.
  const test = `(select ${whole} @@ ${query})`;
  return [`${source.key} = any (array(${keys.join(' union ')}))`, test];
}

/** The FROM and WHERE clauses of the stored documents `d` that meet a query, found through the index of words. */
export function documentsMeeting(query: string): string {
  // Postgres is shown neither the query nor the tenant. By its estimates it would read all of a tenant's rows.
  return `from shelfgate.search_documents d where d.words @@ (select ${query}) and d.tenant_id || '' = $1::text`;
}

/** A query for the first stored documents in the order of equal matches. */
export function shortestDocuments(most: number, direction = 'asc', ...conditions: string[]): string {
  return `select * from shelfgate.search_documents d where ${['d.tenant_id = $1::text', ...conditions].join(' and ')}
    order by d.size ${direction}, d.key ${direction} limit ${most}`;
}
