import { readStatus, readStock } from '../cells.ts';
import { cellAt, type RowCells } from '../row-cells.ts';
import { type Findings, type Found, type Headers, hasAny, type Rows, type ShopFormat } from './format.ts';
import { attributesOf, categoriesOf, pairsOf, withVariants } from './parts.ts';

// A product's rows share its handle. The first has its title and texts, and each may add a variant, an image
// or both. Where a column has two names, the older is first.

function columnsOf(headers: Headers) {
  return {
    handle: headers.find('Handle', 'URL handle'),
    title: headers.find('Title'),
    body: headers.find('Body (HTML)', 'Body HTML', 'Body', 'Description'),
    vendor: headers.find('Vendor'),
    type: headers.find('Type', 'Custom Product Type'),
    category: headers.find('Product Category', 'Standardized Product Type', 'Standard Product Type'),
    collection: headers.find('Collection'),
    tags: headers.find('Tags'),
    published: headers.find('Published', 'Published on online store'),
    status: headers.find('Status'),
    options: headers.numbered('Option# Name', 'Option# Value'),
    sku: headers.field('sku', 'Variant SKU', 'SKU'),
    price: headers.field('price', 'Variant Price', 'Price'),
    compareAt: headers.field('compareAt', 'Variant Compare At Price', 'Compare-at price'),
    tracker: headers.find('Variant Inventory Tracker', 'Inventory tracker'),
    policy: headers.find('Variant Inventory Policy', 'Continue selling when out of stock'),
    stock: headers.field(
      'inStock',
      'Variant Inventory Qty',
      'Variant Inventory Quantity',
      'Inventory quantity',
    ),
    image: headers.find('Image Src', 'Product image URL'),
    imagePosition: headers.find('Image Position'),
    imageAlt: headers.find('Image Alt Text'),
    variantImage: headers.find('Variant Image', 'Variant image URL'),
  };
}

export const shopify: ShopFormat = (headers) => {
  const at = columnsOf(headers);
  const isOwn = headers.all.some((header) =>
    /^\s*(variant (price|sku)|option ?1 ?value|url handle)\s*$/i.test(header),
  );
  if (at.handle === undefined || !isOwn) return undefined;

  const values = (row: RowCells) => at.options.map(([, value]) => row.raw(value));
  const isVariant = (row: RowCells) => row.raw(at.price) + row.raw(at.sku) + values(row).join('') !== '';

  /** A shop with several locations exports no quantities, so stock is then unknown. */
  function inStock(row: RowCells) {
    const counted = row.read(at.stock, readStock);
    const isUntracked = at.tracker !== undefined && row.raw(at.tracker) === '';
    return isUntracked || /^(continue|true)$/i.test(row.raw(at.policy)) || counted;
  }

  function variantOf(row: RowCells, lead: RowCells) {
    const options = at.options
      .flatMap(([name, value], index) =>
        pairsOf(lead.label(name) || row.label(name) || `Option ${index + 1}`, [row.label(value)]),
      )
      .filter(({ value }) => value.toLowerCase() !== 'default title');
    return {
      sku: row.sku(at.sku),
      options: at.options.length > 0 ? options : undefined,
      price: row.price(at.price),
      compareAt: row.price(at.compareAt),
      inStock: inStock(row),
      imageUrl: row.text(at.variantImage),
    };
  }

  function imagesOf(rows: Rows) {
    const position = (row: RowCells) => Number(row.raw(at.imagePosition)) || Number.MAX_SAFE_INTEGER;
    const images = rows
      .toSorted((one, other) => position(one) - position(other))
      .flatMap((row) => {
        const url = row.text(at.image);
        return url ? [{ url, alt: row.text(at.imageAlt) ?? null }] : [];
      });
    return images.filter(({ url }, place) => images.findIndex((image) => image.url === url) === place);
  }

  function productOf(rows: Rows, suffix: string, findings: Findings): Found {
    const lead = rows.find((row) => row.raw(at.title) !== '') ?? rows[0];
    const handle = lead.key(at.handle)?.normalize();
    const key = handle && handle + suffix;
    if (at.title !== undefined && lead.raw(at.title) === '') {
      lead.reject(at.title, 'is blank on every row of its handle');
    }
    if (suffix)
      findings.note('A handle that starts over is another product, with ~2 or so after its key', lead);
    for (const row of rows) {
      if (
        [at.title, at.body].some((column) => row.raw(column) !== '' && row.raw(column) !== lead.raw(column))
      ) {
        findings.note("Left out: a title or description that differs from its handle's first", row);
      }
    }
    const statuses = [lead.read(at.published, readStatus), lead.read(at.status, readStatus)];
    const categories = [lead.label(at.type), lead.label(at.collection), lead.label(at.category)];
    const product = {
      key,
      slug: handle,
      name: lead.text(at.title),
      description: lead.text(at.body),
      status: statuses.find((status) => status === 'DRAFT') ?? statuses.find(Boolean) ?? undefined,
      categories: hasAny(at.type, at.collection, at.category)
        ? categoriesOf(categories.filter((path) => path !== 'Uncategorized'))
        : undefined,
      images: hasAny(at.image) ? imagesOf(rows) : undefined,
      attributes: attributesOf(
        pairsOf('brand', [lead.label(at.vendor)]),
        pairsOf('tags', lead.list(at.tags, ',')),
      ),
      ...withVariants(
        key,
        rows.filter(isVariant).map((row) => variantOf(row, lead)),
      ),
    };
    return [product, rows];
  }

  /** Some programs repeat the title on every row, so only a title with options seen before starts over. */
  function splitReused(rows: Rows): Rows[] {
    const products: [RowCells, ...RowCells[]][] = [];
    let seen = new Map<string, RowCells>();
    for (const row of rows) {
      const options = values(row).join('\0');
      const twin = isVariant(row) && row.raw(at.title) !== '' ? seen.get(options) : undefined;
      const current = products.at(-1);
      if (current && !(twin && at.options.length > 0)) current.push(row);
      else {
        products.push([row]);
        seen = new Map();
      }
      if (isVariant(row)) seen.set(options, row);
    }
    return products;
  }

  return {
    name: 'a Shopify export',
    priceColumns: [[at.price], [at.compareAt]],
    skuColumn: at.sku,
    reach: { attributes: [...(hasAny(at.vendor) ? ['brand'] : []), ...(hasAny(at.tags) ? ['tags'] : [])] },
    grouping: () => (row) => [cellAt(row, at.handle).normalize() || `\0${row.line}`],
    products: (rows, findings) =>
      splitReused(rows).map((own, place) => productOf(own, place === 0 ? '' : `~${place + 1}`, findings)),
  };
};
