import { readFile } from 'node:fs/promises';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { AttachRequest } from '../postgres/attach/attach.ts';
import type { Execution } from '../postgres/attach/attachments.ts';
import { presets, presetText } from '../postgres/attach/presets.ts';
import type { ShortForm } from '../postgres/attach/short-form.ts';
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
    .option('--lock-timeout <ms>', 'how long to wait for the locks on the tables', milliseconds, 2000)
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

interface AttachFlags extends Partial<ShortForm>, ExecutionFlags {
  readonly tenant?: string;
  readonly currency?: string;
  readonly mapping?: string;
  readonly preset?: (typeof presets)[number];
  readonly print?: boolean;
}

async function readMapping(path: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (error) {
    throw new Error(`Cannot read ${path} as JSON: ${(error as Error).message}.`, { cause: error });
  }
}

async function requestOf(flags: AttachFlags, command: Command): Promise<AttachRequest> {
  const given = <Value>(value: Value | undefined, flag: string): Value =>
    value ?? command.error(`error: required option ${flag} not specified`);
  const served = { tenant: given(flags.tenant, '--tenant'), currency: given(flags.currency, '--currency') };
  if (flags.preset) return { ...served, mapping: JSON.parse(await presetText(flags.preset)) };
  if (flags.mapping !== undefined) return { ...served, mapping: await readMapping(flags.mapping) };
  return {
    ...flags,
    ...served,
    table: given(flags.table, '--preset, --mapping or --table'),
    priceUnit: given(flags.priceUnit, '--price-unit'),
    column: given(flags.column, '--column'),
  };
}

export function addAttachCommands(program: Command): void {
  const shortForm = ['table', 'priceUnit', 'column', 'where', 'tenantColumn', 'writable'];
  const attachCommand = program
    .command('attach')
    .description("serve existing tables as a tenant's products")
    .option('--tenant <id>', 'the tenant to serve them as; made if need be')
    .option('--currency <code>', 'the ISO 4217 currency of its default prices')
    .addOption(
      new Option('--preset <shop>', 'the tables of a Vendure or Medusa shop')
        .choices(presets)
        .conflicts(['mapping', ...shortForm]),
    )
    .addOption(
      new Option('--print', "only print the preset's mapping file, to edit").conflicts([
        'apply',
        'mapping',
        'table',
      ]),
    )
    .addOption(
      new Option('--mapping <file>', 'a JSON file that names the tables and their joins').conflicts(
        shortForm,
      ),
    )
    .option('--table <name>', 'one table with a product in each row, written as in SQL')
    .addOption(
      new Option('--price-unit <unit>', 'major if the column holds 12.50, minor if it holds 1250').choices([
        'major',
        'minor',
        'hundredths',
      ]),
    )
    .option(
      '--column <field=column...>',
      'key, name, price, slug, description, imageUrl, category, inStock, createdAt, name:LOCALE, description:LOCALE or attribute:NAME',
    )
    .option('--where <condition>', 'serve only the rows for which this SQL is true')
    .option('--tenant-column <column>', "serve only the rows that have the tenant's id in this column")
    .option('--writable', 'allow setPrices');
  withExecutionFlags(attachCommand).action(async (flags: AttachFlags) => {
    if (flags.print) {
      process.stdout.write(
        await presetText(flags.preset ?? attachCommand.error('error: --print needs --preset')),
      );
      return;
    }
    const request = await requestOf(flags, attachCommand);
    await execute(flags, async (client, execution) => {
      const { attach } = await import('../postgres/attach/attach.ts');
      const { describeAttach } = await import('./attach-report.ts');
      return describeAttach(request.tenant, await attach(client, request, execution), execution.apply);
    });
  });

  const detachCommand = program
    .command('detach')
    .description('stop serving attached tables, and remove the triggers that no tenant needs any more')
    .addOption(new Option('--tenant <id>', 'this tenant').conflicts('table'))
    .option('--table <name>', 'all tenants whose products are in this table, written as in SQL');
  withExecutionFlags(detachCommand).action((flags: { table?: string; tenant?: string } & ExecutionFlags) => {
    const target = flags.table ?? {
      tenant: flags.tenant ?? detachCommand.error('error: give --tenant or --table'),
    };
    return execute(flags, async (client, execution) => {
      const { detach } = await import('../postgres/attach/detach.ts');
      const plan = await detach(client, target, execution);
      const what = `${plan.table} from ${plan.tenants.join(', ') || 'no tenant'}`;
      return execution.apply ? `Detached ${what}.` : `This would detach ${what}.\n\n${plan.sql}`;
    });
  });
}
