import { strFromU8, strToU8, type Unzipped } from 'fflate';

// The workbook library gives a number as it is stored, where 19.99 may be 19.989999999999998 and 007 is 7, and
// it gives an error as a blank, which would clear a price. So those cells are rewritten before it reads them.

/** The number formats that every workbook has without spelling them out. */
const builtInFormats: Record<string, string> = {
  1: '0',
  2: '0.00',
  3: '#,##0',
  4: '#,##0.00',
  ...Object.fromEntries([5, 6, 37, 38, 41, 42].map((id) => [id, '#,##0'])),
  ...Object.fromEntries([7, 8, 39, 40, 43, 44].map((id) => [id, '#,##0.00'])),
};

const attribute = (tag: string, name: string) => new RegExp(`\\s${name}="([^"]*)"`).exec(tag)?.[1];

function printer(format = ''): (stored: string) => string {
  const [positive = ''] = format.replaceAll(/&quot;.*?&quot;|&\w+;|\[.*?\]|[\\_*]./g, '').split(';');
  const [, whole, fraction = ''] =
    /^[^#0a-z%?/]*([#,0]*[#0])(?:\.([0#]+))?[^#0a-z%?/,]*$/i.exec(positive) ?? [];
  const zeros = (digits: string) => digits.split('0').length - 1;
  const { format: print } = new Intl.NumberFormat('en', {
    useGrouping: false,
    maximumFractionDigits: whole === undefined ? 20 : Math.min(20, fraction.length),
    minimumFractionDigits: Math.min(20, zeros(fraction)),
    minimumIntegerDigits: Math.min(21, zeros(whole ?? '') || 1),
  });
  const { format: significant } = new Intl.NumberFormat('en', {
    useGrouping: false,
    maximumSignificantDigits: 15,
  });
  return (stored) => {
    // Given as text, a decimal does not pass through a float. A spreadsheet keeps 15 digits of it.
    const kept = significant(stored as `${number}`) as `${number}`;
    if (/^\d{16}/.test(kept)) return Number(kept).toExponential(14).toUpperCase();
    return print(kept);
  };
}

/** For each style, how it shows a number. */
function printers(styles: string) {
  const formats = { ...builtInFormats };
  for (const [tag] of styles.matchAll(/<(?:\w+:)?numFmt\s[^>]*>/g)) {
    formats[attribute(tag, 'numFmtId') ?? ''] ??= attribute(tag, 'formatCode') ?? '';
  }
  const [cellStyles = ''] = /<(?:\w+:)?cellXfs\b.*?cellXfs>/s.exec(styles) ?? [];
  const byId = new Map<string, (stored: string) => string>();
  return Array.from(cellStyles.matchAll(/<(?:\w+:)?xf\b[^>]*>/g), ([tag]) => {
    const id = attribute(tag, 'numFmtId') ?? '0';
    if (!byId.has(id)) byId.set(id, printer(formats[id]));
    return byId.get(id);
  });
}

const valued = /(<(?:\w+:)?c\s[^>]*(?<!\/)>)((?:<(?:\w+:)?f\b[^<]*(?:<\/(?:\w+:)?f>)?)?<(?:\w+:)?v>)([^<]+)/g;

export function withShownValues(parts: Unzipped): Unzipped {
  const byStyle = printers(strFromU8(parts['xl/styles.xml'] ?? new Uint8Array()));
  const general = printer();
  const show = (cell: string, tag: string, between: string, stored: string) => {
    const type = attribute(tag, 't') ?? 'n';
    if (type === 'e') return tag.replace(' t="e"', ' t="str"') + between + stored;
    if (type !== 'n') return cell;
    return tag + between + (byStyle[Number(attribute(tag, 's') ?? 0)] ?? general)(stored);
  };
  return Object.fromEntries(
    Object.entries(parts).map(([name, bytes]) => [
      name,
      /^xl\/worksheets\/[^/]+$/.test(name) ? strToU8(strFromU8(bytes).replaceAll(valued, show)) : bytes,
    ]),
  );
}
