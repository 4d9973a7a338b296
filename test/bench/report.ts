import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { chartOf } from './chart.ts';
import { mainWorkloads, workloads } from './workloads.ts';

export interface Section {
  id: string;
  title: string;
  columns: string[];
  rows: string[][];
  goals: { goal: string; result: string; met: boolean }[];
  note?: string;
}

const docs = join(import.meta.dirname, '../../docs');
const page = join(docs, 'performance.md');

/** Read before this process is pinned to one core. */
export const hardware = `${availableParallelism()} cores of ${cpus()[0].model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GB`;

function table(columns: string[], rows: string[][]) {
  const widths = columns.map((title, n) =>
    Math.max(3, title.length, ...rows.map((row) => row[n]?.length ?? 0)),
  );
  const isNumeric = columns.map((_, n) => rows.every((row) => /^[\d.,]*x?$/.test(row[n] ?? '')));
  const line = (cells: string[]) =>
    `| ${widths.map((width, n) => (cells[n] ?? '')[isNumeric[n] ? 'padStart' : 'padEnd'](width)).join(' | ')} |`;
  const rule = widths.map((width, n) => '-'.repeat(width - 1) + (isNumeric[n] ? ':' : '-'));
  return [columns, rule, ...rows].map(line).join('\n');
}

export const goalLine = ({ goal, result, met }) => `${goal}: ${result}, **${met ? 'met' : 'missed'}**.`;

export function markdownOf({ columns, rows, goals, note }: Section) {
  const verdicts = goals.map((goal) => `- ${goalLine(goal)}`).join('\n');
  return [table(columns, rows), note, verdicts].filter(Boolean).join('\n\n');
}

const marked = (id: string) => new RegExp(`(?<=<!-- bench:${id} -->\n)[^]*?(?=<!-- /bench -->)`);

/** Replaces what stands between a section's marks in the docs, and nothing else. */
export function writeSection(id: string, markdown: string) {
  const text = readFileSync(page, 'utf8');
  if (!marked(id).test(text)) throw new Error(`docs/performance.md has no marks for ${id}.`);
  writeFileSync(
    page,
    text.replace(marked(id), () => `\n${markdown}\n\n`),
  );
}

/** Draws from the tables in the docs, so that the chart agrees with them after a run of any one workload. */
export function writeChart() {
  const text = readFileSync(page, 'utf8');
  const panels = mainWorkloads.map((id) => ({
    title: workloads[id].title,
    bars: [
      ...marked(id)
        .exec(text)[0]
        .matchAll(/^\| (.+?) +\| +([\d,.]+) \|/gm),
    ].map(([, label, rate]) => ({
      label,
      rate: Number(rate.replaceAll(',', '')),
    })),
  }));
  if (panels.some(({ bars }) => bars.length === 0)) return;
  writeFileSync(join(docs, 'benchmark.svg'), chartOf(panels));
  writeSection('chart', '![Requests a second on the four main workloads](benchmark.svg)');
}
