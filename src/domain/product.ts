import type { Translations } from './locale.ts';

/** A product as it is selected and cached. Changing this shape means raising the product kind's version. */
export interface Product {
  readonly key: string;
  readonly slug: string | null;
  readonly name: string | null;
  readonly names: Translations | null;
  readonly description: string | null;
  readonly descriptions: Translations | null;
  readonly imageUrl: string | null;
  readonly category: string | null;
  readonly inStock: boolean | null;
  /** Whole minor units in decimal digits; null when unpriced. */
  readonly priceMinor: string | null;
}

/** What a file's or an attached table's columns can be mapped to, in the order that an export has them. */
export const productFields = [
  'key',
  'name',
  'price',
  'slug',
  'description',
  'imageUrl',
  'category',
  'inStock',
] as const;
