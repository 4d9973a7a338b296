import { createRequire } from 'node:module';
import { Command } from 'commander';
import { reportFailure } from './failure.ts';
import { addMigrateCommand } from './migrate.ts';
import { addTenantCommands } from './tenants.ts';
import { addTokenCommand } from './token.ts';

const { version, description } = createRequire(import.meta.url)('../../package.json');

// Each command imports what it works with inside its action, so that none pays for another's modules.
const program = new Command('shelfgate').description(description).version(version);
addMigrateCommand(program);
addTenantCommands(program);
addTokenCommand(program);

await program.parseAsync().catch(reportFailure);
