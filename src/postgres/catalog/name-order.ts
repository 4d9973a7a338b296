import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { alphabetOf, ownLetters } from '../../domain/alphabets.ts';
import type { PageRequest } from '../../domain/listing.ts';
import { fallbackChain } from '../../domain/locale.ts';
import { type CommandClient, runUntimed } from '../command-client.ts';
import { sqlState } from '../connections.ts';
import { translationsSql } from './aggregate.ts';
import { over } from './mapping.ts';
import { fieldSql } from './path.ts';
import { builtInSource, type Source } from './source.ts';

/** Each index slows every write, so locales past this many are sorted without one. */
const maxIndexes = 12;

type NameOrder = Pick<PageRequest, 'locales' | 'alphabet'>;

/** What a listing sorts by for a fallback chain of locales. */
export function nameOrder(source: Source, { locales, alphabet }: NameOrder = { locales: [] }): string {
  const letters = alphabet === undefined ? [] : ownLetters(alphabet);
  const list = pg.escapeLiteral(`{${letters.flat().join()}}`);
  const keyOf = (text: string) => `shelfgate.name_key(${text}, ${list})`;
  const name = fieldSql(source.root, 'name');
  const hasOwnLetter = `${name} collate "C" ~ '[\u0300-\u036f]|${letters.map(([letter]) => letter).join('|')}'`;
  const stored = alphabet
    ? `case when ${hasOwnLetter} then ${keyOf(name)} else t.sort_name end`
    : 't.sort_name';
  const keys = [
    ...locales.map((tag) => keyOf(`${translationsSql(source, 'name')} ->> ${pg.escapeLiteral(tag)}`)),
    source.isBuiltIn ? stored : keyOf(name),
  ];
  return `(${keys.length > 1 ? `coalesce(${keys.join(', ')})` : keys[0]} collate "C")`;
}

function indexedOrder(order: NameOrder): string {
  return over('', nameOrder(builtInSource, order));
}

/** The indexes that name order needs for the most used locales and does not have, by name. */
export async function missingNameIndexes(client: CommandClient): Promise<Map<string, NameOrder>> {
  const tenants = await client.query<{ locales: string[] }>(`select locales
    from (select array_agg(distinct locale order by locale) as locales from shelfgate.locales group by tenant_id) used
    group by locales order by count(*) desc, locales`);
  const wanted = new Map<string, NameOrder>();
  for (const { locales } of tenants.rows) {
    for (const locale of locales.filter((tag) => tag.length <= 35)) {
      const chain = fallbackChain(locale).filter((tag) => locales.includes(tag));
      const order = { locales: chain, alphabet: alphabetOf(fallbackChain(locale)) };
      if (wanted.size < maxIndexes)
        wanted.set(`products_by_name_${hash('sha256', indexedOrder(order)).slice(0, 8)}`, order);
    }
  }
  const present = await client.query<{ name: string }>(`select c.relname as name
    from pg_catalog.pg_index i join pg_catalog.pg_class c on c.oid = i.indexrelid
    where i.indrelid = 'shelfgate.products'::regclass and i.indisvalid`);
  for (const { name } of present.rows) wanted.delete(name);
  return wanted;
}

async function indexBeingBuilt(client: CommandClient): Promise<string | undefined> {
  const { rows } = await client.query<{ name: string }>(`select index_relid::regclass::text as name
    from pg_catalog.pg_stat_progress_create_index
    where datname = current_database() and relid = 'shelfgate.products'::regclass`);
  return rows[0]?.name;
}

/** How a build ends that began at the same moment as another command's: in a deadlock, or on its index. */
const collisions = ['40P01', '42P07', '23505'];
/** Two that alter one index at once get an internal error, "tuple concurrently updated". A real one persists. */
const internalError = { state: 'XX000', retries: 5 };

/**
 * Builds the missing indexes without blocking writers, outside any transaction, and returns their locales.
 * It holds no lock of its own, which a pooler would leave with whichever session took it. Another command
 * that is already at it goes on until none is missing, so it is left to. Any other build is waited for outside
 * Postgres, since that build in turn waits for every statement under way.
 */
export async function buildNameIndexes(client: CommandClient): Promise<string[]> {
  const built: string[] = [];
  for (let internalErrors = 0; ; ) {
    const [missing] = await missingNameIndexes(client);
    if (!missing) return built;
    const underWay = await indexBeingBuilt(client);
    if (underWay?.includes('products_by_name_')) return built;
    if (underWay) {
      await sleep(200);
      continue;
    }
    const [name, order] = missing;
    try {
      // An interrupted build leaves an invalid index under the name.
      await runUntimed(client, `drop index concurrently if exists shelfgate.${name}`);
      await runUntimed(
        client,
        `create index concurrently ${name} on shelfgate.products (tenant_id, ${indexedOrder(order)}, key, category)`,
      );
      built.push(order.locales[0] ?? '');
    } catch (error) {
      const state = sqlState(error) ?? '';
      const mayPass = state === internalError.state && internalErrors++ < internalError.retries;
      if (!mayPass && !collisions.includes(state)) throw error;
      await sleep(200);
    }
  }
}
