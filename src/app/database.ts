import { withCommandClient } from '../postgres/command-client.ts';
import type { DatabaseHold } from '../postgres/embedded/hold.ts';
import { assertMigrated } from '../postgres/migrate.ts';
import type { Settings } from './settings.ts';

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
