export type RefusalCode =
  | 'BAD_USER_INPUT'
  | 'LIMIT_EXCEEDED'
  | 'UNAUTHENTICATED'
  | 'FORBIDDEN'
  | 'RATE_LIMITED'
  | 'OVERLOADED'
  | 'UNAVAILABLE';

/** An error whose code and message are meant for the caller. Every other error is masked. */
export class Refusal extends Error {
  readonly code: RefusalCode;
  /** Set when the same request may succeed later. */
  readonly retryAfterSeconds: number | undefined;

  constructor(code: RefusalCode, message: string, options?: ErrorOptions & { retryAfterSeconds?: number }) {
    super(message, options);
    this.code = code;
    this.retryAfterSeconds = options?.retryAfterSeconds;
  }
}

export function unavailable(message: string, cause?: unknown): Refusal {
  return new Refusal('UNAVAILABLE', message, { cause, retryAfterSeconds: 1 });
}

export function isTemporary(error: unknown): error is Refusal {
  return error instanceof Refusal && error.retryAfterSeconds !== undefined;
}

/** Shows a caller's value in a message: quoted, escaped and cut short. */
export function quoted(value: string): string {
  return JSON.stringify(value.length > 60 ? `${value.slice(0, 60)}…` : value);
}
