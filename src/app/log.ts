import { type DestinationStream, pino } from 'pino';
import type { Log } from '../domain/log.ts';
import { withoutCredentials } from './credentials.ts';
import type { Settings } from './settings.ts';

/** Only these fields: drivers hang URLs, whole clients and the arguments of AUTH on their errors. */
function describe(error: unknown, depth = 0): unknown {
  if (!(error instanceof Error)) return withoutCredentials(String(error));
  const { name, message, code, stack = '' } = error as NodeJS.ErrnoException;
  const cause = error instanceof AggregateError ? error.errors[0] : error.cause;
  return {
    type: name,
    code,
    message: withoutCredentials(message),
    stack: withoutCredentials(stack),
    cause: cause === undefined || depth >= 4 ? undefined : describe(cause, depth + 1),
  };
}

/** One JSON object a line, on standard error. */
export function createLog(level: Settings['logLevel'], to: DestinationStream = process.stderr): Log {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: (error) => describe(error) },
    },
    to,
  );
}
