import { type Command, InvalidArgumentError, Option } from 'commander';
import { withDatabase } from './database.ts';

const secondsPerUnit: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800, y: 31_536_000 };

function parseLifetime(text: string): number {
  const [, count, unit = ''] = /^([1-9]\d{0,7})([a-z])$/.exec(text) ?? [];
  const seconds = secondsPerUnit[unit];
  if (!seconds) throw new InvalidArgumentError('Give a whole number and s, m, h, d, w or y, as in 30d.');
  return Number(count) * seconds;
}

/** A token may be minted where the database is out of reach, so that is no failure. */
async function warnIfUnknown(tenant: string): Promise<void> {
  const { listTenants } = await import('../postgres/tenants.ts');
  const tenants = await withDatabase(listTenants).catch(() => undefined);
  if (!tenants || tenants.some(({ id }) => id === tenant)) return;
  console.error(`Warning: there is no tenant ${tenant}, so this token is refused until it is added.`);
}

interface TokenOptions {
  tenant: string;
  scope: string;
  expires: number;
  subject?: string;
  list?: string[];
}

async function printToken(options: TokenOptions): Promise<void> {
  const { settingsFromEnvironment } = await import('../app/settings.ts');
  const { hasEmbeddedDatabase, withEmbeddedSecret } = await import('../app/embedded-directory.ts');
  const { mintToken } = await import('../auth/tokens.ts');
  const { jwtSecret, databaseUrl } = withEmbeddedSecret(settingsFromEnvironment(process.env));
  if (!jwtSecret) throw new Error('Set JWT_SECRET to the secret that the gateway checks tokens with.');
  console.log(
    await mintToken(jwtSecret, { ...options, expiresInSeconds: options.expires, lists: options.list }),
  );
  if (databaseUrl || hasEmbeddedDatabase()) await warnIfUnknown(options.tenant);
}

/** A token that these settings cannot verify is revoked all the same: the instances may have other keys. */
async function revoke(given: string): Promise<void> {
  const { settingsFromEnvironment } = await import('../app/settings.ts');
  const { withEmbeddedSecret } = await import('../app/embedded-directory.ts');
  const { Authenticator } = await import('../auth/authenticator.ts');
  const { identityOf } = await import('../auth/grant.ts');
  const { expiryOf } = await import('../auth/tokens.ts');
  const { systemClock } = await import('../domain/clock.ts');
  const { createLog } = await import('../app/log.ts');
  const { awaitVisibility } = await import('../postgres/command-client.ts');
  const { revokeToken } = await import('../postgres/revocations.ts');
  const token = given.trim().replace(/^Bearer +/i, '');
  const expiresAt = expiryOf(token);
  await withDatabase(async (client) => {
    await revokeToken(client, identityOf(token), expiresAt);
    await awaitVisibility(client);
  });
  console.log('Every instance refuses this token.');

  const settings = withEmbeddedSecret(settingsFromEnvironment(process.env));
  await new Authenticator(settings, systemClock, createLog('silent'))
    .verify(`Bearer ${token}`, Date.now())
    .catch(({ message }: Error) =>
      console.error(
        `Warning: check that it is the token you meant, as these settings refuse it anyway. ${message}`,
      ),
    );
}

export function addTokenCommands(program: Command): void {
  program
    .command('token')
    .description('print an access token')
    .requiredOption('--tenant <id>', 'the tenant whose catalog it opens')
    .option('--scope <scopes>', 'catalog:read, catalog:write or both, separated by a space', 'catalog:read')
    .addOption(
      new Option('--expires <lifetime>', 'such as 15m, 12h or 1y')
        .argParser(parseLifetime)
        .default(parseLifetime('30d'), '30d'),
    )
    .option('--subject <name>', 'who holds it, as price history will show')
    .option('--list <id...>', 'a private price list that it may read; may be repeated')
    .action(printToken);

  program
    .command('revoke')
    .description('have every instance refuse a token')
    .argument('<token>', 'one of `shelfgate token`, or of an identity provider')
    .action(revoke);
}
