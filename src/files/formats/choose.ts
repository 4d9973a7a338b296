import { spellField } from '../../domain/column-flags.ts';
import { defaultList, type PriceList } from '../../domain/prices.ts';
import { FileError } from '../file-error.ts';
import {
  type Choices,
  type Column,
  candidateColumns,
  chooseColumns,
  chosenColumns,
  requireChosen,
} from './columns.ts';
import { productValues, translatedValues } from './fields.ts';
import { attributeNames, flatFormat, membersReader } from './flat.ts';
import { type Format, Headers } from './format.ts';
import { shopify } from './shopify.ts';
import { vendure } from './vendure.ts';
import { wix } from './wix.ts';
import { woocommerce } from './woocommerce.ts';

const shops = [wix, vendure, shopify, woocommerce];

export interface Wishes {
  readonly choices: Choices;
  readonly lists: ReadonlyMap<string, PriceList>;
  /** The list that the file's prices are in. */
  readonly list: PriceList;
}

export interface ChosenFormat {
  readonly format: Format;
  /** Those that are taken as a flat file's are. */
  readonly columns: readonly Column[];
  readonly used: ReadonlySet<number>;
}

function findShop(all: readonly string[], { choices, list }: Wishes) {
  if (list.id !== defaultList || choices.some(({ field }) => field === 'key')) return undefined;
  const chosen = new Map<string, number | undefined>(
    choices.map((choice) => [spellField(choice), undefined]),
  );
  for (const column of chosenColumns(all, choices)) chosen.set(spellField(column), column.index);
  for (const shop of shops) {
    const headers = new Headers(all, chosen);
    const format = shop(headers);
    if (format) return { format, headers };
  }
  return undefined;
}

export function countFields(headers: readonly string[], wishes: Wishes): number {
  if (headers.length > 2 && findShop(headers, wishes)) return headers.length;
  const fields = candidateColumns(headers, wishes.choices, wishes.list.currency);
  // A word on a line of its own, such as "Stock", is a title unless it names the key.
  return fields.has('key') || headers.filter((header) => header !== '').length > 1 ? fields.size : 0;
}

const listOf: Record<string, string> = { category: 'categories', imageUrl: 'images' };
const isProducts = ({ field }: { field: string }) =>
  productValues.has(field) || translatedValues.has(field) || field in listOf || field === 'attribute';

/** `--column` adds to what a shop's format reads, or replaces it, from each product's first row. */
function withChoices(format: Format, columns: readonly Column[], { choices, lists }: Wishes): Format {
  if (!choices.some(isProducts)) return format;
  const read = membersReader(columns.filter(isProducts), lists);
  const replaced = choices.filter((choice) => isProducts(choice) && choice.qualifier === undefined);
  const cleared = Object.fromEntries(replaced.map(({ field }) => [listOf[field] ?? field, undefined]));
  const named = format.reach?.attributes;
  return {
    ...format,
    reach: { ...format.reach, attributes: named && [...named, ...attributeNames(columns)] },
    products: (rows, findings) =>
      format
        .products(rows, findings)
        .map(([product, own]) => [read(own[0], { ...product, ...cleared }), own]),
  };
}

export function chooseFormat(all: readonly string[], wishes: Wishes): ChosenFormat {
  const { choices, lists, list } = wishes;
  const shop = findShop(all, wishes);
  if (!shop) {
    const { format, columns } = flatFormat(chooseColumns(all, choices, list.currency), lists, list.id);
    return { format, columns, used: new Set(columns.map(({ index }) => index)) };
  }
  requireChosen(all, choices);
  const foreign = choices.find(
    (choice) => !isProducts(choice) && !shop.headers.fields.has(spellField(choice)),
  );
  if (foreign) {
    throw new FileError(
      `The file is ${shop.format.name}, in which --column cannot name ${spellField(foreign)}. With --column key=HEADER it is read flat.`,
    );
  }
  const columns = chosenColumns(all, choices);
  const used = new Set([...shop.headers.used, ...columns.map(({ index }) => index)]);
  return { format: withChoices(shop.format, columns, wishes), columns, used };
}
