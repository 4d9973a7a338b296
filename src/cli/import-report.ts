import { quoted } from '../domain/errors.ts';
import type { ImportObserver, ImportSummary } from '../files/import.ts';
import type { ProductFile } from '../files/product-file.ts';

function describeFile({ table, columns, decimalMark, ignored }: ProductFile): string {
  const fields = columns.map(({ field, header }) =>
    field === header ? field : `${field} from ${quoted(header)}`,
  );
  const decimal = columns.some(({ field }) => field === 'price') ? `, decimal mark "${decimalMark}"` : '';
  return [
    `Reading ${table.encoding}, delimiter ${JSON.stringify(table.delimiter)}${decimal}.`,
    `Fields: ${fields.join(', ')}.`,
    ...(ignored.length > 0
      ? [`Ignored columns: ${ignored.map(quoted).join(', ')}. --column FIELD=HEADER loads one.`]
      : []),
  ].join('\n');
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
    rejected: (rows) =>
      print(
        rows
          .flatMap(({ line, problems }) =>
            problems.map(
              ({ column, value, problem }) =>
                `line ${line}, column ${quoted(column)}: ${quoted(value)} ${problem}`,
            ),
          )
          .join('\n'),
      ),
    stop: () => bar.stop(),
  };
}
