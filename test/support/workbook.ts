import { strToU8, zipSync } from 'fflate';

/** An .xlsx file from rows by sheet. A cell is text, or the rest of its `<c>` tag up to a `<v>` and its end. */
export function workbook(sheets, padding = '') {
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
