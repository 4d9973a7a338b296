import iconv from 'iconv-lite';
import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { useCatalogs } from './catalog.ts';

const clean = 'key,name,price\n007,Café crème,1250.50\nb2,"Tea, green",3.25\nc3,Mug,\n';
const products = [
  ['007', 'Café crème', '125050'],
  ['b2', 'Tea, green', '325'],
  ['c3', 'Mug', null],
];
const semicolons = 'key;name;price\n007;Café crème;1250.50\nb2;Tea, green;3.25\nc3;Mug;\n';
const withPrices = (first, second) =>
  semicolons.replace('1250.50', () => first).replace('3.25', () => second);

describe.skipIf(!hasServers)('files as people save them', () => {
  const newCatalog = useCatalogs();

  test.each(
    Object.entries({
      commas: clean,
      semicolons,
      tabs: semicolons.replaceAll(';', '\t'),
      bars: semicolons.replaceAll(';', '|'),
      "Excel's sep= line": `sep=;\r\n${semicolons}`,
      'a sep= line with an unusual delimiter': `\ufeffsep=^\n${semicolons.replaceAll(';', '^')}`,
      'a byte order mark before a quote': `\ufeff${clean.replace('key', '"key"')}`,
      'UTF-16, little-endian': iconv.encode(semicolons.replaceAll(';', '\t'), 'utf-16le', { addBOM: true }),
      'UTF-16, big-endian': iconv.encode(clean, 'utf-16be', { addBOM: true }),
      'UTF-16 with no mark': iconv.encode(clean, 'utf-16le'),
      'Windows line ends': clean.replaceAll('\n', '\r\n'),
      'old Mac line ends': clean.replaceAll('\n', '\r'),
      'mixed line ends, and none at the end': clean.replace('\n', '\r\n').trimEnd(),
      'a title and an empty row': `"Spring" price list, 2027\n,,\n${semicolons}`,
      'details that look like a header': `ID,4711\nName,Spring\n\n${clean}`,
      'empty rows between and below': `${clean.replace('b2', '\n  \n,,\nb2')},,\n"",""\n\n`,
      'padded cells':
        ' key , name ,price \n007 ,  Café crème\u00a0, 1250.50\nb2, "Tea, green"  ,3.25\n c3," Mug ", \n',
      'headers in any case': clean.replace('key,name,price', 'KEY,Name,pRiCe'),
      'the usual words': clean.replace('key,name', 'SKU,Product name'),
      'id as the key': clean.replace('key', 'ID'),
      'sku as the key': clean.replace('key', 'SKU'),
      'the currency in the header': clean.replace('price', 'Price (EUR)'),
      'a header on two lines': clean.replace('price', '"Price\nEUR"'),
      'trailing empty cells in every row': clean.replaceAll('\n', ',,\n'),
      'trailing empty cells in one row': clean.replace('3.25', '3.25,,'),
      'trailing empty cells left out': clean.replace('Mug,', 'Mug'),
      'an unknown column': clean.replaceAll(/^(?=.)/gm, 'x,'),
      'accents stored apart': clean.normalize('NFD'),
      'a key guarded by a formula': clean.replace('007', '="007"'),
      'currency signs': withPrices('€1250.50', '3.25 EUR'),
      'thousands commas': withPrices('1,250.50', '3.25'),
      'decimal commas': withPrices('1250,5', '3,25'),
      'decimal commas in quotes': clean.replace('1250.50', '"1250,50"').replace('3.25', '"3,25"'),
      'thousands points': withPrices('1.250,50 €', '3,25 €'),
      'thousands spaces': withPrices('1\u202f250,50\u00a0€', '3,25'),
      'thousands apostrophes': withPrices('1’250.50', '3.25'),
      'Arabic-Indic digits': withPrices('\u200f١٬٢٥٠٫٥٠', '۳.۲۵'),
      'full-width digits': withPrices('１２５０．５', '3.2500'),
    }),
  )('%s', async (_, content) => {
    const catalog = await newCatalog('EUR');
    await catalog.load(content);
    expect(await catalog.rows()).toEqual(products);
  });

  test.each([
    ['windows-1252', 'Mug «XL» – 5 €'],
    ['windows-1256', 'شاي أخضر بالنعناع'],
    ['shift_jis', '緑茶とコーヒー'],
    ['windows-1252', 'Crème'],
    ['windows-1250', 'Mąka'],
    ['windows-1250', 'Łosoś'],
    ['windows-1251', 'Чай'],
    ['macintosh', 'Jalapeño'],
    ['gbk', '绿茶'],
  ])('%s cannot be told from "%s", and loads once named', async (encoding, name) => {
    const catalog = await newCatalog();
    const content = iconv.encode(`key;name\na;${name}\n`, encoding);
    await expect(catalog.load(content)).rejects.toThrow('--encoding');
    await catalog.load(content, { encoding });
    expect(await catalog.rows('name')).toEqual([[name]]);
  });

  test.each(['utf-8', 'utf-16le', 'utf-16be', 'utf-32le', 'utf-32be'])(
    '%s is not garbled by a wrong --encoding',
    async (encoding) => {
      const catalog = await newCatalog('EUR');
      await catalog.load(iconv.encode(clean, encoding, { addBOM: encoding !== 'utf-8' }), {
        encoding: 'windows-1252',
      });
      expect(await catalog.rows()).toEqual(products);
    },
  );

  const lateByte = `key,name\n${Array.from({ length: 9000 }, (_, n) => `k${n},Plain name\n`).join('')}z,Crème\n`;
  test.each([
    ['a legacy byte far into the file', iconv.encode(lateByte, 'latin1'), {}, /not valid utf-8.*--encoding/],
    [
      'two encodings',
      Buffer.concat([Buffer.from(clean), iconv.encode('d,Thé,1', 'latin1')]),
      {},
      /not valid utf-8/,
    ],
    ['a code page named as UTF-8', iconv.encode(clean, 'latin1'), { encoding: 'utf-8' }, /not valid utf-8/],
    ['an unknown encoding', clean, { encoding: 'klingon' }, /--encoding "klingon" is unknown/],
    [
      'a workbook',
      Buffer.from('PK\x03\x04\x14\0\0\0\x08\0\xff'.padEnd(99, '\0'), 'latin1'),
      {},
      /workbook cannot be read.*CSV UTF-8/,
    ],
    ['no header', 'A1,Tea,3.25\nA2,Mug,4.00\n', {}, /^The first row holds "3.25".*--no-header/],
    ['no header and no decimals', 'A1,Tea,3\nA2,Mug,4\n', {}, /--no-header/],
    [
      'a product taken for the header',
      'A1,Tea,3.25\nA2,Mug,4\n',
      { column: ['key=A1', 'price=3.25'] },
      /--no-header/,
    ],
    ['a JSON array', '[\n  {"key": "a", "price": 1}\n]', {}, /The file is JSON/],
    ['JSON lines', '{"key":"a"}\n{"key":"b"}', {}, /The file is JSON/],
    ['XML', '<?xml version="1.0"?>\n<rss></rss>', {}, /The file is XML/],
    ['an old workbook', Buffer.from('\xd0\xcf\x11\xe0\xa1\xb1', 'latin1'), {}, /\.xls workbook/],
    ['an empty file', '\ufeff\n', {}, /is empty/],
    ['an open quote', `${clean}d,"Big mug,5\ne,Cup,4\n`, {}, /line 5 has a quote that is not closed/],
    ['an open quote before another', `${clean}d,"Big,5\ne,"Cup",4\n`, {}, /line 5 has a quote/],
    ['no key', 'Title\n\nCode;Label;price\n1;a;2', {}, /"Code", "Label", "price".*--column key=HEADER/],
    [
      'no known header',
      'Title\nCode;Label;Cost\n1;a,b;2',
      {},
      /"Code", "Label", "Cost".*--column key=HEADER/,
    ],
    [
      'a wrong --column',
      clean,
      { column: ['price=Cost'] },
      /"Cost".*"key", "name", "price".*--column price=/,
    ],
    ['an unknown field', clean, { column: ['cost=price'] }, /The fields are key, name/],
    ['a price under another name', 'key,name,Unit price\na,b,1', {}, /"Unit price".*--column price=HEADER/],
    ["another currency's price", 'key,name,Price (EUR)\na,b,1', {}, /"Price \(EUR\)".*--column price=HEADER/],
    ['nothing known but the key', 'sku,Label,Cost\na,b,1', {}, /besides the key.*--column name=HEADER/],
    ['both id and sku', 'id,sku,name\n1,a,b', {}, /"id" \(column 1\) and "sku".*--column key=HEADER/],
    ['a repeated header', 'key,price,Price\na,1,2', {}, /could each be the price/],
  ])('%s is refused by its cause', async (_, content, options, message) => {
    const catalog = await newCatalog();
    await expect(catalog.load(content, { ...options, skipInvalid: true })).rejects.toThrow(message);
    expect(await catalog.rows()).toEqual([]);
  });

  test('--column maps any header, and one header may be the key and the name', async () => {
    const catalog = await newCatalog();
    await catalog.load('Item,Arabic,Cost,Old price,Image URL,In stock\n5" nail,مسمار,2,3,a.png,Yes\n', {
      column: ['key=item', 'name=Item', 'name:ar_EG=Arabic', 'price=Cost'],
    });
    expect(await catalog.rows('key, name, names, price_minor, image_url, in_stock')).toEqual([
      ['5" nail', '5" nail', { 'ar-eg': 'مسمار' }, '200', 'a.png', true],
    ]);
  });

  describe('the decimal mark is decided for the whole file', () => {
    const fileOf = (delimiter, prices) =>
      [`key${delimiter}price`, ...prices.map((price, n) => `k${n}${delimiter}"${price}"`)].join('\n');

    test.each([
      ['EUR', ';', ['12,50', '1.250', '7'], ['1250', '125000', '700']],
      ['EUR', ',', ['12,5', '0,99'], ['1250', '99']],
      ['USD', ';', ['1,250', '9.99'], ['125000', '999']],
      ['USD', ',', ['$1,250', '$15'], ['125000', '1500']],
      ['KWD', ';', ['1,250', '0,750'], ['1250', '750']],
      ['KWD', ';', ['1,250', '2.5'], ['1250000', '2500']],
      ['KWD', ',', ['1.255', '20.000'], ['1255', '20000']],
      ['JPY', ';', ['¥1,250', '350円'], ['1250', '350']],
    ])('%s by "%s": %j', async (currency, delimiter, prices, minor) => {
      const catalog = await newCatalog(currency);
      await catalog.load(fileOf(delimiter, prices));
      expect((await catalog.rows('price_minor')).flat()).toEqual(minor);
    });

    test.each([
      ['KWD', ',', ['1,250'], ',', '1250'],
      ['KWD', ',', ['1,250'], '.', '1250000'],
      ['KWD', ';', ['1.250'], '.', '1250'],
      ['EUR', ',', ['1,790'], ',', '179'],
      ['USD', ',', ['4.410', '12'], '.', '441'],
      ['VND', ',', ['350.000'], ',', '350000'],
      ['USD', ';', ['12.50', '3,25'], '.', '1250'],
    ])('%s by "%s": %j needs --decimal %s', async (currency, delimiter, prices, decimal, first) => {
      const catalog = await newCatalog(currency);
      const content = fileOf(delimiter, prices);
      await expect(catalog.load(content, { skipInvalid: true })).rejects.toThrow(/on line 2.*--decimal/);
      await catalog.load(content, { decimal, skipInvalid: true });
      expect((await catalog.rows('price_minor'))[0]).toEqual([first]);
    });

    test('a decimal comma is never read as thousands, even by a wrong --decimal', async () => {
      const catalog = await newCatalog('EUR');
      await catalog.load(fileOf(';', ['12,50', '1.250,00', '3']), { decimal: '.', skipInvalid: true });
      expect(await catalog.rows('key, price_minor')).toEqual([['k2', '300']]);
    });
  });
});
