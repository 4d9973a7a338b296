import { hash } from 'node:crypto';
import { limits } from '../../domain/limits.ts';
import type { Attribute, Image, NamedValue } from '../../domain/product.ts';
import { groupByName } from '../../domain/product.ts';
import type { FileProduct, FileVariant } from '../../postgres/import/staging.ts';

// What the shops' formats have in common.

type Text = string | null | undefined;

export function pairsOf(name: Text, values: readonly Text[]): NamedValue[] {
  return values.flatMap((value) => (name && value ? [{ name, value }] : []));
}

export function attributesOf(...pairs: NamedValue[][]): Attribute[] {
  return groupByName(pairs.flat());
}

/** Each path is followed by those above it, so that a filter on "A" finds what is in "A > B". */
export function categoriesOf(paths: readonly Text[]): string[] {
  const all = paths.flatMap((path) => {
    const levels = path?.split(/\s*>\s*/).filter((level) => level !== '') ?? [];
    return levels.map((_, dropped) => levels.slice(0, levels.length - dropped).join(' > '));
  });
  return [...new Set(all)];
}

export function imagesOf(urls: readonly string[]): Image[] {
  return urls.map((url) => ({ url, alt: null }));
}

/** A key that stays the same from one export to the next, for a variant that its SKU cannot name. */
function keyFromOptions(productKey: string, options: readonly NamedValue[] = []): string {
  const key = [productKey, ...options.map(({ value }) => value)].join('/');
  if (key.length <= limits.keyCharacters - 10) return key;
  return `${key.slice(0, 150).toWellFormed()}~${hash('sha256', key, 'base64url').slice(0, 16)}`;
}

/** One variant that has nothing but a price and stock is the product itself. */
export function withVariants(
  productKey: string | undefined,
  variants: readonly Partial<FileVariant>[],
): Partial<FileProduct> {
  const [only, second] = variants;
  if (productKey === undefined || !only) return {};
  if (!second && !only.sku && !only.options?.length && !only.imageUrl) {
    const { price, compareAt, inStock, sales } = only;
    return { variants: [], price, compareAt, inStock, sales };
  }
  const uses = new Map<string, number>();
  const keyed = variants.map((variant) => {
    const key = variant.key ?? keyFromOptions(productKey, variant.options);
    const use = (uses.get(key) ?? 0) + 1;
    uses.set(key, use);
    return { ...variant, key: use === 1 ? key : `${key}~${use}` };
  });
  return { variants: keyed };
}
