import type { Command } from 'commander';
import { withDatabase } from './database.ts';

export function addMigrateCommand(program: Command): void {
  program
    .command('migrate')
    .description('create or upgrade the shelfgate schema, and index name order for the locales in use')
    .action(async () => {
      const { migrate } = await import('../postgres/migrate.ts');
      const { buildNameIndexes } = await import('../postgres/catalog/name-order.ts');
      await withDatabase(
        async (client) => {
          const { applied, cautions } = await migrate(client);
          for (const name of applied) console.log(`Applied ${name}.`);
          for (const caution of cautions) console.log(caution);
          for (const locale of await buildNameIndexes(client)) console.log(`Indexed names in ${locale}.`);
          console.log('The shelfgate schema is up to date.');
        },
        { mustBeMigrated: false },
      );
    });
}
