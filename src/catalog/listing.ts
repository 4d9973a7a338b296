import { hash } from 'node:crypto';
import { z } from 'zod';
import { alphabetOf } from '../domain/alphabets.ts';
import { quoted, Refusal } from '../domain/errors.ts';
import { canonicalKey, isStorable } from '../domain/keys.ts';
import { enforceLength, enforceLimit, limits } from '../domain/limits.ts';
import type {
  PageRequest,
  Position,
  SearchMatch,
  SearchRequest,
  Selection,
  Sort,
} from '../domain/listing.ts';
import { fallbackChain } from '../domain/locale.ts';
import { maxMinor, minorBounds } from '../domain/money.ts';
import { defaultList, type PriceList } from '../domain/prices.ts';
import { type Attribute, groupByName, type Product } from '../domain/product.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';

export const defaultPageSize = 24;

export interface ListingInput {
  readonly search?: string | null;
  readonly filter?: {
    readonly categories?: readonly string[] | null;
    readonly minPrice?: string | null;
    readonly maxPrice?: string | null;
    readonly inStock?: boolean | null;
    readonly attributes?: readonly Attribute[] | null;
    readonly status?: Product['status'] | null;
  } | null;
  readonly sort?: Sort | null;
  readonly locale?: string | null;
  readonly first?: number | null;
  readonly after?: string | null;
  readonly last?: number | null;
  readonly before?: string | null;
}

const badInput = (message: string) => new Refusal('BAD_USER_INPUT', message);

function priceBound(
  decimal: string | null | undefined,
  digits: number,
  side: 'floor' | 'ceiling',
): string | null {
  if (decimal == null) return null;
  const minor = minorBounds(decimal, digits)[side];
  if (minor < 0n) return '-1';
  return minor > maxMinor ? String(maxMinor) : String(minor);
}

/** A name that is given twice has the values of both. What cannot be stored matches nothing. */
function attributesOf(given: readonly Attribute[]): Attribute[] | undefined {
  enforceLimit(given.length, limits.filterAttributes, 'attributes in a filter');
  const pairs = given.flatMap(({ name, values }) => values.map((value) => ({ name, value })));
  enforceLimit(pairs.length, limits.filterValues, 'values of attributes in a filter');
  for (const { name, value } of pairs) {
    enforceLength(name, limits.labelCharacters, "an attribute's name");
    enforceLength(value, limits.labelCharacters, "an attribute's value");
  }
  if (pairs.length === 0) return undefined;
  return groupByName(pairs)
    .map(({ name, values }) =>
      isStorable(name) ? { name, values: values.filter(isStorable).sort() } : { name: '', values: [] },
    )
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Members that are not in use stay undefined, so that they are no part of a cursor's identity. */
export function selectionOf(
  { id, digits }: PriceList,
  { search, filter }: Pick<ListingInput, 'search' | 'filter'>,
): Selection {
  enforceLength(search ?? '', limits.searchCharacters, 'a search');
  const categories = filter?.categories ?? [];
  enforceLimit(categories.length, limits.filterCategories, 'categories in a filter');
  for (const category of categories) enforceLength(category, limits.labelCharacters, 'a category');
  return {
    search: search?.toWellFormed().replaceAll('\0', ' ').trim() || null,
    categories: categories.length > 0 ? [...new Set(categories)].filter(isStorable).sort() : null,
    minPriceMinor: priceBound(filter?.minPrice, digits, 'ceiling'),
    maxPriceMinor: priceBound(filter?.maxPrice, digits, 'floor'),
    inStock: filter?.inStock ?? null,
    attributes: filter?.attributes ? attributesOf(filter.attributes) : undefined,
    isOfDrafts: filter?.status === 'DRAFT' || undefined,
    list: id === defaultList ? undefined : id,
  };
}

const maxCursorCharacters = 8192;
const cursorShape = z.tuple([z.string(), z.string().max(1000).nullable(), z.string().max(1000)]);
/** ISO 8601 has the year 0 and offsets of 16 hours or more, and Postgres does not. */
const beyondPostgres = /^0000|[+-](1[6-9]|2\d):\d\d$/;
const isoTime = z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()]);

/** Whether a value could have come from this sort, so that Postgres will be able to read it. */
const isSortValue: Record<Sort, (value: string) => boolean> = {
  KEY: () => false,
  NAME: isStorable,
  NEWEST: (value) =>
    /^-?infinity$/.test(value) || (isoTime.safeParse(value).success && !beyondPostgres.test(value)),
  PRICE_ASC: (value) => canonicalKey('bigint', value) === value,
  PRICE_DESC: (value) => canonicalKey('bigint', value) === value,
  RELEVANCE: (value) => canonicalKey('integer', value) === value,
};

/** A listing's arguments, checked and in one spelling, with the cursors that belong to it. */
export class Listing {
  request: PageRequest;
  readonly list: PriceList;
  readonly #tenant: Tenant;
  readonly #order: Pick<PageRequest, 'selection' | 'sort' | 'locales' | 'alphabet'>;
  #identity: string | undefined;

  constructor(tenant: Tenant, list: PriceList, input: ListingInput) {
    const { first, last, locale } = input;
    if (first != null && last != null) throw badInput('Give `first` or `last`, not both.');
    const size = first ?? last ?? defaultPageSize;
    if (size < 0) throw badInput(`A page cannot have ${size} rows.`);
    enforceLimit(size, limits.pageRows, 'rows in a page');

    const selection = selectionOf(list, input);
    const wanted = input.sort ?? 'RELEVANCE';
    const sort = wanted === 'RELEVANCE' && selection.search === null ? 'KEY' : wanted;
    const chain = locale == null ? [] : fallbackChain(locale);
    const locales =
      sort === 'NAME'
        ? chain.filter((tag) => tenant.source.hasOpenLocales || tenant.locales.includes(tag))
        : [];
    this.list = list;
    this.#tenant = tenant;
    this.#order = { selection, sort, locales, alphabet: sort === 'NAME' ? alphabetOf(chain) : undefined };
    const after = this.#positionOf(input.after);
    const before = this.#positionOf(input.before);
    const fromEnd = last != null || (first == null && before !== null && after === null);
    this.request = { ...this.#order, size, fromEnd, after, before };
  }

  /** What has to be interpreted before the listing can be read, if it is a search. */
  get search(): SearchRequest | undefined {
    const { search, categories, isOfDrafts } = this.request.selection;
    return search === null ? undefined : { search, categories, ...(isOfDrafts && { isOfDrafts }) };
  }

  /** Cursors do not depend on it, so they outlast a change in how the search is understood. */
  interpretAs(match: SearchMatch | null): this {
    this.request = { ...this.request, selection: { ...this.request.selection, match: match ?? undefined } };
    return this;
  }

  cursorOf(position: Position): string {
    return Buffer.from(JSON.stringify([this.#identify(), ...position])).toString('base64url');
  }

  #identify(): string {
    this.#identity ??= hash('sha256', JSON.stringify([this.#tenant.id, this.#order]), 'base64url').slice(
      0,
      11,
    );
    return this.#identity;
  }

  #positionOf(cursor: string | null | undefined): Position | null {
    if (!cursor) return null;
    const notACursor = () => badInput(`${quoted(cursor)} is not a cursor.`);
    if (cursor.length > maxCursorCharacters) throw notACursor();
    let parts: z.output<typeof cursorShape>;
    try {
      parts = cursorShape.parse(JSON.parse(Buffer.from(cursor, 'base64url').toString()));
    } catch {
      throw notACursor();
    }
    const [identity, value, key] = parts;
    if (identity !== this.#identify()) {
      throw badInput('This cursor belongs to another tenant, search, filter, price list, sort or locale.');
    }
    if (value !== null && !isSortValue[this.#order.sort](value)) throw notACursor();
    if (canonicalKey(this.#tenant.source.keyType, key) !== key) throw notACursor();
    return [value, key];
  }
}
