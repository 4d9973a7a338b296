import { mintToken, readScope, writeScope } from '../auth/tokens.ts';
import type { Log } from '../domain/log.ts';
import { isLoopback } from '../http/loopback.ts';
import { withTokenKeys } from './access.ts';
import { holdMigratedDatabase } from './database.ts';
import { demoTenant } from './embedded-directory.ts';
import type { Launch, Running } from './instance.ts';
import { createLog } from './log.ts';
import { type Settings, settingsFromEnvironment } from './settings.ts';
import { startWorkers, work, workerLaunch } from './workers.ts';

const shutdownDeadlineMs = 25_000;

/** Later signals are ignored, because npm and a terminal each pass on the same Ctrl-C. */
function stopSignal(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => resolve(signal));
  });
}

function exitIfStuck(log: Log): void {
  setTimeout(() => {
    log.error({ afterMs: shutdownDeadlineMs }, 'Gave up on an orderly shutdown');
    process.exit(1);
  }, shutdownDeadlineMs).unref();
}

async function demoToken({ databaseUrl, jwtSecret }: Settings, scope: string): Promise<string | undefined> {
  if (databaseUrl || !jwtSecret) return undefined;
  return mintToken(jwtSecret, { tenant: demoTenant, scope, expiresInSeconds: 30 * 86_400 });
}

async function announce(settings: Settings, { api, admin }: Running['origins']): Promise<void> {
  const url = `${api.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//localhost:')}/graphql`;
  const lines = [`Shelfgate is serving ${url}`];
  if (admin) lines.push(`Status and metrics are at ${admin}/`);
  const token = await demoToken(settings, readScope);
  if (token) {
    const query = '{ products(first: 2) { nodes { key name price { amount currencyCode } } } }';
    const headers = `-H 'content-type: application/json' -H 'authorization: Bearer ${token}'`;
    lines.push('', 'This is the embedded demo. Open that address in a browser, or run:', '');
    lines.push(`curl ${url} ${headers} -d '${JSON.stringify({ query })}'`);
  }
  console.log(lines.join('\n'));
}

/** Serves until a signal says to stop. Rejects with one sentence if it cannot start. */
export async function serve(environment: NodeJS.ProcessEnv): Promise<void> {
  const settings = withTokenKeys(
    settingsFromEnvironment(environment),
    'JWT_SECRET, or JWKS_URL with JWT_ISSUER and JWT_AUDIENCE',
  );
  const log = createLog(settings.logLevel);
  // Loaded late, so that a process that only watches over workers stays small.
  const startHere = async (launch: Launch) =>
    (await import('./instance.ts')).startInstance(settings, launch, log);

  const inherited = workerLaunch(environment);
  if (inherited) {
    return work(
      () => startHere(inherited),
      stopSignal().then(() => exitIfStuck(log)),
    );
  }

  if (!settings.databaseUrl) (await import('./embedded.ts')).claimEmbeddedServer();
  const { target, ended, release } = await holdMigratedDatabase(settings);
  try {
    const stopRequested = stopSignal();
    const launch: Launch = {
      target,
      worker: 0,
      demoToken: isLoopback(settings.host)
        ? await demoToken(settings, `${readScope} ${writeScope}`)
        : undefined,
    };
    const running = await (settings.workers > 1
      ? startWorkers(settings.workers, launch, log)
      : startHere(launch));
    await announce(settings, running.origins);

    const signal = await Promise.race([stopRequested, ended]);
    log.info({ signal }, 'Shutting down');
    exitIfStuck(log);
    await running.stop();
    if (!signal) throw new Error("The embedded database's process has died: start the server again.");
  } finally {
    await release();
  }
}
