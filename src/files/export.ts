import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify/sync';
import { formatMinor } from '../domain/money.ts';
import { type Product, productFields } from '../domain/product.ts';
import type { CommandClient } from '../postgres/command-client.ts';
import { type CatalogSnapshot, withCatalogSnapshot } from '../postgres/import/export.ts';
import { writeKey, writeText } from './cells.ts';

/** Some spreadsheets split on semicolons and tabs as well as commas, unless they are quoted. */
const dialect = { record_delimiter: 'windows', quoted_match: /[;\t\r\n]/ } as const;

function cellOf(product: Product, field: (typeof productFields)[number], digits: number): string {
  if (field === 'key') return writeKey(product.key);
  const [variant] = product.variants;
  const price = variant?.prices.find(({ isSale }) => !isSale);
  if (field === 'price') return price ? formatMinor(price.amount, digits) : '';
  if (field === 'inStock') return String(variant?.inStock ?? '');
  if (field === 'category') return writeText(product.categories[0]);
  if (field === 'imageUrl') return writeText(product.images[0]?.url);
  return writeText(product[field]);
}

async function* csvText({ tenant, nameLocales, descriptionLocales, batches }: CatalogSnapshot) {
  const headers = [
    ...productFields,
    ...nameLocales.map((locale) => `name:${locale}`),
    ...descriptionLocales.map((locale) => `description:${locale}`),
  ];
  // Without the byte order mark, Excel reads UTF-8 as a Windows code page.
  yield stringify([headers], { ...dialect, bom: true });
  for await (const batch of batches) {
    const rows = batch.map((product) => [
      ...productFields.map((field) => cellOf(product, field, tenant.digits)),
      ...nameLocales.map((locale) => writeText(product.names?.[locale])),
      ...descriptionLocales.map((locale) => writeText(product.descriptions?.[locale])),
    ]);
    yield stringify(rows, dialect);
  }
}

/** Writes a tenant's products as CSV that imports back unchanged. It leaves `output` open. */
export function exportCatalog(client: CommandClient, tenantId: string, output: Writable): Promise<void> {
  return withCatalogSnapshot(client, tenantId, (snapshot) =>
    pipeline(csvText(snapshot), output, { end: false }),
  );
}
