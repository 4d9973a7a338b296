import type { CommandClient } from '../postgres/command-client.ts';
import type { Target } from '../postgres/connections.ts';

/** Runs `work` on a connection to DATABASE_URL, or to the embedded database whether or not it is served. */
export async function withDatabase<Result>(
  work: (client: CommandClient, target: Target) => Promise<Result>,
  { mustBeMigrated = true } = {},
): Promise<Result> {
  const { settingsFromEnvironment } = await import('../app/settings.ts');
  const { holdDatabase, holdMigratedDatabase } = await import('../app/database.ts');
  const { withCommandClient } = await import('../postgres/command-client.ts');
  const { planTls } = await import('../postgres/tls.ts');
  const hold = mustBeMigrated ? holdMigratedDatabase : holdDatabase;
  const { target, release } = await hold(settingsFromEnvironment(process.env));
  return withCommandClient(target, (client) => {
    const { warning } = planTls(target.url);
    if (warning) console.error(`Warning: ${warning}`);
    return work(client, target);
  }).finally(release);
}
