import { withoutCredentials } from '../app/credentials.ts';

/** Ends a command as failed, with the error's message and no stack trace. */
export function reportFailure(error: unknown): void {
  console.error(withoutCredentials(error instanceof Error ? error.message : String(error)));
  process.exitCode = 1;
}
