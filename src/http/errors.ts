import { GraphQLError } from 'graphql';
import { Refusal, type RefusalCode } from '../domain/errors.ts';
import type { Log } from '../domain/log.ts';

/** The rest are faults of one field or of the document, and get the status that GraphQL over HTTP gives those. */
const statuses: Partial<Record<RefusalCode, number>> = {
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  RATE_LIMITED: 429,
  OVERLOADED: 503,
  UNAVAILABLE: 503,
};

/** Yoga reads this from an error's extensions, and leaves it out of the answer. */
export interface HttpOutcome {
  readonly status?: number;
  readonly headers?: Record<string, string>;
  /** The status applies only to `application/graphql-response+json`. */
  readonly spec?: boolean;
}

/** A request that is not well-formed HTTP for GraphQL. */
export function badRequest(status: number, message: string, code = 'BAD_REQUEST'): GraphQLError {
  return new GraphQLError(message, { extensions: { code, http: { status } } });
}

function outcomeOf({ code, retryAfterSeconds }: Refusal, isOfField: boolean): HttpOutcome {
  const status = statuses[code];
  if (!status) return isOfField ? {} : { status: 400, spec: true };
  if (retryAfterSeconds) return { status, headers: { 'retry-after': String(retryAfterSeconds) } };
  return { status, headers: status === 401 ? { 'www-authenticate': 'Bearer' } : {} };
}

/** The one place that decides what a caller learns of an error. Anything unforeseen is logged and masked. */
export function publicError(error: unknown, log: Log): GraphQLError {
  let cause = error;
  while (cause instanceof GraphQLError && cause.originalError) cause = cause.originalError;
  const located = error instanceof GraphQLError ? error : undefined;
  const worded = (message: string, extensions: Record<string, unknown>) =>
    new GraphQLError(message, { nodes: located?.nodes, path: located?.path, extensions });

  if (cause instanceof Refusal) {
    return worded(cause.message, { code: cause.code, http: outcomeOf(cause, located?.path !== undefined) });
  }
  if (located && cause instanceof GraphQLError) {
    return located.extensions.code
      ? located
      : worded(located.message, { ...located.extensions, code: 'BAD_USER_INPUT' });
  }
  log.error({ err: cause, path: located?.path }, 'A request failed unexpectedly');
  return worded('Unexpected error.', {
    code: 'INTERNAL_SERVER_ERROR',
    http: located?.path ? {} : { status: 500 },
  });
}
