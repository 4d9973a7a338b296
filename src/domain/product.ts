import type { Values } from './model.ts';
import type { ListPrices, Price } from './prices.ts';

export type Image = Values<'image'>;
export type NamedValue = Values<'option'>;

export interface Attribute {
  readonly name: string;
  readonly values: readonly string[];
}

export interface Variant extends Values<'variant'> {
  readonly options: readonly NamedValue[];
  /** Those of the default list, present and future. */
  readonly prices: readonly Price[];
}

/** The whole aggregate, as it is selected and cached. Drafts are cached too: readers must check `status`. */
export interface Product extends Values<'product'> {
  readonly images: readonly Image[];
  readonly categories: readonly string[];
  readonly attributes: readonly Attribute[];
  readonly variants: readonly Variant[];
  /** Only on what a mutation gives back: the prices, by list, that it left or would leave. */
  readonly writtenPrices?: ReadonlyMap<string, ListPrices>;
}

/** A variant with the product that it is part of. */
export interface ProductVariant {
  readonly product: Product;
  readonly variant: Variant;
}

/** Names and values keep the order in which they first appear, and each stands once. */
export function groupByName(pairs: readonly NamedValue[]): Attribute[] {
  return Array.from(
    Map.groupBy(pairs, ({ name }) => name),
    ([name, group]) => ({ name, values: [...new Set(group.map(({ value }) => value))] }),
  );
}
