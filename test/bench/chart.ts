import { contenders } from './contenders.ts';
import { figure } from './figures.ts';

const panelWidth = 470;
const labelWidth = 195;
const longestBar = 205;
const rowHeight = 22;

const paintOf = (label: string) => `fill="${label === contenders.shelfgate.title ? '#0969da' : '#afb8c1'}"`;

/** Two panels to a row, each with its own scale from zero and its fastest server on top. */
export function chartOf(panels: { title: string; bars: { label: string; rate: number }[] }[]) {
  const panelHeight = 44 + rowHeight * Math.max(...panels.map(({ bars }) => bars.length));
  const [width, height] = [2 * panelWidth + 20, 52 + panelHeight * Math.ceil(panels.length / 2)];
  const groups = panels.flatMap(({ title, bars }, index) => {
    const ranked = bars.toSorted((a, b) => b.rate - a.rate);
    const rows = ranked.map(({ label, rate }, row) => {
      const y = 12 + row * rowHeight;
      const length = Math.round((longestBar * rate) / ranked[0].rate);
      return `<g${label === contenders.shelfgate.title ? ' font-weight="bold"' : ''}>
  <text x="${labelWidth - 8}" y="${y + 12}" text-anchor="end">${label}</text>
  <rect x="${labelWidth}" y="${y}" width="${length}" height="16" rx="2" ${paintOf(label)}/>
  <text x="${labelWidth + length + 6}" y="${y + 12}">${figure(rate)}</text>
</g>`;
    });
    return [
      `<g transform="translate(${20 + (index % 2) * panelWidth} ${70 + (index >> 1) * panelHeight})">`,
      `<text x="${labelWidth}" font-size="14" font-weight="bold">${title}</text>`,
      ...rows,
      '</g>',
    ];
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#1f2328">
<title>Requests a second on one core</title>
<rect width="100%" height="100%" rx="6" fill="#fff"/>
<text x="20" y="32" font-size="17" font-weight="bold">Requests a second on one core (more is better)</text>
${groups.join('\n')}
</svg>
`;
}
