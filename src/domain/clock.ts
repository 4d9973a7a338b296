export interface Clock {
  /** Milliseconds that never go back, but may stand still while the machine is suspended. */
  monotonic(): number;
  /** Milliseconds since 1970. */
  wall(): number;
}

export const systemClock: Clock = { monotonic: () => performance.now(), wall: () => Date.now() };
