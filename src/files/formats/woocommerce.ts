import { defaultList, isBelow } from '../../domain/prices.ts';
import { groupByName } from '../../domain/product.ts';
import type { FileVariant } from '../../postgres/import/staging.ts';
import { readBoolean, readStatus, readStock, readTime } from '../cells.ts';
import { type At, bareSku, cellAt, type RowCells } from '../row-cells.ts';
import { variantMembers } from './fields.ts';
import { type Findings, type Found, type Headers, hasAny, type Rows, type ShopFormat } from './format.ts';
import { categoriesOf, imagesOf, pairsOf, withVariants } from './parts.ts';
import { englishHeaders } from './woocommerce-headers.ts';

// Each product and each variation is a row. A variation names its parent by SKU or as id:12, anywhere in the file.

const salePrefix = 'woocommerce ';

function columnsOf(headers: Headers) {
  return {
    id: headers.find('ID'),
    type: headers.find('Type'),
    sku: headers.find('SKU'),
    parent: headers.find('Parent'),
    name: headers.find('Name'),
    published: headers.find('Published'),
    summary: headers.find('Short description'),
    description: headers.find('Description'),
    saleStart: headers.find('Date sale price starts'),
    saleEnd: headers.find('Date sale price ends'),
    inStock: headers.field('inStock', 'In stock?', 'Stock'),
    salePrice: headers.find('Sale price'),
    price: headers.field('price', 'Regular price'),
    categories: headers.find('Categories'),
    tags: headers.find('Tags'),
    brands: headers.find('Brands', 'Brand'),
    images: headers.find('Images'),
    position: headers.find('Position'),
    attributes: headers.numbered('Attribute # name', 'Attribute # value(s)', 'Attribute # visible'),
  };
}

/** Commas separate, and a backslash keeps one. */
const listAt = (row: RowCells, at: At, limit?: number) =>
  row.list(at, /(?<!\\),/, limit).map((value) => value.replaceAll('\\,', ','));

const withLineBreaks = (text: string) =>
  text.replaceAll(/(\r?)\\(\\?)n/g, (_, before, kept) => (kept ? `${before}\\n` : '\n'));

/** WooCommerce's sales include the last second, and a date alone means all of that day. */
function saleEnd(row: RowCells, at: At) {
  const end = row.read(at, readTime);
  if (!end) return null;
  return row.raw(at).includes(':') ? end.replace('T23:59:59', 'T24:00:00') : end.replace('T00', 'T24');
}

export const woocommerce: ShopFormat = (headers) => {
  const english = englishHeaders(headers.all);
  if (english) headers.translate(english);
  const at = columnsOf(headers);
  const isOwn =
    hasAny(headers.find('Regular price')) && hasAny(at.type, at.published, at.parent, at.salePrice);
  if (!isOwn || !hasAny(at.id, at.sku) || hasAny(headers.find('key'))) return undefined;

  const isVariation = (type: string) => /variation/i.test(type);

  function pricesOf(row: RowCells, findings: Findings) {
    const [regular, reduced] = [row.price(at.price), row.price(at.salePrice)];
    if (at.salePrice === undefined) return { price: regular };
    const plain = { price: regular, compareAt: null, sales: [] };
    if (!reduced || (regular && !isBelow(reduced, regular))) return plain;
    const [startsAt = null, endsAt] = [row.read(at.saleStart, readTime), saleEnd(row, at.saleEnd)];
    if (!startsAt && !endsAt) return { price: reduced, compareAt: regular, sales: [] };
    findings.note("A sale's dates are in UTC, unless --time-zone names the shop's", row);
    const key = `${salePrefix}${startsAt ?? ''}..${endsAt ?? ''}`;
    return { ...plain, sales: [{ key, list: defaultList, startsAt, endsAt, price: reduced }] };
  }

  const offerOf = (row: RowCells, findings: Findings) => ({
    sku: row.sku(at.sku),
    inStock: row.raw(at.inStock) === 'parent' ? null : row.read(at.inStock, readStock),
    ...pricesOf(row, findings),
  });

  function variationsOf(rows: readonly RowCells[], parent: RowCells, findings: Findings) {
    const position = (row: RowCells) => Number(row.raw(at.position)) || 0;
    const isHidden = (row: RowCells) => row.read(at.published, readStatus) === 'DRAFT';
    // All variations of a draft are exported as drafts.
    const isDisabled = (row: RowCells) =>
      isHidden(row) && !(isHidden(parent) && /-1/.test(row.raw(at.published)));
    return rows
      .toSorted((one, other) => position(one) - position(other))
      .flatMap((row) => {
        if (isDisabled(row)) return findings.note('Left out: a variation that is not enabled', row) ?? [];
        const options = at.attributes.flatMap(([name, value]) =>
          pairsOf(row.label(name), [listAt(row, value).join(', ')]),
        );
        return {
          ...offerOf(row, findings),
          key: row.raw(at.id) ? `id:${row.key(at.id)}` : undefined,
          options: at.attributes.length > 0 ? options : undefined,
          imageUrl: hasAny(at.images) ? (listAt(row, at.images, Infinity)[0] ?? null) : undefined,
        };
      });
  }

  function productOf(rows: Rows, findings: Findings): Found {
    const variations = rows.filter((row) => isVariation(row.raw(at.type)));
    const [lead, ...repeats] = rows.filter((row) => !variations.includes(row));
    if (!lead) {
      for (const row of rows) row.reject(at.parent, 'names no product of this file');
      return [{ key: rows[0].text(at.parent) ?? undefined }, rows];
    }
    for (const row of repeats) row.reject(at.id ?? at.sku, `repeats the product of line ${lead.line}`);
    const sku = lead.sku(at.sku);
    const id = lead.raw(at.id) === '' ? undefined : `id:${lead.key(at.id)}`;
    const key = sku && !(id && findings.isRepeated(sku)) ? sku : (id ?? lead.key(at.sku ?? at.id));

    const isVariable = /variable/i.test(lead.raw(at.type)) || variations.length > 0;
    const variants: Partial<FileVariant>[] = isVariable
      ? variationsOf(variations, lead, findings)
      : [offerOf(lead, findings)];
    if (isVariable && variations.length === 0)
      findings.note('A variable product has no variations here', lead);
    if (/grouped/i.test(lead.raw(at.type)))
      findings.note('A grouped product is loaded without its members', lead);
    const optionNames = new Set(variants.flatMap(({ options = [] }) => options.map(({ name }) => name)));
    // An attribute that the shop hides from its customers stays private.
    const shown = at.attributes.filter(([, , visible]) => readBoolean(lead.raw(visible)) !== false);
    if (at.attributes.some((group) => !shown.includes(group) && !optionNames.has(lead.raw(group[0])))) {
      findings.note('Left out: an attribute that is not visible', lead);
    }
    const pairs = [
      ...pairsOf('brand', listAt(lead, at.brands)),
      ...pairsOf('tags', listAt(lead, at.tags)),
      ...shown.flatMap(([name, value]) => pairsOf(lead.label(name), listAt(lead, value))),
    ];
    const description = lead.text(at.description) ?? lead.text(at.summary);
    const product = {
      key,
      name: lead.text(at.name),
      description: description ? withLineBreaks(description) : lead.text(at.description),
      status: lead.read(at.published, readStatus) ?? undefined,
      categories: hasAny(at.categories) ? categoriesOf(listAt(lead, at.categories)) : undefined,
      images: hasAny(at.images) ? imagesOf(listAt(lead, at.images, Infinity)) : undefined,
      attributes: groupByName(pairs.filter(({ name }) => !optionNames.has(name))),
      ...(variations.length > 0 && { variants: [] }),
      ...withVariants(key, variants),
    };
    return [product, rows];
  }

  const named = [...(hasAny(at.brands) ? ['brand'] : []), ...(hasAny(at.tags) ? ['tags'] : [])];
  const format = {
    name: 'a WooCommerce export',
    priceColumns: [[at.price], [at.salePrice]] as const,
    skuColumn: at.sku,
    reach: {
      attributes: at.attributes.length > 0 ? undefined : named,
      sales: hasAny(at.salePrice) ? salePrefix : undefined,
    },
  };
  // Without types, a row may be a variation of a product that is stored: it is then a price file.
  if (at.type === undefined) {
    const priced = (row: RowCells, findings: Findings) => {
      const [product] = productOf([row], findings);
      const { sku: _, ...offer } = offerOf(row, findings);
      return { ...product, ...offer, variants: undefined };
    };
    return {
      ...format,
      reach: { ...format.reach, variantMembers },
      products: (rows, findings) => [[priced(rows[0], findings), rows]],
    };
  }
  return {
    ...format,
    grouping: () => (row) => {
      const [id, sku] = [cellAt(row, at.id), bareSku(cellAt(row, at.sku))];
      if (isVariation(cellAt(row, at.type))) return [bareSku(cellAt(row, at.parent)) || `\0${row.line}`];
      if (id === '') return [sku || `\0${row.line}`];
      return sku === '' ? [`id:${id}`] : [`id:${id}`, sku];
    },
    products: (rows, findings) => [productOf(rows, findings)],
  };
};
