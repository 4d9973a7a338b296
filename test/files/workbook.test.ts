import { strToU8, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { useCatalogs } from './catalog.ts';

const styles = { general: 0, cents: 1, padded: 2 };
const number = (stored, style = 'general') => `s="${styles[style]}"><v>${stored}</v>`;
const failed = 't="e"><f>1/0</f><v>#DIV/0!</v>';

function workbook(sheets, padding = '') {
  const cell = (content, column, row) =>
    `<c r="${'ABCDEF'[column]}${row + 1}" ${content.includes('<v>') ? content : `t="inlineStr"><is><t>${content}</t></is>`}</c>`;
  const each = (write) => Object.keys(sheets).map(write).join('');
  const parts = {
    'xl/workbook.xml': `<workbook xmlns:r="r"><sheets>${each((name, n) => `<sheet name="${name}" sheetId="${n + 1}" r:id="s${n}"/>`)}</sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': `<Relationships>${each(
      (_, n) =>
        `<Relationship Id="s${n}" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/worksheet" Target="worksheets/sheet${n}.xml"/>`,
    )}<Relationship Id="t" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/styles" Target="styles.xml"/></Relationships>`,
    'xl/styles.xml': `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="#,##0.00\\ [$€-407]"/><numFmt numFmtId="165" formatCode="00000"/></numFmts>
      <cellXfs><xf numFmtId="0"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs>${padding}</styleSheet>`,
  };
  for (const [n, rows] of Object.values(sheets).entries()) {
    const xml = rows.map(
      (cells, row) =>
        `<row r="${row + 1}">${cells.map((content, column) => cell(content, column, row)).join('')}</row>`,
    );
    parts[`xl/worksheets/sheet${n}.xml`] = `<worksheet><sheetData>${xml.join('')}</sheetData></worksheet>`;
  }
  return zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])), {
    level: 1,
  });
}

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
