import { fieldNamed } from '../../domain/column-flags.ts';
import { groupByName } from '../../domain/product.ts';
import { readBoolean, readStock } from '../cells.ts';
import { type At, cellAt, type RowCells } from '../row-cells.ts';
import { type Found, hasAny, type Rows, type ShopFormat } from './format.ts';
import { imagesOf, pairsOf, withVariants } from './parts.ts';

// Each row is a variant, and one with a name starts a product. In a file of several languages, the headers of
// texts end in a language code, and the first language is the main one.

const slugOf = (name: string) =>
  name
    .normalize('NFD')
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}\s-]/gu, '')
    .replaceAll(/\s+/g, '-');

function facetsAt(row: RowCells, at: At) {
  return row.list(at, '|').flatMap((facet) => {
    const [, name, value] = /^([^:]+):(.+)$/s.exec(facet) ?? [];
    if (!name) row.reject(at, 'is not a list such as brand:Acme|color:red');
    return pairsOf(name?.trim(), [value?.trim()]);
  });
}

export const vendure: ShopFormat = (headers) => {
  const languages = headers.all.flatMap((header) => fieldNamed(header, ['name:LOCALE'])?.qualifier ?? []);
  const main = (name: string) => headers.find(name, `${name}:${languages[0]}`);
  const translated = (name: string) =>
    languages.flatMap((language) => {
      const column = headers.find(`${name}:${language}`);
      return column === undefined ? [] : [[language, column] as const];
    });
  const at = {
    name: main('name'),
    slug: main('slug'),
    description: main('description'),
    names: translated('name'),
    descriptions: translated('description'),
    assets: headers.find('assets'),
    facets: main('facets'),
    optionGroups: main('optionGroups'),
    optionValues: main('optionValues'),
    sku: headers.field('sku', 'sku'),
    price: headers.field('price', 'price'),
    stock: headers.field('inStock', 'stockOnHand'),
    tracked: headers.find('trackInventory'),
    variantAssets: headers.find('variantAssets'),
    variantFacets: main('variantFacets'),
  };
  if (![at.name, at.optionGroups, at.optionValues].every((column) => hasAny(column))) return undefined;

  const split = (row: RowCells, column: At) =>
    row
      .text(column)
      ?.split('|')
      .map((part) => part.trim()) ?? [];

  function variantOf(row: RowCells, groups: readonly string[]) {
    const values = split(row, at.optionValues);
    if (values.length !== groups.length) {
      row.reject(at.optionValues, `does not have one value for each of the ${groups.length} option groups`);
    }
    return {
      sku: row.sku(at.sku),
      options: groups.flatMap((name, place) => pairsOf(name, [values[place]])),
      price: row.price(at.price),
      inStock: readBoolean(row.raw(at.tracked)) === false || row.read(at.stock, readStock),
      imageUrl: hasAny(at.variantAssets) ? (row.list(at.variantAssets, '|', Infinity)[0] ?? null) : undefined,
    };
  }

  function productOf(rows: Rows): Found {
    const [lead] = rows;
    const name = lead.text(at.name);
    if (name === null) lead.reject(at.name, 'is blank, and there is no product above it');
    const key = lead.raw(at.slug) === '' ? (name && slugOf(name)) || undefined : lead.key(at.slug);
    const facets = [...facetsAt(lead, at.facets), ...rows.flatMap((row) => facetsAt(row, at.variantFacets))];
    const isCategory = (facet: { name: string }) => facet.name.toLowerCase() === 'category';
    const texts = (columns: typeof at.names) =>
      Object.fromEntries(columns.map(([language, column]) => [language, lead.text(column) ?? null]));
    const groups = split(lead, at.optionGroups);
    const product = {
      key,
      slug: key,
      name,
      description: lead.text(at.description),
      names: texts(at.names),
      descriptions: texts(at.descriptions),
      images: hasAny(at.assets) ? imagesOf(lead.list(at.assets, '|', Infinity)) : undefined,
      ...(hasAny(at.facets) && {
        categories: [...new Set(facets.filter(isCategory).map(({ value }) => value))],
        attributes: groupByName(facets.filter((facet) => !isCategory(facet))),
      }),
      ...withVariants(
        key,
        rows.map((row) => variantOf(row, groups)),
      ),
    };
    return [product, rows];
  }

  return {
    name: 'a Vendure file',
    priceColumns: [[at.price]],
    skuColumn: at.sku,
    grouping() {
      let start = 0;
      return (row) => {
        if (cellAt(row, at.name) !== '') start = row.line;
        return [String(start)];
      };
    },
    products: (rows) => [productOf(rows)],
  };
};
