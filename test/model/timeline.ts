import { seeded } from '../freshness/checker/random.ts';

/** Virtual time and chance. Whatever happens in a run, and in which order, follows from the seed. */
export class Timeline {
  now = 0;
  /** Latest first. */
  #events = [];

  constructor(seed) {
    Object.assign(this, seeded(seed));
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  after(ms, action) {
    const event = { at: this.now + ms, action };
    this.#events.splice(this.#events.findLastIndex(({ at }) => at > event.at) + 1, 0, event);
    return event;
  }

  sleep(ms) {
    return new Promise((resolve) => this.after(ms, resolve));
  }

  /** A message's way: mostly short, and now and then several leases long. */
  travel() {
    return this.sleep(this.below(this.oneIn(8) ? 9000 : 300) / 100);
  }

  /** Stand-ins for Node's own. A timer may fire a little early or late, as a real one does. */
  get timers() {
    return {
      setTimeout: (action, ms, ...args) =>
        this.after(Math.max(ms, 1) + (this.below(20) - 5) / 10, () => action(...args)),
      setImmediate: (action, ...args) => this.after(0, () => action(...args)),
      clearTimeout: (timer) => {
        this.#events = this.#events.filter((event) => event !== timer);
      },
    };
  }

  /** Runs events, each with all the promises that it settles, until there are none or the time is up. */
  async run(untilMs) {
    while (this.#events.length > 0 && this.now < untilMs) {
      const { at, action } = this.#events.pop();
      this.now = at;
      action();
      await new Promise(process.nextTick);
    }
  }
}
