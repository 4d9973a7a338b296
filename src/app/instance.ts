import { setTimeout as sleep } from 'node:timers/promises';
import { reportOn, type WorkerReport } from '../admin/worker-report.ts';
import type { Log } from '../domain/log.ts';
import type { Target } from '../postgres/connections.ts';
import { startTracing } from '../tracing/start.ts';
import { assemble } from './assemble.ts';
import { listen } from './listener.ts';
import type { Settings } from './settings.ts';

/** What the first process works out once and hands to each worker. It must survive JSON. */
export interface Launch {
  readonly target: Target;
  readonly demoToken?: string | undefined;
  /** From 0 to WORKERS - 1. A worker that replaces another gets its number. */
  readonly worker: number;
}

export interface Running {
  /** Where the API is, such as `http://127.0.0.1:4000`. */
  readonly origin: string;
  stop(): Promise<void>;
}

export interface Instance extends Running {
  report(): WorkerReport;
}

/** Busy connections are told to close in their next answer. Closing one unannounced could lose a request. */
const noticeMs = 200;
const patienceMs = 8000;

/** Starts one gateway and its listener in this process. */
export async function startInstance(settings: Settings, launch: Launch, log: Log): Promise<Instance> {
  // Undone in reverse order, on a failed start as on a stop.
  const closers: (() => Promise<void>)[] = [];
  const closeAll = async () => {
    for (const close of closers.toReversed()) await close();
  };
  try {
    const gateway = assemble(settings, { ...launch, log, tracing: await startTracing(log) });
    closers.push(gateway.close);
    await gateway.parts.redis?.ready();

    const api = await listen(gateway.handler, settings.host, settings.port);
    closers.push(async () => {
      gateway.drain();
      await sleep(noticeMs);
      await api.close(patienceMs);
    });
    return { origin: api.origin, report: () => reportOn(gateway.parts, launch.worker), stop: closeAll };
  } catch (error) {
    await closeAll();
    throw error;
  }
}
