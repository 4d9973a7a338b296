import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addAttachCommands } from './attach.ts';
import { addDoctorCommand } from './doctor.ts';
import { reportFailure } from './failure.ts';
import { addFileCommands } from './files.ts';
import { addLeaseCommand } from './lease.ts';
import { addMigrateCommand } from './migrate.ts';
import { addPriceCommands } from './prices.ts';
import { addSchemaCommand } from './schema.ts';
import { addServeCommand } from './serve.ts';
import { addTenantCommands } from './tenants.ts';
import { addTokenCommands } from './token.ts';

const { version, description } = createRequire(import.meta.url)('../../package.json');

// Each command imports what it works with inside its action, so that none pays for another's modules.
const program = new Command('shelfgate').description(description).version(version);
addServeCommand(program);
addMigrateCommand(program);
addTenantCommands(program);
addTokenCommands(program);
addAttachCommands(program);
addFileCommands(program);
addPriceCommands(program);
addLeaseCommand(program);
addSchemaCommand(program);
addDoctorCommand(program);

// A reader such as `head` may stop reading, and that is no failure worth a stack trace.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') reportFailure(error);
});

await program.parseAsync().catch(reportFailure);
