import { type Command, Option } from 'commander';
import type { ImportOptions } from '../files/import.ts';
import { withDatabase } from './database.ts';
import { describeSummary, terminalObserver } from './import-report.ts';

async function runImport(path: string, options: ImportOptions): Promise<void> {
  const { importFile } = await import('../files/import.ts');
  const { analyzeAfter } = await import('../postgres/import/plan.ts');
  const { buildNameIndexes } = await import('../postgres/catalog/name-order.ts');
  const observer = await terminalObserver();
  await withDatabase(async (client) => {
    const summary = await importFile(client, path, options, observer).finally(observer.stop);
    if (options.dryRun) return console.log(`Dry run, nothing written: ${describeSummary(summary)}.`);
    console.log(`${describeSummary(summary)}.`);
    try {
      await analyzeAfter(client, summary);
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
    .description('load products from a delimited file, all of them or none')
    .argument('<file>', 'a file with a header row, separated by commas, semicolons or tabs')
    .requiredOption('--tenant <id>', 'the tenant')
    .option(
      '--column <field=header>',
      'the header of a field: key, name, price, slug, description, imageUrl, category, inStock, currency, name:LOCALE or description:LOCALE; repeatable',
      (flag: string, earlier: string[] = []) => [...earlier, flag],
    )
    .option('--encoding <name>', "the file's encoding where it cannot be told, such as windows-1252")
    .addOption(new Option('--decimal <mark>', 'the decimal mark where it cannot be told').choices(['.', ',']))
    .option('--dry-run', 'check the file and count what would change')
    .option('--skip-invalid', 'list the bad rows and load the rest')
    .option('--prune', 'remove the products that the file does not have')
    .action(runImport);

  program
    .command('export')
    .description("write a tenant's products to standard output, as CSV that imports back unchanged")
    .requiredOption('--tenant <id>', 'the tenant')
    .action(runExport);
}
