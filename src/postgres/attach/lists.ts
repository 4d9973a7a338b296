import pg from 'pg';
import { currencyOf } from '../../domain/money.ts';
import type { PriceList } from '../../domain/prices.ts';
import { fieldSql, Path } from '../catalog/path.ts';
import type { Tenant } from '../catalog/tenant.ts';
import type { CommandClient } from '../command-client.ts';

const literal = pg.escapeLiteral;

/**
 * A list for each other currency that the shop has prices in, named by its code in lower case. Rows that name
 * their list get none: only their owner knows whether it is private.
 */
export async function currencyLists(
  client: CommandClient,
  { id, currency, source }: Tenant,
): Promise<{ lists: PriceList[]; cautions: string[] }> {
  const selects = source.root
    .sourcesOf('price')
    .filter((price) => price.holderOf('currency') && !price.holderOf('list'))
    .map(
      (price) =>
        `select upper(${fieldSql(price, 'currency')} collate "C") ${Path.between(undefined, price).from()}`,
    );
  if (selects.length === 0) return { lists: [], cautions: [] };
  const { rows } = await client.query<{ code: string }>(
    `select distinct code, $1::text from (${selects.join(' union all ')}) found (code) where code is not null order by 1`,
    [id],
  );
  const codes = rows.map(({ code }) => code);
  const lists: PriceList[] = [];
  const cautions: string[] = [];
  if (codes.length > 0 && !codes.includes(currency)) {
    cautions.push(`No price is in ${currency}, so the default list is empty. Is --currency right?`);
  }
  for (const code of codes.filter((code) => code !== currency)) {
    try {
      lists.push({ id: code.toLowerCase(), ...currencyOf(code), over: null, isPrivate: false });
    } catch (error) {
      cautions.push(`${(error as Error).message} Its prices are not served.`);
    }
  }
  return { lists, cautions };
}

/** Lists that the tenant's owner made stay as they are. */
export function listsSql(tenantId: string, lists: readonly PriceList[]): string[] {
  const tenant = literal(tenantId);
  const kept = `array[${lists.map(({ id }) => literal(id)).join(', ')}]::text[]`;
  return [
    `delete from shelfgate.price_lists where tenant_id = ${tenant} and made_by_attach and id <> all (${kept});`,
    ...lists.map(
      ({
        id,
        currency,
        digits,
      }) => `insert into shelfgate.price_lists (tenant_id, id, currency, digits, made_by_attach)
  values (${tenant}, ${literal(id)}, ${literal(currency)}, ${digits}, true) on conflict do nothing;`,
    ),
  ];
}
