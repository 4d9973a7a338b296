import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Grant } from '../auth/authenticator.ts';
import type { Caller } from '../guard/caller.ts';

/** One authenticated request with its body read. */
export interface Exchange {
  readonly req: IncomingMessage;
  readonly res: ServerResponse;
  /** Monotonic time. */
  readonly startedAt: number;
  readonly grant: Grant;
  readonly caller: Caller;
  readonly body: Buffer;
}
