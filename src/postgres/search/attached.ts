import type { Anchor } from '../../domain/listing.ts';
import { translationsSql } from '../catalog/aggregate.ts';
import { fieldSql, Path } from '../catalog/path.ts';
import type { Place } from '../catalog/place.ts';
import type { Source } from '../catalog/source.ts';
import { distinct } from '../catalog/values.ts';
import type { Bind } from '../statement.ts';
import { attachedTag } from './lexemes.ts';

// The words of an attached product are worked out from its rows, for which their tables can have indexes.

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

/** The words of one row of a place that has a table, or of one element of a column. */
interface RowVector {
  readonly place: Place;
  readonly vector: string;
  /** All its searched texts as one. */
  readonly text: string;
  readonly isIndexable: boolean;
}

export function rowVectors(source: Source): RowVector[] {
  const { root } = source;
  const groups = Map.groupBy(searchedTexts(source), ({ holder }) =>
    holder.rows.each ? holder : holder.tablePlace,
  );
  const namesHolder = root.holderOf('names');
  if (namesHolder && !groups.has(namesHolder.tablePlace)) groups.set(namesHolder.tablePlace, []);
  return Array.from(groups, ([place, texts]) => {
    const names = namesHolder?.tablePlace === place ? fieldSql(namesHolder, 'names') : 'null::jsonb';
    const all = [...distinct(texts.map(({ sql }) => sql)), `shelfgate.search_text('', null, ${names})`];
    return {
      place,
      vector: rowVector(texts, names),
      text: `concat_ws(' ', ${all.slice(0, namesHolder ? undefined : -1).join(', ')})`,
      isIndexable: !place.rows.each && texts.every(({ holder, field }) => holder.own(field)?.type !== 'enum'),
    };
  });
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

/** Whether a product's words are spread over several rows, each of which may have only some of a search's. */
export const hasScatteredWords = (source: Source) =>
  !source.isBuiltIn && rowVectors(source)[0]?.vector !== productVector(source);

/** Without an index every row is tested, and the first test costs a fraction of the second. */
function meets({ text, vector }: RowVector, { query, parts }: Anchor, bind: Bind): string[] {
  const patterns = parts.map((part) => `%${part}%`);
  return [
    `array_to_string(shelfgate.search_words(${text}), '') collate "C" like any (${bind(patterns, 'text[]')})`,
    `${vector} @@ ${bind(query, 'tsquery')}`,
  ];
}

/** For each kind of row, a query for the keys of the products in which one has the anchor. */
const anchoredKeys = (source: Source, anchor: Anchor, bind: Bind) =>
  rowVectors(source).map(
    (row) => `select ${source.key} ${Path.between(undefined, row.place).from(...meets(row, anchor, bind))}`,
  );

/**
 * Conditions that the product `t` meets if it meets `query`, and that indexes can serve. They are all that it takes
 * if its words are in its own row.
 */
export function attachedCandidates(source: Source, query: string, anchor: Anchor, bind: Bind): string[] {
  const [own] = rowVectors(source);
  if (own && !hasScatteredWords(source)) return meets(own, { ...anchor, query }, bind);
  return [`${source.key} = any (array(${anchoredKeys(source, anchor, bind).join(' union ')}))`];
}

/**
 * Selects the index of about the rarest anchor, or 0 if all are common. Postgres reads each one's rows only as far
 * as it is asked to, so the cost follows the rarest.
 */
export function rarestAnchorSql(source: Source, anchors: readonly Anchor[], bind: Bind): string {
  const found = anchors.map(
    (anchor, index) =>
      `found_${index} as materialized (${anchoredKeys(source, anchor, bind).join(' union all ')})`,
  );
  const choices = [50, 500, 5000].flatMap((few) =>
    anchors.map((_, index) => `when not exists (select from found_${index} offset ${few}) then ${index}`),
  );
  return `with ${found.join(', ')} select case ${choices.join(' ')} else 0 end`;
}
