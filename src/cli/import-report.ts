import { spellField } from '../domain/column-flags.ts';
import { quoted } from '../domain/errors.ts';
import { formatMinor } from '../domain/money.ts';
import { defaultList, type PriceList } from '../domain/prices.ts';
import type { ImportObserver, ImportSummary } from '../files/import.ts';
import type { ProductFile } from '../files/product-file.ts';
import { type Highlights, type PriceMove, prunesMost } from '../postgres/import/highlights.ts';
import type { CellProblem } from '../postgres/import/staging.ts';

function describeFile({ table, format, columns, decimalMark, ignored }: ProductFile): string {
  const fields = columns.map((column) =>
    column.field === column.header || spellField(column) === column.header
      ? spellField(column)
      : `${spellField(column)} from ${quoted(column.header)}`,
  );
  const decimal = format.priceColumns.some(([at]) => at !== undefined)
    ? `, decimal mark "${decimalMark}"`
    : '';
  return [
    `Reading ${format.name}: ${table.description}${decimal}.`,
    ...(fields.length > 0 ? [`Fields: ${fields.join(', ')}.`] : []),
    ...(ignored.length > 0
      ? [
          `Ignored columns: ${ignored.map(quoted).join(', ')}. --column FIELD=HEADER or attribute:NAME=HEADER loads one.`,
        ]
      : []),
  ].join('\n');
}

function describeMove({ key, list, from, to }: PriceMove, lists: ReadonlyMap<string, PriceList>): string {
  const amount = (minor: string | null) =>
    minor === null ? 'no price' : formatMinor(minor, lists.get(list)?.digits ?? 0);
  const percent =
    to === null || from === '0' ? undefined : ((BigInt(to) - BigInt(from)) * 100n) / BigInt(from);
  const size = percent ? ` (${percent > 0n ? '+' : ''}${percent}%)` : '';
  return `  ${quoted(key)}${list === defaultList ? '' : ` in ${list}`}: ${amount(from)} to ${amount(to)}${size}`;
}

function describePlan(
  { notes }: ProductFile,
  highlights: Highlights,
  lists: ReadonlyMap<string, PriceList>,
): string[] {
  const { examples, moves, moveCount, removedVariants, pruned } = highlights;
  return [
    ...Array.from(notes, ([text, { count, lines }]) => {
      const more = count > lines.length ? ` and ${count - lines.length} more` : '';
      return `${text}: line${count > 1 ? 's' : ''} ${lines.join(', ')}${more}.`;
    }),
    ...Object.entries(examples).flatMap(([action, keys]) =>
      keys.length > 0 ? `To be ${action}, for example: ${keys.map(quoted).join(', ')}.` : [],
    ),
    ...(removedVariants > 0
      ? [`Variants to be removed, as their products no longer list them: ${removedVariants}.`]
      : []),
    ...(prunesMost(highlights)
      ? [`Pruning removes ${pruned.count} of ${pruned.of}, which needs --prune-most.`]
      : []),
    ...(moveCount > 0 ? [`Prices that move: ${moveCount}. The largest moves:`] : []),
    ...moves.map((move) => describeMove(move, lists)),
  ];
}

function describeProblem({ line, column, value = '', problem }: CellProblem): string {
  return column === undefined
    ? `line ${line}: ${problem}`
    : `line ${line}, column ${quoted(column)}: ${quoted(value)} ${problem}`;
}

export function describeSummary({ created, changed, unchanged, removed, skipped }: ImportSummary): string {
  const counts = `${created} created, ${changed} changed, ${unchanged} unchanged, ${removed} removed`;
  return skipped > 0 ? `${counts}, ${skipped} skipped as invalid` : counts;
}

/** Reports on standard error. Without a terminal, a step that takes over a second logs its bar as lines. */
export async function terminalObserver(): Promise<ImportObserver & { stop(): void }> {
  const { SingleBar } = await import('cli-progress');
  const bar = new SingleBar({
    format: '{step} [{bar}] {percentage}%',
    clearOnComplete: process.stderr.isTTY,
    linewrap: true,
    noTTYOutput: true,
    notTTYSchedule: 10_000,
  });
  const print = (text: string) => {
    bar.stop();
    return new Promise<void>((resolve) => process.stderr.write(`${text}\n`, () => resolve()));
  };
  return {
    progress(step, total) {
      bar.stop();
      let showAt = performance.now() + (process.stderr.isTTY ? 0 : 1000);
      let done = 0;
      return (amount) => {
        done += amount;
        if (performance.now() < showAt) return bar.update(done);
        showAt = Number.POSITIVE_INFINITY;
        bar.start(total, done, { step: step.padEnd(8) });
      };
    },
    opened: (file) => void print(describeFile(file)),
    rejected: (rows) => print(rows.flatMap(({ problems }) => problems.map(describeProblem)).join('\n')),
    async planned(...plan) {
      const lines = describePlan(...plan);
      if (lines.length > 0) await print(lines.join('\n'));
    },
    stop: () => bar.stop(),
  };
}
