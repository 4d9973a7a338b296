import {
  type CircuitBreakerPolicy,
  CircuitState,
  ConsecutiveBreaker,
  circuitBreaker,
  handleWhen,
  isBrokenCircuitError,
} from 'cockatiel';
import { unavailable } from '../domain/errors.ts';
import type { Log } from '../domain/log.ts';

export type BreakerState = 'closed' | 'open' | 'half-open';

export interface BreakerOptions {
  /** What is guarded, as it should read in logs and errors. */
  name: string;
  log: Log;
  /** Whether an error says that the server is in trouble, rather than the call. By default all do. */
  isOutage?: (error: unknown) => boolean;
  retryAfterMs?: number;
}

/** Stops calling a server after three outages in a row, and tries it again with one call at a time. */
export class Breaker {
  readonly name: string;
  readonly #policy: CircuitBreakerPolicy;

  constructor({ name, log, isOutage = () => true, retryAfterMs = 500 }: BreakerOptions) {
    this.name = name;
    this.#policy = circuitBreaker(handleWhen(isOutage), {
      halfOpenAfter: retryAfterMs,
      breaker: new ConsecutiveBreaker(3),
    });
    let failing = false;
    this.#policy.onBreak((reason) => {
      if (!failing) log.warn({ err: 'error' in reason ? reason.error : undefined }, `${name} is failing`);
      failing = true;
    });
    this.#policy.onReset(() => {
      failing = false;
      log.info({}, `${name} is back`);
    });
  }

  get state(): BreakerState {
    if (this.#policy.state === CircuitState.Closed) return 'closed';
    return this.#policy.state === CircuitState.HalfOpen ? 'half-open' : 'open';
  }

  /** Refuses with UNAVAILABLE while open. */
  async run<Result>(call: () => Promise<Result>): Promise<Result> {
    try {
      return await this.#policy.execute(call);
    } catch (error) {
      throw isBrokenCircuitError(error) ? unavailable(`${this.name} is unavailable.`) : error;
    }
  }
}
