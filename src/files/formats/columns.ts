import {
  type FieldRef,
  fieldNamed,
  foldName,
  parseColumnFlags,
  spellField,
} from '../../domain/column-flags.ts';
import { quoted } from '../../domain/errors.ts';
import { FileError } from '../file-error.ts';
import { exportOnlyFields, fieldForms } from './fields.ts';

/** What `--column` gave. An empty header leaves the field out. */
export type Choices = ReturnType<typeof parseColumnFlags>;

export interface Column extends FieldRef {
  readonly header: string;
  readonly index: number;
}

const keyWords = ['id', 'sku'];

/** Each counts only if the field has no column of its own, and no other of these words. */
const usualWords = {
  name: ['title', 'productname', 'producttitle', 'itemname'],
  description: ['productdescription'],
  imageUrl: ['image', 'imagelink', 'imagesrc', 'picture', 'photo'],
  category: ['productcategory'],
  inStock: ['stock', 'stockquantity', 'stockstatus', 'inventory', 'availability'],
  compareAt: ['compareatprice'],
  currency: ['currencycode'],
};

export function parseChoices(flags: readonly string[]): Choices {
  const namesKey = flags.some((flag) => /^key=/i.test(flag));
  const spelled = flags.map((flag) => (namesKey ? flag : flag.replace(/^(id|sku)=/i, 'key=')));
  return parseColumnFlags(spelled, fieldForms).map((choice) => ({ ...choice, column: choice.column.trim() }));
}

const cellsOf = (headers: readonly string[]) =>
  headers.map((header, index) => ({ header: header.trim(), folded: foldName(header), index }));

/** For each choice, the columns that it could mean. */
export function chosenColumns(headers: readonly string[], choices: Choices): Column[] {
  const cells = choices.length > 0 ? cellsOf(headers) : [];
  return choices.flatMap(({ column: wanted, ...field }) => {
    const alike = cells.filter(({ folded }) => wanted !== '' && folded === foldName(wanted));
    const exact = alike.filter(({ header }) => header === wanted);
    return (exact.length > 0 ? exact : alike).map((cell) => ({ ...cell, ...field }));
  });
}

/** For each field, the columns that could be it. One header may be both the key and another field. */
export function candidateColumns(headers: readonly string[], choices: Choices, currency: string) {
  const columns = chosenColumns(headers, choices);
  const cells = cellsOf(headers);
  const free = cells.filter(
    ({ index }) => !columns.some((used) => used.index === index && used.field !== 'key'),
  );
  const add = (fieldOf: (cell: (typeof cells)[number]) => FieldRef | false | undefined) => {
    const settled = new Set([...choices, ...columns].map(spellField));
    for (const cell of free) {
      const field = fieldOf(cell);
      if (field && !settled.has(spellField(field))) columns.push({ ...cell, ...field });
    }
  };
  const hasVariants =
    cells.some(({ folded }) => folded === 'variantof') || columns.some(({ field }) => field === 'variantOf');
  add(({ header }) => {
    const named = fieldNamed(header, fieldForms);
    return named && (hasVariants || !exportOnlyFields.has(named.field)) && named;
  });
  add(({ folded }) => keyWords.includes(folded) && { field: 'key' });
  add(
    ({ folded }) => folded.replaceAll(/[()[\]]/g, '') === foldName(`price${currency}`) && { field: 'price' },
  );
  for (const [field, words] of Object.entries(usualWords)) {
    const found = free.filter(({ folded }) => words.includes(folded));
    if (found.length === 1) add((cell) => found.includes(cell) && { field });
  }
  // A product is a draft if any of these says so.
  if (!choices.some(({ field }) => field === 'status')) {
    const flags = free.filter(({ folded }) => ['published', 'visible', 'active'].includes(folded));
    columns.push(...flags.map((cell) => ({ ...cell, field: 'status' })));
  }
  return Map.groupBy(columns, spellField);
}

const noHeaderFix =
  'If the file has no header, add --no-header and name columns by number: --column key=1 name=2.';

function notFound(headers: readonly string[], what: string, fix: string): FileError {
  const named = headers.map((header) => header.trim()).filter((header) => header !== '');
  return new FileError(
    `Found no column ${what}. The headers are ${named.slice(0, 100).map(quoted).join(', ')}. ${fix}`,
  );
}

export function requireChosen(headers: readonly string[], choices: Choices): void {
  const found = new Set(chosenColumns(headers, choices).map(spellField));
  for (const choice of choices) {
    if (choice.column === '' || found.has(spellField(choice))) continue;
    throw notFound(
      headers,
      quoted(choice.column),
      `Name one of them with --column ${spellField(choice)}=HEADER.`,
    );
  }
}

/** The column of each field that a flat file has. */
export function chooseColumns(headers: readonly string[], choices: Choices, currency: string): Column[] {
  const candidates = candidateColumns(headers, choices, currency);
  const isAmount = (header: string) => /^\P{L}{0,2}\d[\d ,.]*[.,]\d\d\P{L}{0,2}$/u.test(header.trim());
  const amount = (
    candidates.has('key') ? (candidates.get('price') ?? []).map(({ header }) => header) : headers
  ).find(isAmount);
  if (amount !== undefined && !headers.some((header) => fieldNamed(header, fieldForms))) {
    throw new FileError(`The first row holds ${quoted(amount)}, so it looks like a product. ${noHeaderFix}`);
  }
  requireChosen(headers, choices);
  if (!candidates.has('key')) {
    throw notFound(
      headers,
      'for the key (key, id or sku)',
      `Name it with --column key=HEADER. ${noHeaderFix}`,
    );
  }
  for (const [field, rivals] of candidates) {
    if (rivals.length === 1 || field === 'status') continue;
    const list = rivals.map(({ header, index }) => `${quoted(header)} (column ${index + 1})`).join(' and ');
    throw new FileError(
      `${list} could each be the ${field}. Rename one, or choose with --column ${field}=HEADER.`,
    );
  }

  const columns = [...candidates.values()].flat();
  const ignored = headers.filter(
    (header, at) => header.trim() !== '' && !columns.some(({ index }) => index === at),
  );
  const isSettled = (field: string) => [...choices, ...columns].some((named) => named.field === field);
  if (!isSettled('price') && ignored.some((header) => /price/i.test(header))) {
    const fix = 'Name it with --column price=HEADER, or leave prices alone with --column price=.';
    throw notFound(headers, 'for the price', fix);
  }
  if (columns.length === 1 && ignored.length > 0 && !isSettled('name') && !isSettled('price')) {
    throw notFound(headers, 'besides the key', 'Name them with --column name=HEADER price=HEADER and so on.');
  }
  return columns;
}
