import pg from 'pg';
import { carryOut, listAttachments, removalSql } from './attach/attachments.ts';
import type { CommandClient } from './command-client.ts';
import { revokeTenantTokensSql } from './revocations.ts';
import { onlyRow } from './statement.ts';
import { requireTenant } from './tenants.ts';
import { lockSql } from './watch/locks.ts';

export interface Removal {
  /** Those in the built-in tables. */
  readonly products: number;
  readonly attachedTable: string | undefined;
}

const lockTimeoutMs = 10_000;

/** All in one transaction. Deleting the tenant's row deletes its data, by a trigger. */
export function removeTenant(client: CommandClient, id: string, apply: boolean): Promise<Removal> {
  return carryOut(client, { apply, lockTimeoutMs }, async () => {
    const { sourceId } = await requireTenant(client, id);
    const attachment = (await listAttachments(client, null)).find((it) => it.id === sourceId);
    const { rows } = await client.query<{ products: number }>(
      'select count(*)::int as products from shelfgate.products where tenant_id = $1',
      [id],
    );
    const unused = attachment?.tenants.length === 1 ? [attachment] : [];
    const statements = [
      `delete from shelfgate.tenants where id = ${pg.escapeLiteral(id)};`,
      ...unused.flatMap(removalSql),
      revokeTenantTokensSql(id),
    ];
    const locks = await lockSql(client, unused);
    return { ...onlyRow(rows), attachedTable: attachment?.table, locks, sql: statements.join('\n') };
  });
}
