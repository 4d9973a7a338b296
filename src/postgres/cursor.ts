import type { CommandClient } from './command-client.ts';

/** A query's rows in batches. It needs a transaction, in which one cursor is open at a time. */
export async function* readCursor<Row extends object>(
  client: CommandClient,
  query: string,
  values: unknown[] = [],
): AsyncGenerator<Row[]> {
  await client.query(`declare batches no scroll cursor for ${query}`, values);
  for (;;) {
    const { rows } = await client.query<Row>('fetch 500 from batches');
    if (rows.length === 0) break;
    yield rows;
  }
  await client.query('close batches');
}
