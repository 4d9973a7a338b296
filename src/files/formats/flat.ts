import { quoted } from '../../domain/errors.ts';
import { currencyOf } from '../../domain/money.ts';
import { defaultList, type PriceList } from '../../domain/prices.ts';
import type { FileProduct, FileVariant } from '../../postgres/import/staging.ts';
import { FileError } from '../file-error.ts';
import { PriceReader } from '../prices.ts';
import { cellAt, type RowCells } from '../row-cells.ts';
import type { Column } from './columns.ts';
import {
  describedList,
  listFields,
  productValues,
  translatedValues,
  variantMembers,
  variantValues,
} from './fields.ts';
import type { Format, Found, Rows } from './format.ts';
import { listAt, salesAt, valueAt } from './values.ts';

// One field to a column. A row is a product, or under `variantOf` a variant of the product that it names.

type Members = Record<string, unknown>;
type Lists = ReadonlyMap<string, PriceList>;

/** Lays a column's cell over what the row's earlier columns gave. */
type ColumnReader = (row: RowCells, members: Members) => void;

const isListPrice = ({ field, qualifier }: Column) =>
  qualifier !== undefined && /^(price|compareAt)$/.test(field);
const listIdOf = ({ qualifier = defaultList }: Column) => describedList(qualifier)?.id ?? qualifier;

function pricesIn(lists: Lists, id: string): PriceReader {
  const list = lists.get(id);
  if (list) return new PriceReader(list);
  throw new FileError(`There is no price list ${quoted(id)}: add it with \`shelfgate price-list add\`.`);
}

function valueReader({ field, index }: Column, lists: Lists): (row: RowCells) => unknown {
  const declared = productValues.get(field) ?? variantValues.get(field);
  if (declared) return (row) => valueAt(row, index, declared) ?? (declared.isAuxiliary ? undefined : null);
  if (field === 'sales') return (row) => salesAt(row, index, lists);
  const list = listFields.find((name) => name === field);
  if (list) return (row) => listAt(row, index, list);
  if (field === 'price' || field === 'compareAt') return (row) => row.price(index);
  return field === 'category' ? (row) => row.label(index) : (row) => row.text(index);
}

function columnReader(column: Column, lists: Lists, priceList: string): ColumnReader {
  const { field, qualifier, index } = column;
  if (field === 'currency') {
    const prices = pricesIn(lists, priceList);
    const whose = priceList === defaultList ? "the tenant's" : "the list's";
    return (row) => {
      if (!prices.isOwnSign(row.raw(index)))
        row.reject(index, `is not ${whose} currency, ${prices.currency.currency}`);
    };
  }
  if (field === 'status') {
    return (row, members) => {
      const status = valueAt(row, index, { type: 'status' });
      if (status && members.status !== 'DRAFT') members.status = status;
    };
  }
  if (qualifier === undefined) {
    const read = valueReader(column, lists);
    return (row, members) => {
      members[field] = read(row);
    };
  }
  if (field === 'attribute') {
    return (row, members) => {
      const others = ((members.attributes ?? []) as { name: string }[]).filter(
        ({ name }) => name !== qualifier,
      );
      const values = row.list(index, '|');
      members.attributes = values.length > 0 ? [...others, { name: qualifier, values }] : others;
    };
  }
  const texts = translatedValues.get(field);
  if (texts) {
    return (row, members) => {
      members[texts] = { ...(members[texts] as Members), [qualifier]: row.text(index) };
    };
  }
  const list = listIdOf(column);
  const prices = pricesIn(lists, list);
  return (row, members) => {
    members.listPrices ??= Object.create(null);
    const byList = members.listPrices as Record<string, Members>;
    byList[list] = { ...byList[list], [field]: row.price(index, prices) };
  };
}

/** Reads these columns of a row onto `members`. */
export function membersReader(columns: readonly Column[], lists: Lists, priceList = defaultList) {
  const readers = columns
    .filter(({ field }) => field !== 'key' && field !== 'variantOf')
    // A named attribute is laid over the list of all.
    .toSorted((one, other) => Number(one.field === 'attribute') - Number(other.field === 'attribute'))
    .map((column) => columnReader(column, lists, priceList));
  return (row: RowCells, members: Members = {}): Members => {
    for (const read of readers) read(row, members);
    return members;
  };
}

/** The first category and image have columns of their own, so that a spreadsheet can edit them. */
function withWholeLists({ moreCategories, moreImages, imageAlt, ...members }: Members): Members {
  if (Array.isArray(moreCategories) && members.category !== undefined) {
    members.categories = [...new Set([members.category ?? [], moreCategories].flat())];
    members.category = undefined;
  }
  if (Array.isArray(moreImages) && members.imageUrl !== undefined) {
    const first = members.imageUrl === null ? [] : [{ url: members.imageUrl, alt: imageAlt ?? null }];
    members.images = [...first, ...moreImages];
    members.imageUrl = undefined;
  }
  return members;
}

export function attributeNames(columns: readonly Column[]): string[] {
  return columns.flatMap(({ field, qualifier }) => (field === 'attribute' && qualifier ? [qualifier] : []));
}

/** With `priceList`, the file's prices are that list's, and it changes nothing else. */
export function flatFormat(all: readonly Column[], stored: Lists, priceList = defaultList) {
  const isForList = priceList !== defaultList;
  const columns = all.flatMap((column): Column[] => {
    if (!isForList || ['key', 'currency'].includes(column.field)) return [column];
    const isPrice = ['price', 'compareAt'].includes(column.field) && column.qualifier === undefined;
    return isPrice ? [{ ...column, qualifier: priceList }] : [];
  });
  const at = (field: string) => columns.find((column) => column.field === field)?.index;
  if (isForList && at('price') === undefined)
    throw new FileError('--list needs a column of prices: --column price=HEADER.');
  const described = columns
    .flatMap((column) => (isListPrice(column) && describedList(column.qualifier ?? '')) || [])
    .map((list) => ({ ...list, ...currencyOf(list.currency) }));
  const lists = new Map([...described.map((list) => [list.id, list] as const), ...stored]);
  const [keyAt, parentAt] = [at('key'), at('variantOf')];
  const readMembers = membersReader(columns, lists, priceList);

  function variantOf(row: RowCells): FileVariant {
    const members = Object.entries(readMembers(row)).filter(([name]) => variantMembers.includes(name));
    return { ...Object.fromEntries(members), key: row.key(keyAt) ?? '' };
  }

  function productOf(rows: Rows): Found {
    const [lead, ...repeats] = rows.filter((row) => row.raw(parentAt) === '');
    for (const row of repeats) row.reject(keyAt, `repeats the key of line ${lead?.line}`);
    const key = lead ? lead.key(keyAt) : rows[0].key(parentAt);
    const product = (lead ? withWholeLists(readMembers(lead)) : {}) as Partial<FileProduct>;
    if (parentAt === undefined) return [{ ...product, key }, rows];
    const variants = rows.filter((row) => row.raw(parentAt) !== '').map(variantOf);
    return [{ ...product, key, variants }, rows];
  }

  const isExport = parentAt !== undefined && listFields.every((field) => at(field) !== undefined);
  const format: Format = {
    name: isExport ? 'a Shelfgate export' : 'a flat file',
    priceColumns: columns
      .filter(({ field }) => field === 'price' || field === 'compareAt')
      .map((column) => [column.index, pricesIn(lists, listIdOf(column))]),
    lists: described,
    reach: {
      attributes: at('attributes') === undefined ? attributeNames(columns) : undefined,
      variantMembers: parentAt === undefined ? variantMembers : undefined,
      sales: at('sales') === undefined ? undefined : '',
      hasListPrices: columns.some(isListPrice),
      onlyList: isForList ? priceList : undefined,
      isWhole: isExport,
    },
    ...(parentAt !== undefined && {
      grouping: () => (row) => [cellAt(row, parentAt) || cellAt(row, keyAt) || `\0${row.line}`],
    }),
    products: (rows) => [productOf(rows)],
  };
  return { format, columns };
}
