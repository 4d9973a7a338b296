import type { CommandClient } from '../command-client.ts';
import { carryOut, type Execution, listAttachments, removalSql } from './attachments.ts';
import { refusal, resolveName } from './table.ts';

export interface DetachPlan {
  readonly table: string;
  readonly tenants: readonly string[];
  readonly sql: string;
}

/** `written` is the name that the table was attached under, or the name that it has been given since. */
export function detach(client: CommandClient, written: string, execution: Execution): Promise<DetachPlan> {
  return carryOut(client, execution, async () => {
    const { oid, candidates } = await resolveName(client, written);
    const attachments = await listAttachments(client, oid);
    const named = candidates
      .map((name) => attachments.filter(({ table }) => table === name))
      .find((found) => found.length > 0);
    const chosen = named ?? attachments.filter(({ isOnTable }) => isOnTable);
    if (!chosen[0]) {
      const attached = [...new Set(attachments.map(({ table }) => table))].join(', ') || 'none';
      throw refusal(`${written} is not attached. Attached tables: ${attached}.`);
    }
    const ofSources = `source_id in (${chosen.map(({ id }) => id).join(', ')})`;
    const ofTenants = `tenant_id in (select id from shelfgate.tenants where ${ofSources})`;
    const statements = [
      ...['locales', 'view_counts', 'idempotency_keys'].map(
        (table) => `delete from shelfgate.${table} where ${ofTenants};`,
      ),
      `delete from shelfgate.tenants where ${ofSources} and made_by_attach;`,
      `update shelfgate.tenants set source_id = default where ${ofSources};`,
      ...chosen.flatMap(removalSql),
    ];
    return {
      table: chosen[0].table,
      tenants: chosen.flatMap(({ tenants }) => tenants),
      sql: statements.join('\n'),
    };
  });
}
