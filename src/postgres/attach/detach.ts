import pg from 'pg';
import type { CommandClient } from '../command-client.ts';
import { lockSql } from '../watch/locks.ts';
import { type Attachment, carryOut, type Execution, listAttachments, removalSql } from './attachments.ts';
import { refusal, resolveName } from './table.ts';

export interface DetachPlan {
  readonly table: string;
  readonly tenants: readonly string[];
  readonly sql: string;
}

/** `written` is the name that the products' table was attached under, or the one that it has been given since. */
async function attachmentsOfTable(client: CommandClient, written: string): Promise<Attachment[]> {
  const { oid, candidates } = await resolveName(client, written);
  const attachments = await listAttachments(client, oid);
  const named = candidates
    .map((name) => attachments.filter(({ table }) => table === name))
    .find((found) => found.length > 0);
  const chosen = named ?? attachments.filter(({ isOnTable }) => isOnTable);
  if (chosen.length > 0) return chosen;
  const attached = [...new Set(attachments.map(({ table }) => table))].join(', ') || 'none';
  throw refusal(`${written} is not attached. Attached tables: ${attached}.`);
}

async function attachmentsOfTenant(client: CommandClient, id: string): Promise<Attachment[]> {
  const attachments = await listAttachments(client, null);
  const chosen = attachments.filter(({ tenants }) => tenants.includes(id));
  if (chosen.length > 0) return chosen;
  const attached = attachments.flatMap(({ tenants }) => tenants).join(', ') || 'none';
  throw refusal(`Tenant ${id} is not served from attached tables. Attached tenants: ${attached}.`);
}

/** Detaches one tenant, or all whose products are in the table of that name. */
export function detach(
  client: CommandClient,
  target: string | { readonly tenant: string },
  execution: Execution,
): Promise<DetachPlan> {
  return carryOut(client, execution, async () => {
    const isTable = typeof target === 'string';
    const chosen = await (isTable
      ? attachmentsOfTable(client, target)
      : attachmentsOfTenant(client, target.tenant));
    const tenants = isTable ? chosen.flatMap((it) => it.tenants) : [target.tenant];
    const unused = chosen.filter((it) => it.tenants.every((id) => tenants.includes(id)));
    const isLeaving = `= any (array[${tenants.map(pg.escapeLiteral).join(', ')}]::text[])`;
    const statements = [
      ...['locales', 'view_counts', 'idempotency_keys'].map(
        (table) => `delete from shelfgate.${table} where tenant_id ${isLeaving};`,
      ),
      `delete from shelfgate.price_lists where tenant_id ${isLeaving} and made_by_attach;`,
      `delete from shelfgate.tenants where id ${isLeaving} and made_by_attach;`,
      `update shelfgate.tenants set source_id = default where id ${isLeaving};`,
      ...unused.flatMap(removalSql),
    ];
    return {
      table: chosen[0]?.table ?? '',
      tenants,
      locks: await lockSql(client, unused),
      sql: statements.join('\n'),
    };
  });
}
