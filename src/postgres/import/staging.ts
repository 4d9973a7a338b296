import type { CommandClient } from '../command-client.ts';
import { readCursor } from '../cursor.ts';

// A file's rows wait in a temporary table that lives as long as the import's transaction. They are sent
// as JSON, not by COPY, which embedded Postgres lacks.

export interface CellProblem {
  readonly column: string;
  readonly value: string;
  /** Ends a sentence that starts with the value. */
  readonly problem: string;
}

export interface StagedRow {
  readonly line: number;
  key?: string;
  /** Set on a row that is not to be loaded. */
  problems?: CellProblem[];
  /** The row is about a product, but its key is too damaged to say which. */
  hides_key?: true;
  /** For a row whose key is unknown: texts of which one may be its product's key, slug or name. */
  clues?: string[];
  /** The columns of `shelfgate.products`. One that is left out is null. */
  [column: string]: unknown;
}

export interface BadRow {
  readonly line: number;
  readonly problems: readonly CellProblem[];
  readonly hidesKey: boolean | null;
}

const rowType = `(line integer, key text collate "C", problems json, hides_key boolean, clues text[],
  name text, category text collate "C", price_minor bigint, slug text collate "C",
  description text, image_url text, in_stock boolean, names jsonb, descriptions jsonb)`;

/** Gives the number of rows. While Postgres stores one batch, the next is read. */
export async function stageRows(client: CommandClient, batches: AsyncIterable<StagedRow[]>): Promise<number> {
  // Compiling these statements would take longer than it saves.
  await client.query('set local jit = off');
  await client.query(`create temporary table import_rows ${rowType} on commit drop`);
  let count = 0;
  let stored: Promise<unknown> | undefined;
  try {
    for await (const rows of batches) {
      const json = JSON.stringify(rows);
      await stored;
      stored = client.query(
        `insert into pg_temp.import_rows select * from json_to_recordset($1) as ${rowType}`,
        [json],
      );
      // Its failure is thrown where it is awaited, which may be after the next batch is read.
      stored.catch(() => {});
      count += rows.length;
    }
  } finally {
    await stored;
  }
  await client.query('analyze pg_temp.import_rows (key, line)');
  return count;
}

/** The first row with a key stands. Each later one becomes a bad row, and gives up the key. */
export async function rejectRepeatedKeys(client: CommandClient, keyHeader: string): Promise<void> {
  await client.query(
    `update pg_temp.import_rows r set key = null, problems = (coalesce(r.problems::jsonb, '[]') || jsonb_build_object(
        'column', $1::text, 'value', r.key, 'problem', 'repeats the key of line ' || repeated.line))::json
      from (select key, min(line) as line from pg_temp.import_rows group by key having count(*) > 1) repeated
      where r.key = repeated.key and r.line > repeated.line`,
    [keyHeader],
  );
}

export function badRows(client: CommandClient): AsyncGenerator<BadRow[]> {
  return readCursor(
    client,
    'select line, problems, hides_key as "hidesKey" from pg_temp.import_rows where problems is not null order by line',
  );
}
