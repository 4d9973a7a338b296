import { withCommandClient } from '../postgres/command-client.ts';
import type { Target } from '../postgres/connections.ts';
import { assertMigrated } from '../postgres/migrate.ts';
import type { Settings } from './settings.ts';

export interface DatabaseHold {
  readonly target: Target;
  /** Resolves when the hold has ended. Before `release`, that means the embedded database's process has died. */
  readonly ended: Promise<void>;
  /** For the embedded database's last holder, resolves only when it is closed and its files are at rest. */
  release(): Promise<void>;
}

/** The database that the settings name, or else the embedded one, which stays open until released. */
export async function holdDatabase({ databaseUrl }: Settings): Promise<DatabaseHold> {
  if (!databaseUrl) return (await import('./embedded.ts')).holdEmbedded();
  const { promise: ended, resolve } = Promise.withResolvers<void>();
  return { target: { url: databaseUrl, embedded: false }, ended, release: async () => resolve() };
}

export async function holdMigratedDatabase(settings: Settings): Promise<DatabaseHold> {
  const hold = await holdDatabase(settings);
  try {
    await withCommandClient(hold.target, assertMigrated);
    return hold;
  } catch (error) {
    await hold.release();
    throw error;
  }
}
