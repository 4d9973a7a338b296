import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { workbook } from '../support/workbook.ts';
import { useCatalogs } from './catalog.ts';

const styles = { general: 0, cents: 1, padded: 2 };
const number = (stored, style = 'general') => `s="${styles[style]}"><v>${stored}</v>`;
const failed = 't="e"><f>1/0</f><v>#DIV/0!</v>';

describe.skipIf(!hasServers)('a workbook', () => {
  const newCatalog = useCatalogs();

  test('gives numbers as its sheet shows them, whatever mark its text cells have', async () => {
    const catalog = await newCatalog('EUR');
    const prices = [
      ['Spring'],
      ['SKU', 'Name', 'Price'],
      [number(7, 'padded'), 'Tea', number('19.989999999999998')],
      [number('4.006381333931E+12'), number(1984), number('12.3456', 'cents')],
      ['c', 'Mug', '1.250,50'],
    ];
    await catalog.load(workbook({ Notes: [['Read me']], Prices: prices }));
    expect(await catalog.rows()).toEqual([
      ['00007', 'Tea', '1999'],
      ['4006381333931', '1984', '1235'],
      ['c', 'Mug', '125050'],
    ]);
  });

  test('has its rounded keys, failed formulas and unrounded prices refused by row', async () => {
    const catalog = await newCatalog('EUR');
    const rows = [
      ['key', 'price'],
      [number('12345678901234500'), number(1)],
      ['b', failed],
      ['c', number('4.415')],
    ];
    await expect(catalog.load(workbook({ Prices: rows }))).rejects.toThrow('3 of 3');
    expect(catalog.rejected.map(({ line, problem }) => `${line} ${problem}`)).toEqual(
      [/^2 .*rounded/, /^3 is not a number/, /^4 has too many decimals/].map((start) =>
        expect.stringMatching(start),
      ),
    );
  });

  test('is refused if it would unpack beyond the limit', async () => {
    const catalog = await newCatalog();
    await expect(catalog.load(workbook({ Prices: [['key']] }, ' '.repeat(50_000_001)))).rejects.toThrow(
      'limit is 50 MB',
    );
  });
});
