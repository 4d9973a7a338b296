import { stringify } from 'csv-stringify/sync';
import { describe, expect, test } from 'vitest';
import { priceAt } from '../../src/domain/prices.ts';
import { addPriceList } from '../../src/postgres/prices/lists.ts';
import { hasServers } from '../support/servers.ts';
import { useCatalogs } from './catalog.ts';

const lines = (...rows) => `${rows.join('\n')}\n`;
const options = ({ options }) => options.map(({ name, value }) => `${name}=${value}`).join();

const oldHeader =
  'Handle,Title,Body (HTML),Vendor,Type,Tags,Published,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Variant Compare At Price,Image Src,Image Position,Image Alt Text,Variant Image,Cost per item,Status';
const newHeader =
  'URL handle,Title,Description,Vendor,Type,Tags,Published on online store,Option1 name,Option1 value,SKU,Inventory tracker,Inventory quantity,Continue selling when out of stock,Price,Compare-at price,Product image URL,Image position,Image alt text,Variant image URL,Cost per item,Status';
const shopifyRows = [
  `tee,Tee,"<p>Soft, ""light""</p>",Acme,Shirts,"new, cotton",true,Size,S,'0012,shopify,3,deny,10.00,12.00,b.jpg,2,Back,,4.00,active`,
  'mug,Mug,,Acme,,,true,Title,Default Title,,,0,deny,5.00,,,,,,,active',
  'tee,,,,,,,,M,TWICE,shopify,0,deny,11.00,,a.jpg,1,,m.jpg,,',
  'tee,,,,,,,,L,TWICE,shopify,0,continue,12.00,,,,,,,',
  'tee,,,,,,,,XL,,shopify,-1,deny,13.00,,,,,,,',
  'tee,,,,,,,,,,,,,,,c.jpg,3,,,,',
  'cap,Cap,,,,,true,Title,Default Title,CAP,shopify,,deny,7.00,,,,,,,archived',
  'hat,Hat,,,,,false,Title,Default Title,,shopify,1,deny,8.00,,,,,,,active',
];
const shopify = lines(oldHeader, ...shopifyRows);

describe.skipIf(!hasServers)("a shop's own export", () => {
  const newCatalog = useCatalogs();
  async function loaded(content, flags = {}) {
    const catalog = await newCatalog();
    await catalog.load(content, flags);
    expect(await catalog.load(content, flags)).toMatchObject({ created: 0, changed: 0 });
    const byKey = Object.fromEntries((await catalog.products()).map((product) => [product.key, product]));
    return { ...catalog, byKey };
  }

  test('Shopify: a handle is the same whether or not its accents are stored apart', async () => {
    const { byKey } = await loaded(shopify.replaceAll('\ntee,', '\nt\u00e9,').replace('\u00e9', 'e\u0301'));
    expect(byKey['t\u00e9']).toMatchObject({ slug: 't\u00e9', variants: { length: 4 } });
  });

  test.each([oldHeader, newHeader])(
    'Shopify: products have all their variants and images',
    async (header) => {
      const { byKey, report, variants, rows } = await loaded(lines(header, ...shopifyRows));
      expect(report).toMatchObject({ format: 'a Shopify export', ignored: ['Cost per item'] });
      expect(byKey.tee).toMatchObject({
        name: 'Tee',
        slug: 'tee',
        description: '<p>Soft, "light"</p>',
        categories: ['Shirts'],
        images: [{ url: 'a.jpg' }, { url: 'b.jpg', alt: 'Back' }, { url: 'c.jpg' }],
        attributes: [
          { name: 'brand', values: ['Acme'] },
          { name: 'tags', values: ['new', 'cotton'] },
        ],
      });
      expect(byKey.tee.variants.map(options)).toEqual(['Size=S', 'Size=M', 'Size=L', 'Size=XL']);
      expect(await variants('key, sku, price_minor, compare_at_minor, in_stock, image_url')).toEqual([
        ['CAP', 'CAP', '700', null, null, null],
        ['0012', '0012', '1000', '1200', true, null],
        ['tee/M', 'TWICE', '1100', null, false, 'm.jpg'],
        ['tee/L', 'TWICE', '1200', null, true, null],
        ['tee/XL', null, '1300', null, false, null],
      ]);
      expect(byKey.cap.variants[0].options).toEqual([]);
      expect(await rows('key, status, price_minor, in_stock')).toEqual([
        ['cap', 'DRAFT', null, null],
        ['hat', 'DRAFT', '800', true],
        ['mug', 'ACTIVE', '500', true],
        ['tee', 'ACTIVE', null, null],
      ]);
    },
  );

  test("a variant keeps its key when its SKU comes to be shared or stops being so, and takes no other's", async () => {
    const { load, variants } = await loaded(shopify);
    const keys = await variants('key');
    await load(shopify.replace('M,TWICE', 'M,ONCE').replace('XL,,', "XL,'0012,"));
    expect(await variants('key')).toEqual(keys);
    await load(lines(oldHeader, 'bag,Bag,,,,,true,Size,S,CAP,,,,1.00,,,,,,,active'));
    expect(await variants('key')).toEqual([['bag/S'], ...keys]);
  });

  test('a handle that starts over is a second product, and a title on every row is not', async () => {
    const { variants, report } = await loaded(
      lines('Handle,Title,Option1 Value,Variant Price', 'a,A,S,1', 'a,A,M,2', 'b,B,S,3', 'a,A,S,4', 'a,,L,5'),
    );
    expect((await variants()).map(String)).toEqual([
      'a/S,100',
      'a/M,200',
      'a~2/S,400',
      'a~2/L,500',
      'b/S,300',
    ]);
    expect(Object.values(report.notes)).toEqual([[5]]);
  });

  test('one bad row leaves its whole product as it was, even when pruning', async () => {
    const { load, variants, rejected } = await loaded(shopify);
    const before = await variants();
    const bad = shopify.replace('11.00', 'ask').replace('10.00', '99.00');
    expect(await load(bad, { skipInvalid: true, prune: true })).toMatchObject({ skipped: 5, removed: 0 });
    expect(rejected).toMatchObject([{ line: 4, column: 'Variant Price' }]);
    expect(await variants()).toEqual(before);
  });

  test('--column adds to a format, and with a key reads the file flat', async () => {
    const { byKey } = await loaded(shopify, { column: ['attribute:cost=Cost per item', 'description='] });
    expect(byKey.tee.attributes.at(-1)).toEqual({ name: 'cost', values: ['4.00'] });
    expect(byKey.tee.description).toBe(null);
    const flat = await loaded(lines(oldHeader, shopifyRows[1]), {
      column: ['key=Title', 'price=Variant Price'],
    });
    expect(await flat.rows()).toEqual([['Mug', 'Mug', '500']]);
  });

  test('a flat file updates variants by key, and leaves their siblings and names', async () => {
    const { load, variants, rows, rejected } = await loaded(shopify);
    const weekly = 'sku,name,price,stock\n0012,Tee S,9.00,0\ntee/XL,Tee XL,14.00,5\nmug,Mug,6.00,1\n';
    expect(await load(weekly, { prune: true })).toMatchObject({ created: 0, changed: 2, removed: 2 });
    expect((await variants('price_minor, in_stock')).map(String)).toEqual([
      '900,false',
      '1100,false',
      '1200,true',
      '1400,true',
    ]);
    expect((await rows()).map(String)).toEqual(['mug,Mug,600', 'tee,Tee,']);
    await expect(load('key,price\ntee,1\n')).rejects.toThrow('1 of 1');
    expect(rejected[0].problem).toContain('has variants');
  });

  test("--list loads prices in the list's currency, and prunes only its prices", async () => {
    const { load, client, tenant, sql, variants, rejected } = await loaded(shopify);
    await expect(load('key,price\nmug,1\n', { list: 'jp' })).rejects.toThrow('no price list "jp"');
    await addPriceList(client, tenant, { id: 'jp', currency: 'JPY', over: null, isPrivate: false });
    const prices = async () =>
      (
        await sql(
          'select variant_key, price_minor from shelfgate.list_prices where tenant_id = $1 order by 1',
          [tenant],
        )
      )
        .map(Object.values)
        .map(String);
    const before = await variants();
    const file = 'key,name,price\n0012,x,¥1500\nmug,x,700\ntee/M,x,900\nnone,x,1\ncap,x,1\n';
    expect(await load(file, { list: 'jp', skipInvalid: true })).toMatchObject({
      changed: 2,
      created: 0,
      skipped: 2,
    });
    expect(rejected.map(({ line }) => line)).toEqual([5, 6]);
    expect(await prices()).toEqual(['0012,1500', 'mug,700', 'tee/M,900']);
    await load('key,price\n0012,1600\nmug,\n', { list: 'jp', prune: true });
    expect(await prices()).toEqual(['0012,1600']);
    expect(await variants()).toEqual(before);
  });

  const wooHeaders = [
    ...'ID,Type,SKU,Name,Published,Is featured?,Visibility in catalog,Short description,Description'.split(
      ',',
    ),
    ...'Date sale price starts,Date sale price ends,Tax status,Tax class,In stock?,Stock,Low stock amount'.split(
      ',',
    ),
    ...'Backorders allowed?,Sold individually?,Weight (kg),Length (cm),Width (cm),Height (cm)'.split(','),
    ...'Allow customer reviews?,Purchase note,Sale price,Regular price,Categories,Tags,Shipping class,Images'.split(
      ',',
    ),
    ...'Download limit,Download expiry days,Parent,Grouped products,Upsells,Cross-sells,External URL'.split(
      ',',
    ),
    ...['Button text', 'Position'],
    ...[1, 2].flatMap((n) =>
      ['name', 'value(s)', 'visible', 'global'].map((part) => `Attribute ${n} ${part}`),
    ),
  ];
  const size = (value) => ({
    Type: 'variation',
    Published: 1,
    'Attribute 1 name': 'Size',
    'Attribute 1 value(s)': value,
  });
  const dates = {
    'Date sale price starts': '2099-01-01 0:00:00',
    'Date sale price ends': '2099-01-31 23:59:59',
  };
  const wooRows = [
    {
      ID: 13,
      ...size('S'),
      SKU: 'H-S',
      Parent: 'id:12',
      'Regular price': 40,
      'Sale price': 30,
      ...dates,
      'In stock?': 1,
    },
    {
      ...{
        ID: 12,
        ...size('S, M, L'),
        Type: 'variable',
        SKU: 'H',
        Name: 'Hoodie',
        Description: 'One\\nTwo \\\\n',
      },
      ...{ Categories: 'A > B, C', Tags: 'red\\, dark, warm', Images: 'a.jpg, b.jpg' },
      ...{ 'Attribute 2 name': 'Material', 'Attribute 2 value(s)': 'Wool', 'Attribute 2 visible': 1 },
    },
    { ID: 20, Type: 'simple, virtual', Name: 'Song', Published: "'-1", 'Regular price': 3, 'Sale price': 2 },
    {
      ID: 21,
      Type: 'grouped',
      SKU: 'G',
      Published: 0,
      'Attribute 2 name': 'Cost',
      'Attribute 2 value(s)': 1,
      'Attribute 2 visible': 0,
    },
    { ID: 14, ...size('M'), Parent: 'H', 'Regular price': 45, 'In stock?': 'backorder' },
    { ID: 15, ...size('L'), Parent: 'H', Published: 0, 'Regular price': 1 },
  ];
  const woo = (rows, headers = wooHeaders) =>
    stringify([headers, ...rows.map((row) => wooHeaders.map((header) => row[header]))]);
  const translated = wooHeaders.map((header) =>
    header.replaceAll(/[a-z]/gi, 'ж').replace(/^(жж+ \d.*)\(ж\)/, '$1'),
  );

  test.each([
    ['English', wooHeaders],
    ['another language', translated],
  ])('WooCommerce in %s: variations find their parent, and sale prices their dates', async (_, headers) => {
    const { byKey, load, sql, tenant, report } = await loaded(woo(wooRows, headers), {
      timeZone: 'Europe/Rome',
    });
    expect(byKey.H).toMatchObject({
      description: 'One\nTwo \\n',
      categories: ['A > B', 'A', 'C'],
      images: [{ url: 'a.jpg' }, { url: 'b.jpg' }],
      attributes: [
        { name: 'tags', values: ['red, dark', 'warm'] },
        { name: 'Material', values: ['Wool'] },
      ],
      variants: [
        { key: 'H-S', inStock: true, options: [{ name: 'Size', value: 'S' }] },
        { key: 'id:14', inStock: true },
      ],
    });
    const times = [
      '2098-12-31T22:59:59Z',
      '2098-12-31T23:00:00Z',
      '2099-01-31T22:59:59.5Z',
      '2099-01-31T23:00:00Z',
    ];
    const { prices } = byKey.H.variants[0];
    expect(times.map((time) => priceAt(prices, Date.parse(time)).amount)).toEqual([
      '4000',
      '3000',
      '3000',
      '4000',
    ]);
    expect(priceAt(byKey['id:20'].variants[0].prices, 0)).toMatchObject({ amount: '200', compareAt: '300' });
    expect([byKey['id:20'].status, byKey.G.status, byKey.G.attributes]).toEqual(['DRAFT', 'DRAFT', []]);
    expect(report.notes['Left out: a variation that is not enabled']).toEqual([7]);

    const ended = wooRows.with(0, {
      ...wooRows[0],
      'Date sale price starts': '',
      'Date sale price ends': '2001-01-01',
    });
    expect(await load(woo(ended, headers))).toMatchObject({ changed: 1 });
    expect(await sql('select from shelfgate.sales where tenant_id = $1', [tenant])).toEqual([]);
  });

  test('a WooCommerce export of prices alone updates the variants that it names', async () => {
    const { load, variants } = await loaded(woo(wooRows));
    expect(await load('ID,SKU,Regular price,Sale price\n13,H-S,50,35\n14,,55,\n')).toMatchObject({
      created: 0,
      changed: 1,
    });
    expect((await variants('key, price_minor, compare_at_minor')).map(String)).toEqual([
      'G,,',
      'H-S,3500,5000',
      'id:14,5500,',
    ]);
  });

  test('a WooCommerce variation without its parent is a bad row', async () => {
    const { load, rejected } = await newCatalog();
    await expect(load(woo([wooRows[0], wooRows[2]]))).rejects.toThrow('1 of 2');
    expect(rejected).toMatchObject([{ line: 2, column: 'Parent', value: 'id:12' }]);
  });

  test('Vendure: a row without a name is a variant, and each language a translation', async () => {
    const { byKey, variants } = await loaded(
      lines(
        'name:en,name:zh_Hans,slug:en,assets,facets:en,optionGroups:en,optionValues:en,sku,price,stockOnHand,trackInventory,variantFacets:en',
        'Desk Lamp  ,台灯,,a.jpg|b.jpg,category:Home|brand:Lux,"size|bulb"  ,S|LED,L1,10.5,0,false,color:red',
        ',,,,,,M|LED,L1,12,0,,color:blue',
        'Rug,地毯,rug,,,,,R1,30,4,true,',
      ),
    );
    expect(byKey['desk-lamp']).toMatchObject({
      name: 'Desk Lamp',
      names: { en: 'Desk Lamp', 'zh-hans': '台灯' },
      categories: ['Home'],
      attributes: [
        { name: 'brand', values: ['Lux'] },
        { name: 'color', values: ['red', 'blue'] },
      ],
    });
    expect((await variants('key, price_minor, in_stock')).map(String)).toEqual([
      'desk-lamp/S/LED,1050,true',
      'desk-lamp/M/LED,1200,false',
      'R1,3000,true',
    ]);
  });

  test('Wix: surcharges and discounts make the price, and unlisted variants are every combination', async () => {
    const { byKey, variants } = await loaded(
      lines(
        'handleId,fieldType,name,productImageUrl,sku,price,surcharge,visible,discountMode,discountValue,inventory,productOptionName1,productOptionType1,productOptionDescription1',
        'p1,Product,Top,a~mv2.jpg,,40.0,,true,PERCENT,12.5,InStock,Color,COLOR,"rgb(0,0,0):Black;#fff:White;red:Red"',
        'p1,Variant,,,T-B,,-5.0,true,,,2,,,"rgb(0,0,0):Black"',
        'p1,Variant,,,T-W,,,true,,,OutOfStock,,,#fff:White',
        'p1,Variant,,,T-R,,,false,,,1,,,red:Red',
        'p2,Product,Bag,,B,20.0,,false,AMOUNT,0.0,InStock,Size,DROP_DOWN,S;L',
      ),
    );
    expect((await variants('key, price_minor, compare_at_minor, in_stock')).map(String)).toEqual([
      'T-B,3063,3500,true',
      'T-W,3500,4000,false',
      'p2/S,2000,,true',
      'p2/L,2000,,true',
    ]);
    expect(byKey.p1.variants.map(options)).toEqual(['Color=Black', 'Color=White']);
    expect([byKey.p1.images[0].url, byKey.p2.status]).toEqual([
      'https://static.wixstatic.com/media/a~mv2.jpg',
      'DRAFT',
    ]);
  });
});
