import { type Command, Option } from 'commander';
import { Refusal } from '../domain/errors.ts';
import { fieldForms } from '../files/formats/fields.ts';
import type { ImportOptions } from '../files/import.ts';
import { withDatabase } from './database.ts';

async function runImport(file: string | undefined, flags: ImportOptions): Promise<void> {
  // `--column` takes every word that follows it, and so a file that is named last.
  const column = [...(flags.column ?? [])];
  const place = column.findIndex((word) => !word.includes('='));
  const [path] = file === undefined && place >= 0 ? column.splice(place, 1) : [file];
  if (path === undefined) throw new Refusal('BAD_USER_INPUT', 'Name the file to import.');
  // On a large machine, V8 would let the garbage of parsing take over 100 MB of young heap.
  (await import('../app/memory.ts')).restartWith('--max-semi-space-size=8');
  const options = { ...flags, column };
  const { describeSummary, terminalObserver } = await import('./import-report.ts');
  const { importFile } = await import('../files/import.ts');
  const { buildNameIndexes } = await import('../postgres/catalog/name-order.ts');
  const observer = await terminalObserver();
  await withDatabase(async (client) => {
    const summary = await importFile(client, path, options, observer).finally(observer.stop);
    if (options.dryRun) return console.log(`Dry run, nothing written: ${describeSummary(summary)}.`);
    console.log(`${describeSummary(summary)}.`);
    if (summary.changeId) {
      console.log(`To undo its prices: shelfgate revert ${summary.changeId} --tenant ${options.tenant}`);
    }
    try {
      await buildNameIndexes(client);
    } catch (error) {
      // The import is committed, so it must not look failed.
      console.error(`Imported, but listings may be slow until \`shelfgate migrate\` is run: ${error}`);
    }
  });
}

async function runExport({ tenant }: { tenant: string }): Promise<void> {
  const { exportCatalog } = await import('../files/export.ts');
  let hasReaderLeft = false;
  // A reader such as `head` closes the pipe once it has seen enough.
  process.stdout.once('error', (error: NodeJS.ErrnoException) => {
    hasReaderLeft = error.code === 'EPIPE';
  });
  await withDatabase((client) => exportCatalog(client, tenant, process.stdout)).catch((error) => {
    if (!hasReaderLeft) throw error;
  });
}

export function addFileCommands(program: Command): void {
  program
    .command('import')
    .description('load products from a file, all of them or none')
    .usage('<file> [options]')
    .argument(
      '[file]',
      'CSV or .xlsx: a flat table, or an export of Shopify, WooCommerce, Vendure, Wix or Shelfgate',
    )
    .requiredOption('--tenant <id>', 'the tenant')
    .option('--column <field=header...>', `the header of a field: ${fieldForms.join(', ')}`)
    .option('--no-header', 'the first row is a product, and --column names columns by number, from 1')
    .option('--list <id>', 'load prices into this list, by variant key')
    .option('--encoding <name>', 'the code page of a file that is not Unicode, such as windows-1252')
    .option('--time-zone <name>', 'the zone of times that have no offset (default: UTC)')
    .addOption(new Option('--decimal <mark>', 'the decimal mark where it cannot be told').choices(['.', ',']))
    .option('--dry-run', 'check the file and show what would change')
    .option('--skip-invalid', 'list the bad rows and load the rest')
    .option('--prune', 'remove the products that the file does not have')
    .option('--prune-most', 'as --prune, even if that removes most of the catalog')
    .action(runImport);

  program
    .command('export')
    .description("write a tenant's catalog to standard output, as CSV that imports back unchanged")
    .requiredOption('--tenant <id>', 'the tenant')
    .action(runExport);
}
