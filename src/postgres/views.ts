import type { Database } from './database.ts';

export interface ViewBatch {
  readonly id: string;
  /** Milliseconds since 1970. */
  readonly madeAt: number;
  readonly counts: readonly (readonly [tenantId: string, key: string, views: number])[];
}

/** The line in the queue before Postgres that flushes wait in. No tenant can have this id. */
const queueName = '(views)';

/**
 * A batch counts only if its id is new. Ids are kept for longer than a batch is accepted, so one that
 * comes back after its id was pruned is too old. Rows are locked in order, so flushers cannot deadlock.
 */
const addViewsSql = `
  with /* background */ batch as (
    select id, to_timestamp("madeAt" / 1000) as made_at, counts
    from json_to_recordset($1) as given (id text, "madeAt" float8, counts json)
  ), unseen as (
    insert into shelfgate.view_batches (id, flushed_at)
    select id, greatest(made_at, now()) from batch where made_at > now() - interval '24 hours' order by id
    on conflict do nothing returning id
  ), pruned as (
    delete from shelfgate.view_batches where id = any (array(
      select id from shelfgate.view_batches where flushed_at < now() - interval '25 hours'
      order by flushed_at limit 200 for update skip locked))
  )
  insert into shelfgate.view_counts as total (tenant_id, key, views)
  select counted ->> 0, counted ->> 1, sum((counted ->> 2)::bigint)
  from batch join unseen on unseen.id = batch.id, json_array_elements(batch.counts) as counted
  group by 1, 2 order by 1, 2
  on conflict (tenant_id, key) do update set views = total.views + excluded.views`;

/** Safe to repeat, and to run twice at once. The ids within one call must differ. */
export async function addViews(database: Database, batches: readonly ViewBatch[]): Promise<void> {
  await database.run(queueName, 'background', (query) =>
    query({ text: addViewsSql, values: [JSON.stringify(batches)] }),
  );
}
