import type { Command } from 'commander';
import type { PriceList } from '../domain/prices.ts';
import { withDatabase } from './database.ts';

interface AddOptions {
  readonly tenant: string;
  readonly currency: string;
  readonly over?: string;
  readonly private?: boolean;
}

const accessOf = ({ isPrivate }: PriceList) => (isPrivate ? 'private' : 'public');

async function add(id: string, options: AddOptions): Promise<void> {
  const { addPriceList } = await import('../postgres/prices/lists.ts');
  const { awaitVisibility } = await import('../postgres/command-client.ts');
  const { tenant, currency, over = null, private: isPrivate = false } = options;
  await withDatabase(async (client) => {
    const list = await addPriceList(client, tenant, { id, currency, over, isPrivate });
    await awaitVisibility(client);
    const beneath = over === null ? '' : `, and lies over ${over}`;
    console.log(`The ${accessOf(list)} list ${id} has prices in ${list.currency}${beneath}.`);
  });
}

async function list({ tenant }: { tenant?: string }): Promise<void> {
  const { listTenants, loadTenant } = await import('../postgres/tenants.ts');
  await withDatabase(async (client) => {
    for (const id of tenant === undefined ? (await listTenants(client)).map(({ id }) => id) : [tenant]) {
      for (const list of (await loadTenant(client, id)).lists.values()) {
        console.log([list.id, list.currency, list.over ?? '-', accessOf(list), id].join('\t'));
      }
    }
  });
}

async function remove(
  id: string,
  { tenant, apply = false }: { tenant: string; apply?: boolean },
): Promise<void> {
  const { removePriceList } = await import('../postgres/prices/lists.ts');
  const { awaitVisibility } = await import('../postgres/command-client.ts');
  await withDatabase(async (client) => {
    await removePriceList(client, tenant, id, apply);
    await awaitVisibility(client);
    console.log(`Removed the price list ${id}.`);
  });
}

async function revert(changeId: string, { tenant }: { tenant: string }): Promise<void> {
  const { refusalOf, spellKeys } = await import('../catalog/revert-prices.ts');
  const { requireOwnPrices } = await import('../catalog/sales.ts');
  const { Refusal } = await import('../domain/errors.ts');
  const { awaitVisibility, inTransaction, queryOn } = await import('../postgres/command-client.ts');
  const { revertChange } = await import('../postgres/prices/revert.ts');
  const { loadTenant } = await import('../postgres/tenants.ts');
  await withDatabase(async (client) => {
    requireOwnPrices(await loadTenant(client, tenant));
    const { variantCount, removed } = await inTransaction(client, async () => {
      await client.query('set local jit = off');
      const reverted = await revertChange(queryOn(client), tenant, changeId, undefined);
      if (reverted.outcome === 'done') return reverted;
      throw new Refusal('BAD_USER_INPUT', refusalOf(changeId, reverted).message);
    });
    await awaitVisibility(client);
    console.log(`Restored the earlier prices of ${variantCount} variant${variantCount === 1 ? '' : 's'}.`);
    if (removed.count > 0)
      console.log(`These no longer exist, and were not restored: ${spellKeys(removed)}.`);
  });
}

export function addPriceCommands(program: Command): void {
  const lists = program.command('price-list').description('add, list or remove price lists');
  lists
    .command('add')
    .description('add a list for a market or a customer group; safe to repeat')
    .argument('<id>', 'letters, digits, "_", "." and "-"')
    .requiredOption('--tenant <id>', 'the tenant')
    .requiredOption('--currency <code>', 'the ISO 4217 code of its prices')
    .option('--over <list>', 'a list of the same currency whose prices apply too')
    .option('--private', 'only for tokens that name it, or that may write')
    .action(add);
  lists
    .command('list')
    .description('print each list: id, currency, the list beneath, access and tenant, separated by tabs')
    .option('--tenant <id>', 'only those of this tenant')
    .action(list);
  lists
    .command('remove')
    .description('remove a list')
    .argument('<id>', 'the list')
    .requiredOption('--tenant <id>', 'the tenant')
    .option('--apply', 'even if it has prices or sales, which go with it')
    .action(remove);

  program
    .command('revert')
    .description('give back the prices that a change replaced, unless any has been changed since')
    .argument('<change>', 'its id, from an import, a mutation or the price history')
    .requiredOption('--tenant <id>', 'the tenant')
    .action(revert);
}
