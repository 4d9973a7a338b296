import pg from 'pg';
import { scopePrefixes } from '../../domain/scopes.ts';
import { writtenOnce } from '../statement.ts';
import { type Column, tableSql } from './mapping.ts';
import { ownConditions } from './path.ts';
import type { Place } from './place.ts';
import type { Source } from './source.ts';
import { and, asKey, distinct } from './values.ts';

// A trigger cannot look up its product through other tables: it would miss a link that is not yet committed. So
// it logs its own row's join values, and a fill gives those that it followed as its copy's scopes.

/** A column's value as both sides of a join print it. It runs no cast, which the column's owner could write. */
export function printed(sql: string, { type }: Column): string {
  const text = `(case when num_nonnulls(${sql}) = 1 then concat(${sql}) end collate "C")`;
  return type === 'character' ? `rtrim(${text})` : text;
}

/** The scope of the rows at `place` that join to one parent row. `spell` gives a join column's value. */
export function rowsScopeSql(
  source: Source,
  { rows: { table, on = [] } }: Place,
  spell: (pair: { own: Column; parent: Column }) => string,
): string {
  const number = source.tables.findIndex((other) => table && tableSql(other) === tableSql(table));
  const name = `${scopePrefixes.rows}${number}.${on.map(({ own }) => own.name)}=`;
  return `${pg.escapeLiteral(name)} || ${on.map(spell).join(" || ',' || ") || "''"}`;
}

/**
 * The tables that lead from the product `t` to a place, with none of the rows that they require: a copy must
 * also hear of the row that would complete them.
 */
function reach(source: Source, place: Place): { tables: string[]; conditions: string[] } {
  const { parent, rows, productKey } = place;
  if (!parent) return { tables: [], conditions: [] };
  if (!rows.table) return reach(source, parent);
  const table = `${tableSql(rows.table)} ${place.alias}`;
  const equal = (own: Column, theirs: string) =>
    `${asKey(place.cell(own))} = ${theirs}${own.collation ? ` collate ${own.collation}` : ''}`;
  if (productKey)
    return { tables: [table], conditions: [equal(productKey, source.key), ...ownConditions(place)] };
  const above = reach(source, parent);
  const joins = (rows.on ?? []).map((pair) => equal(pair.own, asKey(parent.cell(pair.parent))));
  return {
    tables: [...above.tables, table],
    conditions: [...above.conditions, ...joins, ...ownConditions(place)],
  };
}

/** A text array of the scopes that the product `t` depends on besides its key, or null. */
export const followedSql = writtenOnce((source: Source) => {
  const joined = source.root.all.filter((place) => place.rows.table && !place.productKey);
  const selects = Array.from(
    Map.groupBy(joined, (place) => place.parent?.tablePlace ?? source.root),
    ([parent, places]) => {
      const scopes = places.map((place) =>
        rowsScopeSql(source, place, (pair) => printed(parent.cell(pair.parent).sql, pair.parent)),
      );
      const { tables, conditions } = reach(source, parent);
      const from = tables.length > 0 ? `from ${tables.join(', ')} where ${and(conditions)}` : '';
      return `select unnest(array[${distinct(scopes).join(', ')}]) ${from}`;
    },
  );
  if (selects.length === 0) return 'null::text[]';
  return `(select array_agg(scope) from (${distinct(selects).join(' union all ')}) followed (scope) where scope is not null)`;
});
