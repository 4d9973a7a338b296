/** A shared tier whose commands arrive late and in any order, get lost, and are undone by an old dump. */
export class FakeRedis {
  /** JSON by key. */
  entries = new Map();

  #timeline;
  #lockedUntil = new Map();

  constructor(timeline) {
    this.#timeline = timeline;
  }

  read(keys) {
    return this.#send(keys, undefined, (key) => JSON.parse(this.entries.get(key) ?? 'null') ?? undefined);
  }

  write(entries) {
    return this.#send(entries, false, ({ key, value }) => !!this.entries.set(key, JSON.stringify(value)));
  }

  claim(locks, ttlMs) {
    return this.#send(locks, true, (lock) => {
      const isFree = (this.#lockedUntil.get(lock) ?? 0) <= this.#timeline.now;
      if (isFree) this.#lockedUntil.set(lock, this.#timeline.now + ttlMs);
      return isFree;
    });
  }

  async remove(keys) {
    await this.#send(keys, undefined, (key) => this.entries.delete(key) || this.#lockedUntil.delete(key));
  }

  /** A caller that gives up gets `inTrouble` for each item, and its command still runs, later. */
  async #send(items, inTrouble, command) {
    const timeline = this.#timeline;
    if (timeline.oneIn(12)) {
      timeline.after(timeline.below(200), () => items.map(command));
      return items.map(() => inTrouble);
    }
    await timeline.travel();
    const results = items.map(command);
    await timeline.travel();
    return results;
  }
}
