import { Refusal } from './errors.ts';

export const limits = {
  bodyBytes: 4 * 1024 * 1024,
  bodyDepth: 64,
  bodyValues: 400_000,
  lookupKeys: 250,
  pageRows: 250,
  mutationRows: 1000,
  mutationVariants: 10_000,
  /** Those of the products that a mutation touches, which are read back whole. */
  writtenVariants: 100_000,
  keyCharacters: 200,
  /** Slugs and categories, which must fit in an index entry. */
  labelCharacters: 255,
  searchCharacters: 200,
  filterCategories: 250,
  facetCategories: 1000,
  filterAttributes: 20,
  filterValues: 250,
  facetValues: 1000,
  productVariants: 2048,
  productImages: 250,
  productCategories: 250,
  productAttributeValues: 1000,
  variantOptions: 20,
  tenantLocales: 100,
  tenantPriceLists: 1000,
  priceListDepth: 10,
  historyRecords: 1000,
  aliasCharacters: 100,
  queryTokens: 50_000,
  queryDefinitions: 500,
  queryDepth: 20,
  queryFields: 10_000,
  queryCost: 50_000,
  answerBytes: 32_000_000,
  answerValues: 250_000,
} as const;

/** `what` completes "The limit is 250 …", as in "keys in a lookup". */
export function enforceLimit(actual: number, limit: number, what: string): void {
  if (actual > limit) throw new Refusal('LIMIT_EXCEEDED', `The limit is ${limit} ${what}; got ${actual}.`);
}

/** Counts as Postgres does, by code point. Text within `limit` UTF-16 units is not walked. */
export function exceedsCharacters(text: string, limit: number): boolean {
  return text.length > limit && (text.length > 2 * limit || [...text].length > limit);
}

export function enforceLength(text: string, limit: number, what: string): void {
  if (exceedsCharacters(text, limit)) {
    throw new Refusal('LIMIT_EXCEEDED', `The limit is ${limit} characters in ${what}.`);
  }
}
