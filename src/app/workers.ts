import cluster, { type Worker } from 'node:cluster';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Fleet } from '../admin/fleet.ts';
import type { WorkerReport } from '../admin/worker-report.ts';
import type { Log } from '../domain/log.ts';
import type { Instance, Launch, Running } from './instance.ts';

const launchVariable = 'SHELFGATE_WORKER';
const retryPauseMs = 1000;

const reportRequest = 'shelfgate:report';

type Message =
  | { shelfgate: 'started'; origin: string; report: WorkerReport }
  | { shelfgate: 'reported'; report: WorkerReport }
  | { shelfgate: 'failed'; failure: string };

/** Set only in a worker of ours. A process manager may run `serve` in a cluster of its own. */
export function workerLaunch(environment: NodeJS.ProcessEnv): Launch | undefined {
  const launch = environment[launchVariable];
  return cluster.isWorker && launch ? JSON.parse(launch) : undefined;
}

/** A worker's whole life. It leaves it to the first process to print why a start failed, once for all. */
export async function work(start: () => Promise<Instance>, stopRequested: Promise<unknown>): Promise<void> {
  const tell = (message: Message) => new Promise((resolve) => process.send?.(message, resolve));
  const running = await start().catch(async (error: Error) => {
    await tell({ shelfgate: 'failed', failure: error.message });
    process.exit(1);
  });
  process.on('message', (message) => {
    if (message === reportRequest) void tell({ shelfgate: 'reported', report: running.report() });
  });
  await tell({ shelfgate: 'started', origin: running.origin, report: running.report() });
  await stopRequested;
  await running.stop();
  process.exit();
}

/** It never settles if the worker dies first. */
function askForReport(worker: Worker): Promise<WorkerReport> {
  return new Promise((resolve) => {
    worker.on('message', function receive(message: Message) {
      if (message.shelfgate !== 'reported') return;
      worker.off('message', receive);
      resolve(message.report);
    });
    worker.send(reportRequest);
  });
}

/** Starts workers that share the port, and replaces any that dies. */
export async function startWorkers(count: number, launch: Launch, fleet: Fleet, log: Log): Promise<Running> {
  const alive = new Set<Worker>();
  let isStopping = false;

  const fork = (index: number) =>
    new Promise<string>((resolve, reject) => {
      const worker = cluster.fork({ [launchVariable]: JSON.stringify({ ...launch, worker: index }) });
      let leaveFleet: (() => void) | undefined;
      alive.add(worker);
      // Writing to a worker that has just died fails, and its exit is handled below.
      worker.on('error', () => {});
      worker.on('message', (message: Message) => {
        if (message.shelfgate === 'failed') reject(new Error(message.failure));
        if (message.shelfgate !== 'started') return;
        leaveFleet = fleet.join(message.report, () => askForReport(worker));
        log.info({ worker: index, workerPid: worker.process.pid }, 'A worker is serving');
        resolve(message.origin);
      });
      worker.process.once('close', (code, signal) => {
        alive.delete(worker);
        leaveFleet?.();
        reject(new Error(`A worker ended with ${signal ?? code} as it started.`));
        if (isStopping && code) process.exitCode = 1;
        if (isStopping || !leaveFleet) return;
        log.error({ worker: index, code, signal }, 'A worker ended and is being replaced');
        replace(index);
      });
    });

  async function replace(index: number): Promise<void> {
    while (!isStopping) {
      try {
        await fork(index);
        return;
      } catch (err) {
        if (!isStopping) log.error({ err, worker: index }, 'A worker could not be replaced yet');
        await sleep(retryPauseMs, undefined, { ref: false });
      }
    }
  }

  async function stop(): Promise<void> {
    isStopping = true;
    const exits = [...alive].map((worker) => once(worker.process, 'close'));
    for (const worker of alive) worker.process.kill('SIGTERM');
    await Promise.allSettled(exits);
  }

  try {
    const first = fork(0);
    await Promise.all([first, ...Array.from({ length: count - 1 }, (_, index) => fork(index + 1))]);
    return { origin: await first, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
