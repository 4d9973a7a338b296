import { hash } from 'node:crypto';
import { formatMinor } from '../../../src/domain/money.ts';
import { workbook } from '../../support/workbook.ts';
import { adjectives, colours, nouns } from '../catalogs.ts';
import { times } from '../workloads.ts';

// A catalog that is uneven where the other suites' are even: products have from one to seven variants, a few
// categories and brands hold most of them, and prices crowd at the low end.

export const decimal = (minor: number) => formatMinor(String(minor), 2);

export function goodsOf(count: number) {
  return times(count, (n) => {
    const bytes = hash('sha256', `good ${n}`, 'buffer');
    const skewed = (at: number, below: number) => Math.floor(below * (bytes.readUInt16BE(at) / 65_536) ** 2);
    const key = `g${bytes.toString('hex', 20, 26)}`;
    const variants = times(1 + (bytes[0] % 7), (place) => {
      const price = 300 + skewed(2, 40_000) + 7 * bytes[8 + place];
      return {
        key: `${key}-${place}`,
        options: { Width: `${30 + 2 * place} cm`, Colour: colours[bytes[9 + place] % colours.length] },
        // The list `trade` lies over the default one, and lowers a tenth of its prices.
        prices: { default: price, eur: price - (price >> 3), trade: n % 10 ? undefined : price >> 1 },
      };
    });
    const name = `${adjectives[bytes[16] % adjectives.length]} ${nouns[bytes[17] % nouns.length]} ${n}`;
    const [category, brand] = [`Aisle ${skewed(4, 30)}`, `Brand ${skewed(6, 200)}`];
    return { key, name, category, brand, isDraft: n % 50 === 7, variants };
  });
}

export const variantsOf = (goods) => goods.flatMap(({ variants }) => variants);

export const priceIn = (list: string, { prices }) => prices[list] ?? prices.default;

const text = (name: string) => `The ${name} is made to last. `.repeat(6);
const csv = (header: string, rows: unknown[][]) => `${[header, ...rows].join('\n')}\n`;

export const woocommerceCsv = (goods) =>
  csv(
    `Type,SKU,Parent,Name,Published,Description,Categories,Brands,In stock?,Regular price,${times(
      2,
      (n) => `Attribute ${n + 1} name,Attribute ${n + 1} value(s),Attribute ${n + 1} visible`,
    )}`,
    goods.flatMap(({ key, name, isDraft, category, brand, variants }) => [
      ['variable', key, '', name, isDraft ? -1 : 1, text(name), category, brand, 1, ',,,,,,'],
      ...variants.map((variant) => [
        ...['variation', variant.key, key, '', 1, ',,', 1, decimal(variant.prices.default)],
        Object.entries(variant.options).map((option) => [option, 1]),
      ]),
    ]),
  );

export const vendureCsv = (goods) =>
  csv(
    'name,slug,description,facets,optionGroups,optionValues,sku,price,stockOnHand',
    goods.flatMap(({ key, name, category, brand, variants }) =>
      variants.map((variant, place) => [
        place ? ',,,,' : [name, key, text(name), `category:${category}|brand:${brand}`, 'Width|Colour'],
        ...[Object.values(variant.options).join('|'), variant.key, decimal(variant.prices.default), 5],
      ]),
    ),
  );

/** Each variant as a product of its own. */
export const flatWorkbook = (goods) =>
  workbook({
    Products: [
      ['SKU', 'Name', 'Category', 'Price'],
      ...goods.flatMap(({ name, category, variants }) =>
        variants.map(({ key, prices }) => [key, name, category, `><v>${decimal(prices.default)}</v>`]),
      ),
    ],
  });

export const listCsv = (goods, list: string) =>
  csv(
    'SKU,Price',
    variantsOf(goods).flatMap(({ key, prices }) => (prices[list] ? [[key, decimal(prices[list])]] : [])),
  );
