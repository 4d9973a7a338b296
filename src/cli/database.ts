import type { CommandClient } from '../postgres/command-client.ts';
import type { Target } from '../postgres/connections.ts';

/** Runs `work` on a connection to DATABASE_URL, or to the embedded database whether or not it is served. */
export async function withDatabase<Result>(
  work: (client: CommandClient, target: Target) => Promise<Result>,
  { mustBeMigrated = true } = {},
): Promise<Result> {
  const [{ settingsFromEnvironment }, { withCommandClient }, { assertMigrated }] = await Promise.all([
    import('../app/settings.ts'),
    import('../postgres/command-client.ts'),
    import('../postgres/migrate.ts'),
  ]);
  const { databaseUrl } = settingsFromEnvironment(process.env);
  const hold = databaseUrl ? undefined : await (await import('../app/embedded.ts')).holdEmbedded();
  const target = hold?.target ?? { url: databaseUrl ?? '', embedded: false };
  try {
    return await withCommandClient(target, async (client) => {
      if (mustBeMigrated) await assertMigrated(client);
      return work(client, target);
    });
  } finally {
    await hold?.release();
  }
}
