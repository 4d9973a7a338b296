// WooCommerce translates its headers into the shop's language, but keeps their order. Weight and the three
// dimensions stand out in any language, each with its unit in brackets.

const opening = ['ID', 'Type', 'SKU'];
const beforeWeight = [
  ...['Name', 'Published', '', '', 'Short description', 'Description'],
  ...['Date sale price starts', 'Date sale price ends', '', '', 'In stock?'],
];
const afterHeight = [
  '',
  '',
  'Sale price',
  'Regular price',
  'Categories',
  'Tags',
  '',
  'Images',
  '',
  '',
  'Parent',
];
const closing = ['', '', '', '', '', 'Position'];

/** The English names of the columns that are read, for a full export in another language. */
export function englishHeaders(headers: readonly string[]): string[] | undefined {
  if (headers.includes('Regular price')) return undefined;
  const hasUnit = (at: number) => /[(（].+[)）]\s*$/.test(headers[at] ?? '');
  const start = headers[3]?.includes('GTIN') ? [...opening, ''] : opening;
  // Exports before version 3.5 lack one of the columns about stock.
  const weight = [3, 4]
    .map((stockColumns) => start.length + beforeWeight.length + stockColumns)
    .find((at) => [0, 1, 2, 3].every((next) => hasUnit(at + next)));
  if (weight === undefined || headers.length < weight + 4 + afterHeight.length + closing.length)
    return undefined;

  const names = [...start, ...beforeWeight];
  names.push(...Array<string>(weight + 4 - names.length).fill(''), ...afterHeight, ...closing);
  // An attribute has four columns or five in a row with one number. A download has fewer, and one is a URL.
  const numberAt = (at: number) =>
    /URL|ID|:/.test(headers[at] ?? '') ? undefined : /\d+/.exec(headers[at] ?? '')?.[0];
  while (names.length < headers.length) {
    const at = names.length;
    const number = numberAt(at);
    if (number && [1, 2, 3].every((next) => numberAt(at + next) === number)) {
      names.push(...['name', 'value(s)', 'visible', 'global'].map((part) => `Attribute ${number} ${part}`));
    } else names.push(headers[at] ?? '');
  }
  return names;
}
