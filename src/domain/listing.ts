import type { Attribute } from './product.ts';

export type Sort = 'KEY' | 'NAME' | 'NEWEST' | 'PRICE_ASC' | 'PRICE_DESC' | 'RELEVANCE';

/** A search, among the products that may bear on how it is understood. */
export type SearchRequest = { readonly search: string } & Pick<Selection, 'categories' | 'isOfDrafts'>;

/** What some one text of each matching product has by itself, so that tables can be narrowed one at a time. */
export interface Anchor {
  readonly query: string;
  /** One of these is in that text, once it is folded and has lost its spaces and punctuation. */
  readonly parts: readonly string[];
}

/** What a search matches, as Postgres's text search queries. */
export interface SearchMatch {
  readonly query: string;
  /** Only for attached tables, and unless nothing typed is a word. */
  readonly anchor: Anchor | null;
  /** From best to worst. A product that matches ranks by the first that it meets. Empty if nothing typed is a word. */
  readonly tiers: readonly string[];
  /** So many products match that a page should not rank them all. */
  readonly isBroad: boolean;
  /** The likeliest other reading, if the search found too little as typed and was widened. */
  readonly widenedTo: string | null;
}

/** Which products a list holds, in one spelling, so that equal lists share a cache key. Null means any. */
export interface Selection {
  readonly search: string | null;
  /** What the search was taken to mean. Every list of a search is read with it, so they all agree. */
  readonly match?: SearchMatch | undefined;
  readonly categories: readonly string[] | null;
  readonly minPriceMinor: string | null;
  readonly maxPriceMinor: string | null;
  readonly inStock: boolean | null;
  /** Attributes and options alike: any value within a name, and every name. */
  readonly attributes?: readonly Attribute[];
  /** Drafts instead of active products. */
  readonly isOfDrafts?: true;
  /** The price list, unless it is the default one. */
  readonly list?: string;
}

/** A product's place in an order: what it is sorted by, as text, and its key. */
export type Position = readonly [value: string | null, key: string];

export interface PageRequest {
  readonly selection: Selection;
  readonly sort: Sort;
  /** The fallback chain for name order. */
  readonly locales: readonly string[];
  /** The language of name order, if it has letters of its own. */
  readonly alphabet?: string | undefined;
  readonly size: number;
  /** Take the rows at the end of the range rather than at its start. */
  readonly fromEnd: boolean;
  readonly after: Position | null;
  readonly before: Position | null;
}

export interface Page {
  readonly rows: readonly Position[];
  /** Whether the range has more rows past the side that was cut. */
  readonly hasMore: boolean;
}

/** A facet that is not asked for is left empty, and so depends on nothing. */
export interface FacetsRequest {
  readonly selection: Selection;
  readonly withCategories: boolean;
  readonly withPrices: boolean;
  readonly withAttributes: boolean;
  /** Each facet ignores its own condition. */
  readonly multiSelect: boolean;
}

export interface Facets {
  readonly categories: readonly { readonly category: string; readonly count: number }[];
  readonly attributes: readonly {
    readonly name: string;
    readonly values: readonly { readonly value: string; readonly count: number }[];
  }[];
  /** Among the variants that match. */
  readonly lowestMinor: string | null;
  readonly highestMinor: string | null;
}
