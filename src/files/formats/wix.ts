import { limits } from '../../domain/limits.ts';
import { isDecimal, minorBounds } from '../../domain/money.ts';
import type { NamedValue } from '../../domain/product.ts';
import { readStatus, readStock } from '../cells.ts';
import { cellAt, type RowCells } from '../row-cells.ts';
import { type Findings, type Found, hasAny, type Rows, type ShopFormat } from './format.ts';
import { attributesOf, pairsOf, withVariants } from './parts.ts';

// A product's rows share its handle, and each says whether it is the product, a variant or an image. In the
// older catalog a variant has a surcharge and the product a discount; in the newer one each has its price.

/** A colour is written as its code, a colon and its name. */
const choiceOf = (choice: string, type: string) =>
  /color|swatch/i.test(type) ? choice.replace(/^[^:]*:\s*/, '') : choice;

const urlOf = (media: string) =>
  media.includes('/') ? media : `https://static.wixstatic.com/media/${media}`;

export const wix: ShopFormat = (headers) => {
  const choices = headers.all.includes('productOptionChoices1') ? 'Choices' : 'Description';
  const at = {
    handle: headers.find('handleId', 'handle'),
    kind: headers.find('fieldType'),
    name: headers.find('name'),
    description: headers.find('description', 'plainDescription'),
    media: headers.find('productImageUrl', 'media'),
    alt: headers.find('mediaAltText'),
    categories: headers.find('collection', 'categorySlugs'),
    brand: headers.find('brand'),
    visible: headers.find('visible'),
    sku: headers.field('sku', 'sku'),
    price: headers.field('price', 'price'),
    compareAt: headers.field('compareAt', 'strikethroughPrice'),
    surcharge: headers.find('surcharge'),
    discountMode: headers.find('discountMode'),
    discount: headers.find('discountValue'),
    stock: headers.field('inStock', 'inventory'),
    options: headers.numbered('productOptionName#', 'productOptionType#', `productOption${choices}#`),
  };
  if (!hasAny(at.handle) || !hasAny(at.kind)) return undefined;

  function discounted(amount: bigint, lead: RowCells): bigint {
    if (!/percent/i.test(lead.raw(at.discountMode))) return amount - BigInt(lead.price(at.discount) ?? 0);
    const percent = lead.raw(at.discount).replace(',', '.') || '0';
    if (!isDecimal(percent)) return lead.reject(at.discount, 'is not a percentage') ?? amount;
    const whole = 10n ** 8n;
    return (amount * (whole - minorBounds(percent, 6).floor) + whole / 2n) / whole;
  }

  function offerOf(row: RowCells, lead: RowCells) {
    const priced = row.raw(at.price) === '' ? lead : row;
    const base = priced.price(at.price);
    const offer = { sku: row.sku(at.sku), inStock: row.read(at.stock, readStock) };
    if (!base) return { ...offer, price: base };
    const regular = BigInt(base) + row.signedPrice(at.surcharge);
    const price = discounted(regular, lead);
    if (price < 0n) return row.reject(at.price, 'is negative after its surcharge and discount') ?? offer;
    const compareAt = price < regular ? String(regular) : (priced.price(at.compareAt) ?? null);
    return { ...offer, price: String(price), compareAt };
  }

  /** A product that does not list its variants is sold in every combination of its choices. */
  function combinationsOf(lead: RowCells): NamedValue[][] {
    let combinations: NamedValue[][] = [[]];
    for (const [name, type, column] of at.options) {
      const values = lead.list(column, ';').map((choice) => choiceOf(choice, lead.raw(type)));
      const pairs = pairsOf(lead.label(name), values);
      if (pairs.length === 0 || combinations.length > limits.productVariants) continue;
      combinations = combinations.flatMap((others) => pairs.map((pair) => [...others, pair]));
    }
    return combinations;
  }

  function variantsOf(rows: readonly RowCells[], lead: RowCells, findings: Findings) {
    if (rows.length === 0) {
      const offer = offerOf(lead, lead);
      return combinationsOf(lead).map((options) => ({ ...offer, options }));
    }
    return rows.flatMap((row) => {
      if (row.read(at.visible, readStatus) === 'DRAFT') {
        return findings.note('Left out: a variant that is not visible', row) ?? [];
      }
      const options = at.options.flatMap(([name, type, column]) =>
        pairsOf(lead.label(name), [choiceOf(row.label(column) ?? '', lead.raw(type))]),
      );
      return { ...offerOf(row, lead), options };
    });
  }

  function productOf(rows: Rows, findings: Findings): Found {
    const ofKind = (kind: string) => rows.filter((row) => row.raw(at.kind).toLowerCase() === kind);
    const [lead, ...repeats] = ofKind('product');
    const key = rows[0].key(at.handle);
    for (const row of rows) {
      if (!/^(product|variant|media)$/i.test(row.raw(at.kind)))
        row.reject(at.kind, 'is not Product, Variant or Media');
      else if (!lead) row.reject(at.handle, 'names no product of this file');
      else if (repeats.includes(row)) row.reject(at.handle, `repeats the product of line ${lead.line}`);
    }
    if (!lead) return [{ key }, rows];
    const images = [lead, ...ofKind('media')].flatMap((row) =>
      row
        .list(at.media, ';', Infinity)
        .map((media) => ({ url: urlOf(media), alt: row.text(at.alt) ?? null })),
    );
    const product = {
      key,
      name: lead.text(at.name),
      description: lead.text(at.description),
      status: lead.read(at.visible, readStatus) ?? undefined,
      categories: hasAny(at.categories) ? lead.list(at.categories, ';') : undefined,
      images: hasAny(at.media) ? images : undefined,
      attributes: attributesOf(pairsOf('brand', [lead.label(at.brand)])),
      variants: [],
      ...withVariants(key, variantsOf(ofKind('variant'), lead, findings)),
    };
    return [product, rows];
  }

  return {
    name: 'a Wix export',
    priceColumns: [[at.price], [at.compareAt]],
    skuColumn: at.sku,
    reach: { attributes: hasAny(at.brand) ? ['brand'] : [] },
    grouping: () => (row) => [cellAt(row, at.handle) || `\0${row.line}`],
    products: (rows, findings) => [productOf(rows, findings)],
  };
};
