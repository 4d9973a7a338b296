import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Log } from '../domain/log.ts';
import { startTracing } from '../tracing/start.ts';
import { withTokenKeys } from './access.ts';
import { assemble } from './assemble.ts';
import { holdMigratedDatabase } from './database.ts';
import { createLog } from './log.ts';
import { parseSettings, type SettingsInput } from './settings.ts';

export type { Log };

/** The settings of `shelfgate serve` in camel case, less those about listening. Tracing reads `OTEL_*`. */
export interface GatewayOptions
  extends Omit<SettingsInput, 'host' | 'port' | 'adminHost' | 'adminPort' | 'workers'> {
  /** By default, JSON lines on standard error. A pino logger fits. */
  log?: Log | undefined;
}

export interface Gateway {
  /** Answers `/graphql`, `/health` and `/ready`, and anything else with 404. It reads the body itself. */
  handler(req: IncomingMessage, res: ServerResponse): void;
  /** Fails `/ready` and ends subscriptions. Requests are still answered. */
  drain(): void;
  /** Drains, finishes the requests under way, flushes view counts and disconnects. */
  close(): Promise<void>;
}

/** A gateway to mount in your own server. Rejects if a setting is wrong or the database is not migrated. */
export async function createGateway({ log: ownLog, ...options }: GatewayOptions = {}): Promise<Gateway> {
  const settings = withTokenKeys(
    parseSettings(options),
    'jwtSecret, or jwksUrl with jwtIssuer and jwtAudience',
  );
  const { target, release } = await holdMigratedDatabase(settings);
  try {
    const log = ownLog ?? createLog(settings.logLevel);
    const { handler, drain, close, parts } = assemble(settings, {
      target,
      log,
      tracing: await startTracing(log),
    });
    await parts.redis?.ready();
    return { handler, drain, close: () => close().finally(release) };
  } catch (error) {
    await release();
    throw error;
  }
}
