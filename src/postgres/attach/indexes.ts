import { type Column, cell, columnOf, identityOf, over, tableSql } from '../catalog/mapping.ts';
import { nameOrder } from '../catalog/name-order.ts';
import type { Place } from '../catalog/place.ts';
import type { Tenant } from '../catalog/tenant.ts';
import { asKey, distinct, valueSql } from '../catalog/values.ts';
import type { CommandClient } from '../command-client.ts';
import { rowVectors } from '../search/attached.ts';
import type { Table } from './table.ts';

interface Index {
  readonly place: Place;
  readonly use: string;
  /** What follows the table's name, over the row `t`. */
  readonly keys: string;
  /** Any index that starts with one of these serves as well. */
  readonly leading?: readonly Column[];
}

/** An index on such a column does not serve its values as text. */
const isCast = (column: Column) => ['character', 'citext'].includes(column.type);

const btree = (expressions: readonly string[]) => `(${expressions.map((key) => `(${key})`).join(', ')})`;
const asKeys = (columns: readonly Column[]) => columns.map(cell).map(asKey);

/** In the products' table, an index leads with the tenant and ends with the key. */
function ordered({ tablePlace }: Place, expression: string): string {
  return btree(
    tablePlace.parent ? [expression] : asKeys(identityOf(tablePlace.rows)).toSpliced(-1, 0, expression),
  );
}

/** A product is read from the top down, and a listing may start at any table and go up. */
function joinIndexes(place: Place): Index[] {
  const { parent, rows } = place;
  if (!parent || !rows.on?.length) return [];
  const sides: [Place, Column[]][] = [
    [place, rows.on.map(({ own }) => own)],
    [parent, rows.on.map((pair) => pair.parent)],
  ];
  return sides.map(([side, leading]) => ({
    place: side,
    use: 'joins',
    keys: btree(asKeys(leading)),
    leading,
  }));
}

function fieldIndexes({ source, digits }: Tenant): Index[] {
  const { root } = source;
  const plain = (owner: Place, field: string, use: string, type?: 'label'): Index[] => {
    const place = owner.holderOf(field);
    const column = columnOf(place?.rows.fields[field]);
    // Postgres cannot index an enum's text.
    if (!place || !column || column.type === 'enum' || (!type && place !== root)) return [];
    const keys = ordered(place, type ? valueSql(type, cell(column)) : cell(column).sql);
    return [{ place, use, keys, leading: [column] }];
  };
  const prices = root.sourcesOf('price').flatMap((price): Index[] => {
    const place = price.holderOf('amount');
    const amount = valueSql('money', place?.rows.fields.amount, source.shift(digits));
    return place ? [{ place, use: 'price order and filters', keys: ordered(place, amount) }] : [];
  });
  return [
    ...plain(root, 'slug', 'lookups by slug', 'label'),
    ...root.sourcesOf('category').flatMap((place) => plain(place, 'name', 'category filters', 'label')),
    ...prices,
    ...plain(root, 'createdAt', 'newest first'),
  ];
}

/** Name order needs the name in the products' own row. Neither index can be built on an enum's text. */
function nameIndexes({ source }: Tenant): Index[] {
  const { root } = source;
  const holder = root.holderOf('name');
  const isInRow = holder?.tablePlace === root && holder.own('name')?.type !== 'enum';
  return [
    ...(isInRow ? [{ place: root, use: 'name order', keys: ordered(root, nameOrder(source)) }] : []),
    ...rowVectors(source)
      .filter(({ isIndexable }) => isIndexable)
      .map(({ place, vector }) => ({
        place,
        use: 'search',
        keys: `using gin (${vector.replaceAll(`${place.alias}."`, 't."')})`,
      })),
  ];
}

/** SQL for the indexes that lookups and listings could use. Nothing runs it but the tables' owner. */
export async function suggestIndexes(
  client: CommandClient,
  tables: readonly Table[],
  tenant: Tenant,
): Promise<string[]> {
  const { root, variants } = tenant.source;
  const { rows: present } = await client.query<{ oid: number; name: string; predicate: string | null }>(
    `select indrelid as oid, attname as name, pg_get_expr(indpred, indrelid) as predicate
    from pg_index join pg_attribute on attrelid = indrelid and attnum = indkey[0]
    where indrelid = any ($1) and indisvalid`,
    [tables.map(({ oid }) => oid)],
  );
  const statements = (indexes: Index[]) =>
    indexes.flatMap(({ place, use, keys, leading = [] }) => {
      const { table: name, where } = place.tablePlace.rows;
      const table = tables.find(({ parts }) => name && tableSql(parts) === tableSql(name));
      const serves = ({ oid, name, predicate }: (typeof present)[number]) =>
        oid === table?.oid &&
        leading.some((column) => column.name === name && !isCast(column)) &&
        (predicate === null || over('', where?.sql ?? '').includes(predicate));
      if (!table || present.some(serves)) return [];
      return `create index${table.isPartitioned ? '' : ' concurrently'} on ${table.name} ${over('', keys)}; -- ${use}`;
    });

  const keyIndexes = [root, ...variants.filter(({ rows }) => rows.table)].flatMap((place): Index[] => {
    const identity = identityOf(place.rows);
    if (!identity.some(isCast) && !place.rows.mayRepeatKeys) return [];
    return [{ place, use: 'lookups by key', keys: btree(asKeys(identity)), leading: identity.slice(-1) }];
  });
  const names = distinct(statements(nameIndexes(tenant)));
  const reason = "the indexes below run Shelfgate's text functions as whoever writes the table";
  return [
    ...distinct(statements([...keyIndexes, ...root.all.flatMap(joinIndexes), ...fieldIndexes(tenant)])),
    ...(names.length > 0 ? [`grant usage on schema shelfgate to public; -- ${reason}`, ...names] : []),
  ];
}
