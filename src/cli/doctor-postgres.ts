import { duration } from '../admin/format.ts';
import { holdDatabase } from '../app/database.ts';
import type { Settings } from '../app/settings.ts';
import { withDeadline } from '../guard/deadline.ts';
import { missingNameIndexes } from '../postgres/catalog/name-order.ts';
import { type CommandClient, withCommandClient } from '../postgres/command-client.ts';
import { sqlState } from '../postgres/connections.ts';
import { hindrances } from '../postgres/doctor/hindrances.ts';
import { serverFacts, timePoll } from '../postgres/doctor/server.ts';
import { type SourceFacts, sourceFacts } from '../postgres/doctor/tables.ts';
import { assertSupported, pendingMigrations } from '../postgres/migrate.ts';
import { planTls } from '../postgres/tls.ts';
import { type Finding, ok, problem, warning } from './doctor-finding.ts';

const runMigrate = 'Run `shelfgate migrate`.';

/** By SQLSTATE class. */
const fixes: Record<string, string> = {
  '28': "Correct the user and password in DATABASE_URL, or allow them in the server's pg_hba.conf.",
  '3D': 'Create the database, or correct its name in DATABASE_URL.',
  '42': 'Connect as the role that ran `shelfgate migrate`, and undo any change made to the shelfgate schema.',
};

/** By the words of a failure to connect. */
const tlsFixes: [RegExp, string][] = [
  [
    /no encryption|SSL required/,
    'The server may take TLS only: set sslmode in DATABASE_URL, or see its pg_hba.conf.',
  ],
  [/client certificate/, 'Name a client certificate with sslcert and sslkey in DATABASE_URL.'],
  [/altnames|cert's CN/, "Put a host name from the server's certificate in DATABASE_URL."],
  [/certificate/, "Name the file of the server's authority with sslrootcert in DATABASE_URL."],
];

/** The message of a check that refuses. Postgres's own errors pass through. */
function refusalOf(error: Error): string {
  if (sqlState(error)) throw error;
  return error.message;
}

export function judgePoll(pollMs: number, leaseMs: number, isEmbedded: boolean): Finding {
  const text = `A poll takes ${duration(pollMs)}, and the lease is ${duration(leaseMs)}`;
  if (pollMs <= leaseMs / 2) return ok(`${text}.`);
  const fix = isEmbedded
    ? 'Set DATABASE_URL to a Postgres server.'
    : 'Run the gateway close to the primary and check the load on both, or raise the lease with `shelfgate lease`.';
  return pollMs <= leaseMs || isEmbedded
    ? warning(`${text}, so some cached reads wait for one.`, fix)
    : problem(`${text}, so every cached read waits for one.`, fix);
}

function triggerFix({ name, isAttached, secured, enabling }: SourceFacts): string {
  if (secured.length > 0) {
    return `The policies of ${secured.join(', ')} can hide rows with no change logged. Connect as a role that bypasses them, and choose the rows with the mapping's condition.`;
  }
  if (enabling.length > 0) return ['Run:', ...enabling].join('\n');
  return isAttached
    ? `To install its triggers, run \`shelfgate attach … --apply\` for ${name} again.`
    : 'Run `shelfgate migrate`, and take the built-in tables out of any inheritance or partitioning.';
}

function judgeSource(source: SourceFacts): Finding {
  const { name, misfit } = source;
  if (misfit) return problem(`${name} cannot be served as it is mapped.`, misfit);
  if (!source.isWatched) {
    return problem(
      `Changes to ${name} are not logged, so its tenants are served uncached.`,
      triggerFix(source),
    );
  }
  return source.enabling.length > 0
    ? warning(`A trigger on ${name} is off.`, triggerFix(source))
    : ok(`Changes to ${name} are logged.`);
}

/** Stops at a problem that would make the later checks meaningless. */
async function* examine(client: CommandClient, settings: Settings): AsyncGenerator<Finding> {
  const isEmbedded = !settings.databaseUrl;
  const { version, isStandby, isReadOnly, maxConnections } = await serverFacts(client);
  yield ok(`Connected to ${isEmbedded ? 'the embedded ' : ''}Postgres ${version}.`);
  const unverified = settings.databaseUrl && planTls(settings.databaseUrl).warning;
  if (unverified) yield warning(unverified, 'For a private authority, also name its file with sslrootcert.');
  const unsupported = await assertSupported(client).catch(refusalOf);
  if (unsupported) return yield problem(unsupported, 'Point DATABASE_URL at such a database.');

  if (isStandby) {
    return yield problem(
      'It is a standby, which cannot prove freshness.',
      'Point DATABASE_URL at the primary.',
    );
  }
  yield isReadOnly
    ? problem(
        'Its transactions are read-only, so writes fail and the change log is not pruned.',
        'Turn default_transaction_read_only off for this role and database.',
      )
    : ok('It is the primary.');

  const connections = settings.workers * (settings.databasePoolSize + 4);
  if (!isEmbedded && connections > maxConnections) {
    yield warning(
      `One instance may open ${connections} connections, and Postgres allows ${maxConnections}.`,
      'Lower DATABASE_POOL_SIZE or WORKERS, or raise max_connections, unless a pooler is in between.',
    );
  }

  const pending = await pendingMigrations(client).catch(refusalOf);
  if (typeof pending === 'string') return yield problem(pending, 'Install the release that migrated it.');
  if (pending.length > 0) return yield problem(`Not applied: ${pending.join(', ')}.`, runMigrate);
  yield ok('Every migration is applied.');

  yield* (await sourceFacts(client)).map(judgeSource);
  yield* (await hindrances(client)).map(({ text, fix }) => warning(text, fix));
  const unindexed = [...(await missingNameIndexes(client)).values()].map(({ locales }) => locales[0]);
  if (unindexed.length > 0) yield warning(`Name order has no index in ${unindexed.join(', ')}.`, runMigrate);

  const { pollMs, leaseMs } = await timePoll(client);
  yield judgePoll(pollMs, leaseMs, isEmbedded);
}

/** Changes nothing in a database that exists, and never rejects. */
export async function checkPostgres(settings: Settings, patienceMs = 20_000): Promise<Finding[]> {
  const findings: Finding[] = [];
  const collect = async (client: CommandClient) => {
    for await (const finding of examine(client, settings)) findings.push(finding);
  };
  const giveUp = () => {
    const fix = 'Look in pg_stat_activity for a transaction that holds a lock, and check the network.';
    findings.push(problem(`Postgres did not finish the checks within ${duration(patienceMs)}.`, fix));
  };
  try {
    const { target, release } = await holdDatabase(settings);
    await withCommandClient(target, (client) => withDeadline(collect(client), patienceMs, giveUp)).finally(
      release,
    );
  } catch (error) {
    const { message, cause = error } = error as Error;
    const otherwise = settings.databaseUrl
      ? 'Check that Postgres is running, and the host, port and TLS options in DATABASE_URL.'
      : 'Set DATABASE_URL, or move .shelfgate/ aside to start from a new demo database.';
    const tlsFix = tlsFixes.find(([words]) => words.test(message))?.[1];
    findings.push(problem(message, tlsFix ?? fixes[sqlState(cause)?.slice(0, 2) ?? ''] ?? otherwise));
  }
  return findings;
}
