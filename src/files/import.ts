import { awaitVisibility, type CommandClient, inTransaction } from '../postgres/command-client.ts';
import {
  applyPlan,
  lockTenant,
  type Plan,
  planImport,
  requireImportTenant,
} from '../postgres/import/plan.ts';
import { type BadRow, badRows, rejectRepeatedKeys, stageRows } from '../postgres/import/staging.ts';
import { FileError } from './file-error.ts';
import { type FileOptions, openProductFile, type ProductFile, type Progress } from './product-file.ts';
import { storageOf } from './product-rows.ts';

export interface ImportOptions extends FileOptions {
  readonly tenant: string;
  readonly dryRun?: boolean;
  readonly skipInvalid?: boolean;
  readonly prune?: boolean;
}

export interface ImportObserver {
  readonly progress: Progress;
  opened(file: ProductFile): void;
  /** Called in line order, before anything is written. */
  rejected(rows: readonly BadRow[]): void | Promise<void>;
}

export interface ImportSummary extends Plan {
  readonly unchanged: number;
  readonly skipped: number;
}

/** Loads a file in one transaction. When this resolves, every gateway serves the result. */
export async function importFile(
  client: CommandClient,
  path: string,
  options: ImportOptions,
  observer: ImportObserver,
): Promise<ImportSummary> {
  const tenant = await requireImportTenant(client, options.tenant);
  const file = await openProductFile(path, tenant, options, observer.progress);
  observer.opened(file);
  const stored = file.columns.flatMap(({ field }) => storageOf(field) ?? []);
  const scope = { tenantId: tenant.id, stored, prune: options.prune ?? false };

  const summary = await inTransaction(client, async () => {
    const rows = await stageRows(client, file.rows());
    await rejectRepeatedKeys(client, file.columns.find(({ field }) => field === 'key')?.header ?? 'key');
    let skipped = 0;
    let unidentified: BadRow | undefined;
    for await (const batch of badRows(client)) {
      skipped += batch.length;
      unidentified ??= batch.find((row) => row.hidesKey);
      await observer.rejected(batch);
    }
    if (skipped > 0 && !options.skipInvalid) {
      throw new FileError(
        `${skipped} of ${rows} rows ${skipped === 1 ? 'is' : 'are'} invalid, so nothing was imported. Correct the file, or load the rest with --skip-invalid.`,
      );
    }
    if (rows === skipped && scope.prune) {
      throw new FileError(
        'The file has no valid rows, so --prune would remove every product. Nothing was changed.',
      );
    }
    if (unidentified && scope.prune) {
      throw new FileError(
        `The key on line ${unidentified.line} is damaged, so --prune could remove its product. Nothing was changed.`,
      );
    }

    if (!options.dryRun) await lockTenant(client, tenant);
    const plan = await planImport(client, scope, rows);
    const writes = plan.created + plan.changed + plan.removed;
    if (!options.dryRun && writes > 0)
      await applyPlan(client, scope, plan, observer.progress('Writing', writes));
    return { ...plan, unchanged: rows - skipped - plan.created - plan.changed, skipped };
  });
  await awaitVisibility(client);
  return summary;
}
