import { type Command, InvalidArgumentError, Option } from 'commander';
import type { AttachRequest } from '../postgres/attach/attach.ts';
import type { Execution } from '../postgres/attach/attachments.ts';
import type { CommandClient } from '../postgres/command-client.ts';
import { withDatabase } from './database.ts';

interface ExecutionFlags {
  readonly apply?: boolean;
  readonly lockTimeout: number;
}

function milliseconds(text: string): number {
  if (/^[1-9]\d{0,6}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number of milliseconds, from 1 to 9999999.');
}

function withExecutionFlags(command: Command): Command {
  return command
    .option('--lock-timeout <ms>', 'how long to wait for the lock on the table', milliseconds, 2000)
    .option('--apply', 'do it; without this, only show what would be done');
}

/** Prints what `work` has to say once every instance serves what it did. */
function execute(
  { apply = false, lockTimeout }: ExecutionFlags,
  work: (client: CommandClient, execution: Execution) => Promise<string>,
): Promise<void> {
  return withDatabase(async (client) => {
    const { awaitVisibility } = await import('../postgres/command-client.ts');
    const report = await work(client, { apply, lockTimeoutMs: lockTimeout });
    if (apply) await awaitVisibility(client);
    console.log(apply ? report : `${report}\n\nNothing was changed. Add --apply to do this.`);
  });
}

export function addAttachCommands(program: Command): void {
  const table = new Option('--table <name>', 'the table, written as in SQL').makeOptionMandatory();

  const attachCommand = program
    .command('attach')
    .description("serve an existing table as a tenant's products")
    .addOption(table)
    .requiredOption('--tenant <id>', 'the tenant to serve it as; made if need be')
    .requiredOption('--currency <code>', 'the ISO 4217 currency of its prices')
    .addOption(
      new Option('--price-unit <unit>', 'major if the column holds 12.50, minor if it holds 1250')
        .choices(['major', 'minor'])
        .makeOptionMandatory(),
    )
    .requiredOption(
      '--column <field=column...>',
      'key, name, price, slug, description, imageUrl, category, inStock, createdAt, name:LOCALE or description:LOCALE',
    )
    .option('--where <condition>', 'serve only the rows for which this SQL is true')
    .option('--tenant-column <column>', "serve only the rows that have the tenant's id in this column")
    .option('--writable', 'allow setPrices');
  withExecutionFlags(attachCommand).action((flags: AttachRequest & ExecutionFlags) =>
    execute(flags, async (client, execution) => {
      const { attach } = await import('../postgres/attach/attach.ts');
      const { describeAttach } = await import('./attach-report.ts');
      return describeAttach(flags.tenant, await attach(client, flags, execution), execution.apply);
    }),
  );

  const detachCommand = program
    .command('detach')
    .description('stop serving an attached table, and remove its triggers')
    .addOption(table);
  withExecutionFlags(detachCommand).action((flags: { table: string } & ExecutionFlags) =>
    execute(flags, async (client, execution) => {
      const { detach } = await import('../postgres/attach/detach.ts');
      const plan = await detach(client, flags.table, execution);
      const what = `${plan.table} from ${plan.tenants.join(', ') || 'no tenant'}`;
      return execution.apply ? `Detached ${what}.` : `This would detach ${what}.\n\n${plan.sql}`;
    }),
  );
}
