import type { CommandClient } from '../command-client.ts';
import { carryOut, dropTriggersSql, type Execution, listAttachments } from './attachments.ts';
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
    const [named] = candidates.flatMap((name) => attachments.filter(({ mapping }) => mapping.table === name));
    const attachment = named ?? attachments.find(({ isOnTable }) => isOnTable);
    if (!attachment) {
      const attached = attachments.map(({ mapping }) => mapping.table).join(', ') || 'none';
      throw refusal(`${written} is not attached. Attached tables: ${attached}.`);
    }
    const { id, mapping, tenants } = attachment;
    const ofItsTenants = `tenant_id in (select id from shelfgate.tenants where source_id = ${id})`;
    const statements = [
      ...['locales', 'view_counts', 'idempotency_keys'].map(
        (table) => `delete from shelfgate.${table} where ${ofItsTenants};`,
      ),
      `delete from shelfgate.tenants where source_id = ${id} and made_by_attach;`,
      `update shelfgate.tenants set source_id = default where source_id = ${id};`,
      `delete from shelfgate.sources where id = ${id};`,
      dropTriggersSql(attachment),
    ];
    return { table: mapping.table, tenants, sql: statements.join('\n') };
  });
}
