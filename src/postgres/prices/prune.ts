import { type Entry, keptDays, neededFrom, periodsOf, spansOf } from '../../domain/price-history.ts';
import { listChain, type PriceList } from '../../domain/prices.ts';
import type { Query } from '../connections.ts';
import type { Database } from '../database.ts';
import { onlyRow } from '../statement.ts';
import { entryMembers, microseconds, timedHistory } from './history.ts';

const stepRows = 5000;
const stepsPerRun = 10;
const kept = `interval '${keptDays * 24} hours'`;

type Listed = Entry & { readonly id: string; readonly list: string | null };

/** The ids of those of one variant's entries that no list needs any more. */
function spentIds(entries: readonly Listed[], lists: readonly PriceList[], now: number): string[] {
  const spans = spansOf(entries);
  const byId = new Map(lists.map((list) => [list.id, list]));
  const neededByRow = new Map<string, number>();
  // A list in which the variant never had a price has the history of the one beneath it.
  for (const list of new Set(entries.flatMap(({ list }) => list ?? []))) {
    const chain = listChain(byId, list);
    const inChain = spans.filter(({ entry }) => entry.list !== null && chain.includes(entry.list));
    const needed = neededFrom(periodsOf(inChain), now);
    for (const { entry } of inChain) {
      neededByRow.set(entry.row, Math.min(needed, neededByRow.get(entry.row) ?? Infinity));
    }
  }
  return spans
    .filter(({ entry, spentAt }) => spentAt < (neededByRow.get(entry.row) ?? neededFrom([], now)))
    .map(({ entry }) => entry.id);
}

/** Prunes the next few variants' history. Gives false at the end of a round. Safe to run twice at once. */
async function pruneHistory(query: Query): Promise<boolean> {
  const { bounds } = onlyRow(
    await query<{ bounds: (string | null)[] }>({
      text: `with /* background */ begun as (
        insert into shelfgate.history_pruning default values on conflict do nothing returning *
      ) select array[last_tenant, last_variant, next.tenant_id, next.variant_key, began_at::text] as bounds
      from (table begun union all table shelfgate.history_pruning union all select true, '', '', now() limit 1) round
      left join lateral (
        select tenant_id, variant_key from shelfgate.price_history
        where (tenant_id, variant_key) > (last_tenant, last_variant) order by 1, 2 offset ${stepRows} limit 1
      ) next on true`,
    }),
  );
  const values = bounds.slice(0, 4);
  const isLastStep = bounds[2] === null;
  const inStep = `(tenant_id, variant_key) > ($1, $2) and ($3::text is null or (tenant_id, variant_key) <= ($3, $4))`;

  // The records that stay take over their commit's time, so that it need not be kept apart for ever.
  await query({
    text: `update /* background */ shelfgate.price_history h set began_at = slow.committed_at
      from shelfgate.slow_commits slow
      where ${inStep} and h.began_at < now() - ${kept} and slow.began_at = h.began_at`,
    values,
  });
  const variants = await query<{
    tenant: string;
    key: string;
    now: string;
    entries: Listed[];
    lists: PriceList[];
  }>({
    text: `select /* background */ old.tenant_id as tenant, old.variant_key as key, ${microseconds('now()')} as now,
        (select json_agg(json_build_object(${entryMembers()}, 'id', id::text, 'list', list_id) order by id)
          from ${timedHistory} where tenant_id = old.tenant_id and variant_key = old.variant_key) as entries,
        array(select json_build_object('id', id, 'over', over_id) from shelfgate.price_lists
          where tenant_id = old.tenant_id and over_id is not null) as lists
      from shelfgate.price_history old where ${inStep} and began_at < now() - ${kept}
      group by 1, 2 having count(*) > 1 or bool_or(price_minor is null or ends_at < now() - ${kept})`,
    values,
  });
  const spent = variants.flatMap(({ tenant, key, now, entries, lists }) =>
    spentIds(entries, lists, Number(now)).map((id) => ({ tenant, key, id })),
  );
  await query({
    text: `with /* background */ pruned as (
      delete from shelfgate.price_history h using json_to_recordset($1) spent (tenant text, key text, id int8)
      where (h.tenant_id, h.variant_key, h.id) = (spent.tenant, spent.key, spent.id)
    ), taken_over as (
      delete from shelfgate.slow_commits where $2::text is null and began_at < $4::timestamptz - ${kept}
    ) update shelfgate.history_pruning set last_tenant = coalesce($2, ''), last_variant = coalesce($3, ''),
      began_at = case when $2 is null then now() else began_at end where began_at = $4`,
    values: [JSON.stringify(spent), ...bounds.slice(2)],
  });
  return !isLastStep;
}

/** Removes some prices of ended sales, and such sales as have none left. Gives whether there may be more. */
async function pruneSales(query: Query): Promise<boolean> {
  const { count } = onlyRow(
    await query<{ count: number }>({
      text: `with /* background */ ended as (
        select tenant_id, key from shelfgate.sales where ends_at < now() - interval '1 hour' for update skip locked
      ), emptied as (
        delete from shelfgate.sales s using ended where (s.tenant_id, s.key) = (ended.tenant_id, ended.key)
          and not exists (select from shelfgate.sale_prices where tenant_id = s.tenant_id and sale_key = s.key)
      ), removed as (
        delete from shelfgate.sale_prices where ctid = any (array(
          select p.ctid from ended join shelfgate.sale_prices p on (p.tenant_id, p.sale_key) = (ended.tenant_id, ended.key)
          limit ${stepRows} for update of p skip locked)) returning 1
      ) select count(*)::int from removed`,
    }),
  );
  return count > 0;
}

/** One bounded share of the work. Every instance does one a minute. */
export async function prunePrices(database: Database): Promise<void> {
  for (const step of [pruneSales, pruneHistory]) {
    for (let steps = 0; steps < stepsPerRun && (await database.run('', 'background', step)); steps++);
  }
}
