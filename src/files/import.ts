import { quoted } from '../domain/errors.ts';
import type { PriceList } from '../domain/prices.ts';
import { awaitVisibility, type CommandClient, inTransaction, queryOn } from '../postgres/command-client.ts';
import { completePatches, type ImportScope } from '../postgres/import/complete.ts';
import { findHighlights, type Highlights, prunesMost } from '../postgres/import/highlights.ts';
import {
  applyPlan,
  findFaults,
  lockTenant,
  type Plan,
  planImport,
  planRemovals,
  requireImportTenant,
} from '../postgres/import/plan.ts';
import {
  type BadRow,
  badRows,
  keyHolders,
  rejectProducts,
  rejectRepeatedKeys,
  stageRows,
} from '../postgres/import/staging.ts';
import { newAuthor, signature } from '../postgres/prices/author.ts';
import { insertPriceList } from '../postgres/prices/lists.ts';
import { FileError } from './file-error.ts';
import { type FileOptions, openProductFile, type ProductFile, type Progress } from './product-file.ts';
import { possibleKeys, withSkuKeys } from './variant-keys.ts';

export interface ImportOptions extends FileOptions {
  readonly tenant: string;
  readonly timeZone?: string;
  readonly dryRun?: boolean;
  readonly skipInvalid?: boolean;
  readonly prune?: boolean;
  readonly pruneMost?: boolean;
}

export interface ImportObserver {
  readonly progress: Progress;
  opened(file: ProductFile): void;
  /** Called in line order, before anything is written. */
  rejected(rows: readonly BadRow[]): void | Promise<void>;
  /** Called before anything is written. */
  planned(
    file: ProductFile,
    highlights: Highlights,
    lists: ReadonlyMap<string, PriceList>,
  ): void | Promise<void>;
}

export interface ImportSummary extends Plan {
  /** In rows. */
  readonly skipped: number;
  /** What `revert` takes. Only an import that wrote something has one. */
  readonly changeId?: string;
}

async function* keyedRows(client: CommandClient, file: ProductFile, { tenantId, prune }: ImportScope) {
  if (file.format.skuColumn === undefined) return yield* file.rows();
  for await (const rows of file.rows()) {
    const holders = await keyHolders(client, tenantId, possibleKeys(rows));
    yield rows.map((row) => withSkuKeys(row, holders, file.survey, prune));
  }
}

async function useTimeZone(client: CommandClient, name = 'UTC'): Promise<void> {
  const set =
    "select set_config('timezone', name, true) from pg_timezone_names where lower(name) = lower($1)";
  if (name === 'UTC') await client.query("set local timezone = 'UTC'");
  else if ((await client.query(set, [name])).rows.length === 0) {
    throw new FileError(`--time-zone ${quoted(name)} is unknown: use a name like Europe/Rome.`);
  }
}

/** Gives the number of rows that are skipped. */
async function judgeBadRows(
  client: CommandClient,
  rows: number,
  options: ImportOptions,
  observer: ImportObserver,
) {
  let skipped = 0;
  let unidentified: BadRow | undefined;
  for await (const batch of badRows(client)) {
    for (const row of batch) skipped += row.rows;
    unidentified ??= batch.find((row) => row.hidesKey);
    await observer.rejected(batch);
  }
  if (skipped > 0 && !options.skipInvalid) {
    throw new FileError(
      `${skipped} of ${rows} rows ${skipped === 1 ? 'is' : 'are'} invalid, so nothing was imported. Correct the file, or load the rest with --skip-invalid.`,
    );
  }
  if (!options.prune && !options.pruneMost) return skipped;
  if (rows === skipped && !(rows === 0 && options.pruneMost)) {
    throw new FileError(
      'The file has no valid rows, so --prune would remove every product. Nothing was changed.',
    );
  }
  if (unidentified) {
    throw new FileError(
      `The key on line ${unidentified.line} is damaged, or the file is cut off there, so --prune could remove its products. Nothing was changed.`,
    );
  }
  return skipped;
}

/** Loads a file in one transaction. When this resolves, every gateway serves the result. */
export async function importFile(
  client: CommandClient,
  path: string,
  options: ImportOptions,
  observer: ImportObserver,
): Promise<ImportSummary> {
  const tenant = await requireImportTenant(client, options.tenant);
  const file = await openProductFile(path, tenant.lists, options, observer.progress);
  observer.opened(file);
  const { dryRun = false, pruneMost = false } = options;
  const scope = { ...file.format.reach, tenantId: tenant.id, prune: options.prune || pruneMost, dryRun };
  const query = queryOn(client);
  const described = file.format.lists ?? [];

  const summary = await inTransaction(client, async (): Promise<ImportSummary> => {
    await useTimeZone(client, options.timeZone);
    const rows = await stageRows(client, keyedRows(client, file, scope));
    await rejectRepeatedKeys(client, file.columns.find(({ field }) => field === 'key')?.header ?? 'key');
    if (!dryRun) await lockTenant(client, tenant);
    // A dry run, too, has to learn whether the lists could be added.
    if (dryRun) await client.query('savepoint lists');
    for (const list of described)
      await insertPriceList(client, await requireImportTenant(client, tenant.id), list);
    if (dryRun) await client.query('rollback to lists');

    await completePatches(query, scope);
    await planRemovals(query, scope);
    // Without one product, another may lose the key that it was to take over.
    for (
      let faults = await findFaults(query, scope);
      faults.length > 0;
      faults = await findFaults(query, scope)
    ) {
      await rejectProducts(client, faults);
    }
    const skipped = await judgeBadRows(client, rows, options, observer);

    const plan = await planImport(query, scope);
    const highlights = await findHighlights(query, scope);
    await observer.planned(
      file,
      highlights,
      new Map([...described.map((list) => [list.id, list] as const), ...tenant.lists]),
    );
    const { count, of } = highlights.pruned;
    if (prunesMost(highlights) && !pruneMost && !dryRun) {
      throw new FileError(
        `--prune would remove ${count} of ${of} ${scope.onlyList ? 'prices' : 'products'}, so nothing was changed. If that is meant, use --prune-most.`,
      );
    }

    const writes = plan.created + plan.changed + plan.removed;
    if (dryRun || writes === 0) return { ...plan, skipped };
    const author = newAuthor();
    await query(signature(author));
    await applyPlan(query, scope, plan, observer.progress('Writing', writes));
    return { ...plan, skipped, changeId: author.changeId };
  });
  await awaitVisibility(client);
  return summary;
}
