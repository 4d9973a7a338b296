import { quoted } from '../domain/errors.ts';
import { canonicalLocale } from '../domain/locale.ts';
import { productFields } from '../domain/product.ts';
import { FileError } from './file-error.ts';

/** `currency` is checked against the tenant's and not stored. */
export type Field = (typeof productFields)[number] | 'currency' | `${'name' | 'description'}:${string}`;

/** The headers that `--column` gave. An empty one leaves the field out. */
export type ColumnChoices = ReadonlyMap<Field, string>;

export interface Column {
  readonly field: Field;
  readonly header: string;
  readonly index: number;
}

const keyAliases = ['id', 'sku'];

function fold(header: string): string {
  return header
    .normalize('NFKC')
    .toLowerCase()
    .replaceAll(/[\s_\p{Cf}-]/gu, '');
}

const fieldsByHeader = new Map<string, Field>([
  ...productFields.map((field) => [fold(field), field] as const),
  ['currency', 'currency'],
  ['currencycode', 'currency'],
]);

function fieldNamed(header: string): Field | undefined {
  const [, base, locale] =
    /^\s*(name|description)\s*:\s*([a-z]{2,3}(?:[-_][a-z\d]{1,8})*)\s*$/i.exec(header) ?? [];
  if (!base || !locale) return fieldsByHeader.get(fold(header));
  return `${fold(base) === 'name' ? 'name' : 'description'}:${canonicalLocale(locale)}`;
}

export function parseColumnChoices(flags: readonly string[]): ColumnChoices {
  const choices = new Map<Field, string>();
  for (const flag of flags) {
    const [, name = '', header = ''] = /^([^=]*)=(.*)$/s.exec(flag) ?? [];
    const field = keyAliases.includes(fold(name)) ? 'key' : fieldNamed(name);
    if (!field) {
      const fields = `${productFields.join(', ')}, currency, name:LOCALE and description:LOCALE`;
      throw new FileError(`--column ${quoted(flag)} is not FIELD=HEADER. The fields are ${fields}.`);
    }
    if (choices.has(field)) throw new FileError(`--column names ${field} twice.`);
    choices.set(field, header.trim());
  }
  return choices;
}

/** For each field, the columns that could be it. One header may be both the key and another field. */
export function candidateColumns(headers: readonly string[], choices: ColumnChoices, currency: string) {
  const cells = headers.map((header, index) => ({ header: header.trim(), index }));
  const columns: Column[] = [...choices].flatMap(([field, wanted]) => {
    const alike = cells.filter(({ header }) => wanted !== '' && fold(header) === fold(wanted));
    const exact = alike.filter(({ header }) => header === wanted);
    return (exact.length > 0 ? exact : alike).map((cell) => ({ ...cell, field }));
  });
  const free = cells.filter(
    ({ index }) => !columns.some((used) => used.index === index && used.field !== 'key'),
  );
  const add = (fieldOf: (header: string) => Field | false | undefined) => {
    const settled = new Set([...choices.keys(), ...columns.map(({ field }) => field)]);
    for (const cell of free) {
      const field = fieldOf(cell.header);
      if (field && !settled.has(field)) columns.push({ ...cell, field });
    }
  };
  add(fieldNamed);
  add((header) => keyAliases.includes(fold(header)) && 'key');
  add((header) => fold(header).replaceAll(/[()[\]]/g, '') === fold(`price${currency}`) && 'price');
  return Map.groupBy(columns, ({ field }) => field);
}

/** One column for each field that the file has, and the headers that no field uses. */
export function chooseColumns(headers: readonly string[], choices: ColumnChoices, currency: string) {
  const named = headers.map((header) => header.trim()).filter((header) => header !== '');
  const notFound = (what: string, fix: string) =>
    new FileError(
      `Found no column ${what}. The headers are ${named.slice(0, 100).map(quoted).join(', ')}. ${fix}`,
    );
  const candidates = candidateColumns(headers, choices, currency);
  for (const [field, header] of choices) {
    if (header !== '' && !candidates.has(field)) {
      throw notFound(quoted(header), `Name one of them with --column ${field}=HEADER.`);
    }
  }
  if (!candidates.has('key'))
    throw notFound('for the key (key, id or sku)', 'Name it with --column key=HEADER.');
  for (const [field, rivals] of candidates) {
    if (rivals.length === 1) continue;
    const list = rivals.map(({ header, index }) => `${quoted(header)} (column ${index + 1})`).join(' and ');
    throw new FileError(
      `${list} could each be the ${field}. Rename one, or choose with --column ${field}=HEADER.`,
    );
  }

  const columns = [...candidates.values()].flat();
  const ignored = named.filter((header) => !columns.some((column) => column.header === header));
  if (!candidates.has('price') && !choices.has('price') && ignored.some((header) => /price/i.test(header))) {
    throw notFound(
      'for the price',
      'Name it with --column price=HEADER, or leave prices alone with --column price=.',
    );
  }
  if (columns.length === 1 && ignored.length > 0 && !choices.has('name') && !choices.has('price')) {
    throw notFound(
      'besides the key',
      'Name them with --column name=HEADER, --column price=HEADER and so on.',
    );
  }
  return { columns, ignored };
}
