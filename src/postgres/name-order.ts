import { hash } from 'node:crypto';
import pg from 'pg';
import { fallbackChain } from '../domain/locale.ts';
import type { CommandClient } from './command-client.ts';
import { builtInSource, type Source } from './source.ts';

/** Each index slows every write, so locales past this many are sorted without one. */
const maxIndexes = 12;

/** What a listing sorts by for a fallback chain of locales. */
export function nameOrder(source: Source, chain: readonly string[]): string {
  if (chain.length === 0) return source.sortName;
  const translated = chain.map((tag) => `${source.names} ->> ${pg.escapeLiteral(tag)}`);
  return `(shelfgate.sort_name(coalesce(${translated.join(', ')}, ${source.name})) collate "C")`;
}

/** The indexes that name order needs for the most used locales and does not have, by name. */
export async function missingNameIndexes(client: CommandClient): Promise<Map<string, string[]>> {
  const tenants = await client.query<{ locales: string[] }>(`select locales
    from (select array_agg(locale order by locale) as locales from shelfgate.locales group by tenant_id) used
    group by locales order by count(*) desc, locales`);
  const wanted = new Map<string, string[]>();
  for (const { locales } of tenants.rows) {
    for (const locale of locales.filter((tag) => tag.length <= 35)) {
      const chain = fallbackChain(locale).filter((tag) => locales.includes(tag));
      if (wanted.size < maxIndexes)
        wanted.set(`products_by_name_${hash('sha256', chain.join()).slice(0, 8)}`, chain);
    }
  }
  const present = await client.query<{ name: string }>(`select c.relname as name
    from pg_catalog.pg_index i join pg_catalog.pg_class c on c.oid = i.indexrelid
    where i.indrelid = 'shelfgate.products'::regclass and i.indisvalid`);
  for (const { name } of present.rows) wanted.delete(name);
  return wanted;
}

/**
 * Builds the missing indexes without blocking writers, outside any transaction, and returns their locales.
 * It leaves that to another command that is already at it: waiting for its lock would deadlock with its build.
 */
export async function buildNameIndexes(client: CommandClient): Promise<string[]> {
  const lock = "hashtext('shelfgate.name-indexes')";
  if ((await missingNameIndexes(client)).size === 0) return [];
  if (!(await client.query(`select where pg_try_advisory_lock(${lock})`)).rowCount) return [];
  try {
    const missing = await missingNameIndexes(client);
    for (const [name, chain] of missing) {
      // An interrupted build leaves an invalid index under the name.
      await client.query(`drop index concurrently if exists shelfgate.${name}`);
      const order = nameOrder(builtInSource, chain).replaceAll(/\bt\.(?=name)/g, '');
      await client.query(
        `create index concurrently if not exists ${name} on shelfgate.products (tenant_id, ${order}, key, category)`,
      );
    }
    return [...missing.values()].map((chain) => chain[0] ?? '');
  } finally {
    await client.query(`select pg_advisory_unlock(${lock})`);
  }
}
