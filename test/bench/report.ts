import { readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { chartOf } from './chart.ts';
import { contenders } from './contenders.ts';
import { chartedWorkloads, workloads } from './workloads.ts';

/** Tables of the docs that many sections give rows to. A row replaces the one with the same first cell. */
const summaries = {
  throughput: [
    'Requests a second',
    'Shelfgate',
    'Fastest packaged peer',
    'Ratio',
    'That peer',
    'Hand-written LRU',
  ],
  situations: ['Situation', 'Measured', 'For comparison'],
};

export interface Section {
  title: string;
  columns: string[];
  rows: string[][];
  goals: { goal: string; result: string; met: boolean }[];
  note?: string;
  /** What goes into the docs. Without it the whole table does, if they have marks for the suite. */
  summary?: { table: keyof typeof summaries; rows: string[][] };
}

/** A summary whose rows are a situation, its figure, and a figure to compare that with. */
export const situations = (...rows: string[][]) => ({ table: 'situations', rows });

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

const contentOf = (id: string) => marked(id).exec(readFileSync(page, 'utf8'))?.[0];

/** Replaces what stands between a pair of marks in the docs, and nothing else. */
function replaceContent(id: string, markdown: string) {
  writeFileSync(
    page,
    readFileSync(page, 'utf8').replace(marked(id), () => `\n${markdown}\n\n`),
  );
}

function rowsIn(id: string) {
  const lines = contentOf(id).match(/^\|.*\|$/gm) ?? [];
  return lines.slice(2).map((line) =>
    line
      .split('|')
      .slice(1, -1)
      .map((cell) => cell.trim()),
  );
}

/** Draws from the table in the docs, so that the chart agrees with it after a run of any one workload. */
function writeChart() {
  const rows = rowsIn('throughput');
  const charted = chartedWorkloads.map((name) => rows.find(([title]) => title === workloads[name].title));
  if (charted.includes(undefined)) return;
  const panels = charted.map(([title, ours, peer, , peerTitle, lru]) => ({
    title,
    bars: Object.entries({
      [contenders.shelfgate.title]: ours,
      [peerTitle]: peer,
      [contenders.lru.title]: lru,
    })
      .filter(([, rate]) => rate)
      .map(([label, rate]) => ({ label, rate: Number(rate.replaceAll(',', '')) })),
  }));
  writeFileSync(join(docs, 'benchmark.svg'), chartOf(panels));
}

/** Goals are left out: they belong to the benchmark's own output. */
export function writeToDocs(suite: string, { columns, rows, note, summary }: Section, machine: string) {
  if (summary) {
    const merged = new Map([...rowsIn(summary.table), ...summary.rows].map((row) => [row[0], row]));
    replaceContent(summary.table, table(summaries[summary.table], [...merged.values()]));
  } else if (contentOf(suite) === undefined) {
    console.error(`docs/performance.md has no table for ${suite}.`);
  } else {
    replaceContent(suite, markdownOf({ columns, rows, note, goals: [] }));
  }
  replaceContent('machine', machine);
  writeChart();
}
