import { Fleet } from '../admin/fleet.ts';
import { mintToken, readScope, writeScope } from '../auth/tokens.ts';
import type { Log } from '../domain/log.ts';
import { isLoopback } from '../http/loopback.ts';
import { withTokenKeys } from './access.ts';
import { holdMigratedDatabase } from './database.ts';
import { demoTenant, lastAdminPort, rememberAdminPort } from './embedded-directory.ts';
import type { Launch, Running } from './instance.ts';
import { listen } from './listener.ts';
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

/** One listener for all workers, here in the first process. Without ADMIN_PORT only the demo has one. */
async function startAdmin(settings: Settings, fleet: Fleet, log: Log): Promise<Running | undefined> {
  if (settings.adminPort === undefined && settings.databaseUrl) return undefined;
  const { Admin } = await import('../admin/admin.ts');
  const admin = new Admin({ ...settings, fleet, log });
  const listenOn = (port: number) => listen((req, res) => admin.handle(req, res), settings.adminHost, port);
  const listener = await (settings.adminPort === undefined
    ? listenOn(lastAdminPort()).catch(() => listenOn(0))
    : listenOn(settings.adminPort));
  if (settings.adminPort === undefined) rememberAdminPort(listener.origin);
  await admin.start();
  return { origin: listener.origin, stop: () => listener.close(0).finally(() => admin.close()) };
}

function reachable({ origin }: Running): string {
  return origin.replace('//0.0.0.0:', '//127.0.0.1:').replace('//[::]:', '//localhost:');
}

async function announce(settings: Settings, api: Running, admin: Running | undefined): Promise<void> {
  const url = `${reachable(api)}/graphql`;
  const lines = [`Shelfgate is serving ${url}`];
  if (admin) lines.push(`Status and metrics are at ${reachable(admin)}/`);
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
    const fleet = new Fleet(settings.workers);
    const startAlone = async () => {
      const instance = await startHere(launch);
      fleet.join(instance.report(), async () => instance.report());
      return instance;
    };
    const running = await (settings.workers > 1
      ? startWorkers(settings.workers, launch, fleet, log)
      : startAlone());
    const admin = await startAdmin(settings, fleet, log).catch(async (error: unknown) => {
      await running.stop();
      throw error;
    });
    await announce(settings, running, admin);

    const signal = await Promise.race([stopRequested, ended]);
    log.info({ signal }, 'Shutting down');
    exitIfStuck(log);
    await running.stop().finally(admin?.stop);
    if (!signal) throw new Error("The embedded database's process has died: start the server again.");
  } finally {
    await release();
  }
}
