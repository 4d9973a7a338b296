import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify/sync';
import type { Field } from '../domain/model.ts';
import { formatMinor } from '../domain/money.ts';
import { defaultList, type Price, priceAt } from '../domain/prices.ts';
import type { Variant } from '../domain/product.ts';
import type { CommandClient } from '../postgres/command-client.ts';
import {
  type CatalogSnapshot,
  type ExportedProduct,
  withCatalogSnapshot,
} from '../postgres/import/export.ts';
import type { FileSale } from '../postgres/import/staging.ts';
import { writeKey, writeText } from './cells.ts';
import {
  leadingFields,
  listHeader,
  otherFields,
  productValues,
  translatedValues,
  variantValues,
} from './formats/fields.ts';

/** Some spreadsheets split on semicolons and tabs as well as commas, unless they are quoted. */
const dialect = { record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ } as const;

/** By header. */
type Cells = Record<string, string>;

const writeList = (list: readonly unknown[]) => (list.length > 0 ? writeText(JSON.stringify(list)) : '');
const writeAmount = (minor: string | null | undefined, digits: number) =>
  minor ? formatMinor(minor, digits) : '';
const timeOf = (time: number | null | undefined) => (time == null ? null : new Date(time).toISOString());

function valueCells(part: object, fields: ReadonlyMap<string, Field>, digits: number): Cells {
  const cells: Cells = {};
  for (const [name, { type }] of fields) {
    const value = (part as Record<string, unknown>)[name];
    if (value == null) continue;
    if (type === 'money') cells[name] = writeAmount(String(value), digits);
    else if (type === 'time' && typeof value === 'number') cells[name] = timeOf(value) ?? '';
    else cells[name] = typeof value === 'string' ? writeText(value) : String(value);
  }
  return cells;
}

/** An attached shop's dated prices have no key, and its regular price can be one of several rows. */
function splitPrices(prices: readonly Price[], list: string, now: number) {
  const isSale = (price: Price) =>
    price.isSale || (!price.overrides && (price.startsAt ?? price.endsAt) != null);
  const regulars = prices.filter((price) => !isSale(price));
  const { amount } = priceAt(regulars, now);
  const sales = new Map<string, FileSale>();
  for (const price of prices
    .filter(isSale)
    .sort((one, other) => Number(BigInt(other.amount) - BigInt(one.amount)))) {
    const [startsAt, endsAt] = [timeOf(price.startsAt), timeOf(price.endsAt)];
    const key = `${list} ${startsAt ?? ''}..${endsAt ?? ''}`;
    sales.set(key, { key, list, startsAt, endsAt, price: price.amount });
  }
  return { regular: regulars.find((price) => price.amount === amount), sales: [...sales.values()] };
}

function variantCells(
  variant: Variant,
  product: ExportedProduct,
  { tenant, lists, now }: CatalogSnapshot,
): Cells {
  const cells = valueCells(variant, variantValues, tenant.digits);
  const own = splitPrices(variant.prices, defaultList, now);
  cells.price = writeAmount(own.regular?.amount, tenant.digits);
  cells.compareAt = writeAmount(own.regular?.compareAt, tenant.digits);
  const derived = own.sales;
  for (const [place, list] of lists.entries()) {
    const [, prices = []] = product.listPrices[place]?.find(([key]) => key === variant.key) ?? [];
    const { regular, sales } = splitPrices(prices, list.id, now);
    cells[listHeader(list)] = writeAmount(regular?.amount, list.digits);
    cells[`compareAt:${list.id}`] = writeAmount(regular?.compareAt, list.digits);
    derived.push(...sales);
  }
  const sales = product.sales?.filter((sale) => sale.variant === variant.key) ?? derived;
  cells.sales = writeList(
    sales.map(({ key, list, startsAt, endsAt, price }) => {
      return { key, list, startsAt, endsAt, price: writeAmount(price, tenant.lists.get(list)?.digits ?? 0) };
    }),
  );
  cells.options = writeList(variant.options);
  return cells;
}

/** A product's row, followed by one for each variant unless it is its own only one. */
function rowsOf(product: ExportedProduct, snapshot: CatalogSnapshot): Cells[] {
  const key = writeKey(product.key);
  const [image, ...moreImages] = product.images;
  const cells: Cells = {
    ...valueCells(product, productValues, snapshot.tenant.digits),
    key,
    category: writeText(product.categories[0]),
    moreCategories: writeList(product.categories.slice(1)),
    imageUrl: writeText(image?.url),
    imageAlt: writeText(image?.alt),
    moreImages: writeList(moreImages),
    attributes: writeList(product.attributes),
  };
  for (const [field, member] of translatedValues) {
    for (const [locale, text] of Object.entries(product[member as 'names'] ?? {})) {
      cells[`${field}:${locale}`] = writeText(text);
    }
  }
  const [only, second] = product.variants;
  const isPlain =
    only && !second && only.key === product.key && !only.sku && !only.imageUrl && only.options.length === 0;
  if (isPlain && !product.hasVariantRows) return [{ ...variantCells(only, product, snapshot), ...cells }];
  const variants = product.variants.map((variant) => ({
    ...variantCells(variant, product, snapshot),
    key: writeKey(variant.key),
    variantOf: key,
  }));
  return [cells, ...variants];
}

async function* csvText(snapshot: CatalogSnapshot) {
  const headers = [...leadingFields];
  for (const field of translatedValues.keys()) {
    headers.push(...(await snapshot.localesOf(field)).map((locale) => `${field}:${locale}`));
  }
  headers.push(
    ...otherFields,
    ...snapshot.lists.flatMap((list) => [listHeader(list), `compareAt:${list.id}`]),
  );
  // Without the byte order mark, Excel reads UTF-8 as a Windows code page.
  yield stringify([headers], { ...dialect, bom: true });
  for await (const batch of snapshot.batches) {
    const rows = batch.flatMap((product) => rowsOf(product, snapshot));
    yield stringify(
      rows.map((cells) => headers.map((header) => cells[header] ?? '')),
      dialect,
    );
  }
}

/** Writes a tenant's catalog as CSV that imports back unchanged. It leaves `output` open. */
export function exportCatalog(client: CommandClient, tenantId: string, output: Writable): Promise<void> {
  return withCatalogSnapshot(client, tenantId, (snapshot) =>
    pipeline(csvText(snapshot), output, { end: false }),
  );
}
