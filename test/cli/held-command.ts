// A command that zeroes the demo's prices in a transaction, and commits when its standard input ends.
import { withDatabase } from '../../src/cli/database.ts';
import { inTransaction } from '../../src/postgres/command-client.ts';

await withDatabase((client, { url }) =>
  inTransaction(client, async () => {
    await client.query("update shelfgate.products set price_minor = 0 where key < 'SKU-0010'");
    console.log(url);
    await process.stdin.toArray();
  }),
);
