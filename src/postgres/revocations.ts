import pg from 'pg';
import { enforceLimit } from '../domain/limits.ts';
import type { Revocations } from '../domain/revocations.ts';
import { type CommandClient, inTransaction } from './command-client.ts';
import type { Statement } from './connections.ts';
import { onlyRow } from './statement.ts';

/** Every instance reads them all after each change. */
const maxRevokedTokens = 20_000;

/** What `shelfgate.poll_revocations` returns when there is news. */
export interface RevocationsRow {
  version: string;
  tokens: string[];
  tenants: [id: string, removedAt: number][];
}

export function revocationsOf({ tokens, tenants }: Omit<RevocationsRow, 'version'>): Revocations {
  return { tokens: new Set(tokens), tenants: new Map(tenants) };
}

/** An hour late, for an instance whose clock is slow. Even an empty DELETE would make every instance reread. */
const isExpired = "expires_at < now() - interval '1 hour'";
export const pruneRevocations: Statement = {
  text: `do /* background */ $$ begin
    if exists (select from shelfgate.revoked_tokens where ${isExpired}) then
      delete from shelfgate.revoked_tokens where ${isExpired};
    end if;
  end $$`,
};

/** Safe to repeat. */
export function revokeToken(client: CommandClient, identity: string, expiresAt: number): Promise<void> {
  return inTransaction(client, async () => {
    await client.query(
      `insert into shelfgate.revoked_tokens values ($1, to_timestamp(least($2::float8 / 1000, 1e12)))
      on conflict do nothing`,
      [identity, expiresAt],
    );
    const { rows } = await client.query<{ count: number }>(
      'select count(*)::int from shelfgate.revoked_tokens',
    );
    enforceLimit(onlyRow(rows).count, maxRevokedTokens, 'revoked tokens that have not expired');
  });
}

/** By the later of two clocks, since tokens are dated by their issuer's, which may well be this machine. */
export function revokeTenantTokensSql(id: string): string {
  return `insert into shelfgate.removed_tenants as r
    values (${pg.escapeLiteral(id)}, greatest(clock_timestamp(), '${new Date().toISOString()}'))
    on conflict (id) do update set removed_at = greatest(r.removed_at, excluded.removed_at);`;
}
