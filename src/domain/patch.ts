import type { Values } from './model.ts';
import type { Attribute, Image, NamedValue } from './product.ts';

// What mutations and files ask to have stored, once it has been checked. A member that is undefined stays as it
// is, null clears it, and a given list replaces the old one. Amounts are in minor units of the default list.

interface Priced {
  readonly price?: string | null;
  readonly compareAt?: string | null;
}

export interface VariantPatch extends Partial<Values<'variant'>>, Priced {
  readonly key: string;
  readonly options?: readonly NamedValue[];
}

/** Its price and stock are those of a product without variants. */
export interface ProductPatch extends Partial<Omit<Values<'product'>, 'names' | 'descriptions'>>, Priced {
  readonly key: string;
  readonly inStock?: boolean | null;
  /** By locale. Null removes that locale's text, and locales that are not named stay. */
  readonly names?: Readonly<Record<string, string | null>>;
  readonly descriptions?: Readonly<Record<string, string | null>>;
  /** RFC 3339, since a number would lose the microseconds that order products. */
  readonly createdAt?: string;
  /** These two replace the first of their list and keep the rest. Null empties the list. */
  readonly category?: string | null;
  readonly imageUrl?: string | null;
  readonly categories?: readonly string[];
  readonly images?: readonly Image[];
  readonly attributes?: readonly Attribute[];
  readonly variants?: readonly VariantPatch[];
}
