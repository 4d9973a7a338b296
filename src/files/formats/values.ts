import { z } from 'zod';
import { quoted } from '../../domain/errors.ts';
import { isStorable } from '../../domain/keys.ts';
import { exceedsCharacters, limits } from '../../domain/limits.ts';
import type { Field } from '../../domain/model.ts';
import { parsePrice } from '../../domain/money.ts';
import type { PriceList } from '../../domain/prices.ts';
import type { FileSale } from '../../postgres/import/staging.ts';
import { readStatus, readStock, readTime } from '../cells.ts';
import type { RowCells } from '../row-cells.ts';
import type { listFields } from './fields.ts';

/** A cell as a value of one of the model's types. */
export function valueAt(row: RowCells, at: number, { type, limit }: Field) {
  switch (type) {
    case 'status':
      return row.read(at, readStatus) ?? undefined;
    case 'boolean':
      return row.read(at, readStock);
    case 'money':
      return row.price(at);
    case 'time':
      return row.read(at, readTime);
    case 'number':
      return row.read(at, (cell) =>
        /^(-?\d{1,9})?$/.test(cell) ? cell || null : { problem: 'is not a whole number' },
      );
    default:
      return row.text(at, limit);
  }
}

const text = z.string().refine(isStorable);
const within = (limit: number) => text.refine((value) => !exceedsCharacters(value, limit));
const label = within(limits.labelCharacters);
const time = z.iso.datetime({ offset: true }).nullable().default(null);

const shapes = {
  moreCategories: [label, '"Shoes"'],
  moreImages: [z.object({ url: text, alt: text.nullable().default(null) }), '{"url":"a.jpg","alt":null}'],
  attributes: [z.object({ name: label, values: z.array(label) }), '{"name":"brand","values":["Acme"]}'],
  options: [z.object({ name: label, value: label }), '{"name":"Size","value":"M"}'],
  sales: [
    z.object({
      key: within(limits.keyCharacters).min(1),
      list: text,
      startsAt: time,
      endsAt: time,
      price: text,
    }),
    '{"key":"spring","list":"default","startsAt":null,"endsAt":"2027-04-01T00:00:00Z","price":"9.99"}',
  ],
} as const;

/** A cell of JSON. A blank one is an empty list. */
export function listAt<Name extends (typeof listFields)[number]>(row: RowCells, at: number, field: Name) {
  const json = row.text(at);
  const [element, example] = shapes[field];
  try {
    return (json ? z.array(element).parse(JSON.parse(json)) : []) as z.infer<(typeof shapes)[Name][0]>[];
  } catch {
    return row.reject(at, `is not a JSON list like [${example}]`) ?? [];
  }
}

export function salesAt(row: RowCells, at: number, lists: ReadonlyMap<string, PriceList>): FileSale[] {
  const keys = new Set<string>();
  return listAt(row, at, 'sales').flatMap((sale) => {
    const list = lists.get(sale.list);
    if (!list) return row.reject(at, `names the price list ${quoted(sale.list)}, which does not exist`) ?? [];
    if (keys.has(sale.key)) return row.reject(at, `names the sale ${quoted(sale.key)} twice`) ?? [];
    keys.add(sale.key);
    const price = parsePrice(sale.price, list);
    if (price.problem !== undefined) return row.reject(at, `has a bad price: ${price.problem}`) ?? [];
    return { ...sale, price: price.minor };
  });
}
