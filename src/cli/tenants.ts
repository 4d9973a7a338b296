import type { Command } from 'commander';
import { withDatabase } from './database.ts';

async function add(id: string, { currency }: { currency: string }): Promise<void> {
  const { addTenant } = await import('../postgres/tenants.ts');
  const { awaitVisibility } = await import('../postgres/command-client.ts');
  await withDatabase(async (client) => {
    const tenant = await addTenant(client, id, currency);
    await awaitVisibility(client);
    console.log(`Tenant ${tenant.id} has prices in ${tenant.currency}, with ${tenant.digits} decimals.`);
  });
}

async function remove(id: string, { apply = false }): Promise<void> {
  const { removeTenant } = await import('../postgres/tenant-removal.ts');
  const { awaitVisibility } = await import('../postgres/command-client.ts');
  await withDatabase(async (client) => {
    const { products, attachedTable } = await removeTenant(client, id, apply);
    const what = `tenant ${id} with its ${products} stored product${products === 1 ? '' : 's'}, their prices and history, and its tokens' access`;
    if (apply) await awaitVisibility(client);
    console.log(apply ? `Removed ${what}.` : `This would remove ${what}. Add --apply to do it.`);
    if (attachedTable) console.log(`The rows of ${attachedTable} stay as they are.`);
  });
}

async function list(): Promise<void> {
  const { listTenants } = await import('../postgres/tenants.ts');
  for (const { id, currency, digits, table } of await withDatabase(listTenants)) {
    console.log([id, currency, digits, table].join('\t'));
  }
}

async function purge({ tenant }: { tenant: string }): Promise<void> {
  const { purgeTenant } = await import('../postgres/tenants.ts');
  const { awaitVisibility } = await import('../postgres/command-client.ts');
  await withDatabase(async (client) => {
    await purgeTenant(client, tenant);
    await awaitVisibility(client);
    console.log(`No instance will use what it had cached for tenant ${tenant}.`);
  });
}

export function addTenantCommands(program: Command): void {
  const tenant = program.command('tenant').description('add, list or remove tenants');
  tenant
    .command('add')
    .description('add a tenant; safe to repeat')
    .argument('<id>', 'letters, digits, "_", "." and "-"')
    .requiredOption('--currency <code>', 'the ISO 4217 code of all its prices')
    .action(add);
  tenant
    .command('list')
    .description('print each tenant: id, currency, decimals and table, separated by tabs')
    .action(list);
  tenant
    .command('remove')
    .description("remove a tenant, its data and its tokens' access")
    .argument('<id>', 'the tenant')
    .option('--apply', 'do it; without this, it only says what would go')
    .action(remove);

  program
    .command('purge')
    .description("drop a tenant's cached data on every instance")
    .requiredOption('--tenant <id>', 'the tenant')
    .action(purge);
}
