export const leaseMs = 25;
export const colours = ['red', 'blue'];

/**
 * A few products that one writer changes, one change at a time, and every state that they have been in.
 * A state is a Map from key to row. Keys, slugs and categories start with the shelf's name.
 */
export class Shelf {
  readonly tenant: string;
  readonly name: string;
  readonly keys: string[];
  readonly slugs: string[];
  readonly categories: string[];
  /** Oldest first. Reads that begin after a version's `dueAt` must show it or a later one. */
  readonly #versions = [{ state: new Map(), dueAt: -Infinity }];

  constructor(tenant: string, name: string) {
    const named = (suffixes: string) => [...suffixes].map((suffix) => `${name}-${suffix}`);
    this.tenant = tenant;
    this.name = name;
    this.keys = named('123456');
    this.slugs = named('xyz');
    this.categories = named('ab');
  }

  get state() {
    return this.#versions.at(-1).state;
  }

  /** Call it before the write is sent. Call what it returns once the write is acknowledged or committed. */
  begin(state) {
    const version = { state, dueAt: Infinity };
    this.#versions.push(version);
    return (graceMs: number) => {
      version.dueAt = performance.now() + graceMs;
    };
  }

  /** The states that a read which began at `startedAt`, and ends now, may show. */
  statesSince(startedAt: number) {
    const due = this.#versions.findLastIndex(({ dueAt }) => dueAt <= startedAt);
    return this.#versions.slice(due).map(({ state }) => state);
  }

  /** A change, and the state after it. Applying one twice does no harm, so a failed write can be retried. */
  nextChange(random, kind = random.pick(['price', 'price', 'edit', 'edit', 'presence'])) {
    const key = random.pick(this.keys);
    const row = this.state.get(key);
    const state = new Map(this.state);
    if (row && kind === 'presence') {
      state.delete(key);
      return { kind: 'delete', keys: [key], rows: [], state };
    }
    const fresh = this.newRow(key, random);
    const field = random.pick(['name', 'slug', 'category', 'inStock']);
    const repriced = row && kind === 'price';
    const rows = repriced
      ? [...new Set([row, random.pick([...state.values()])])].map((old) => ({
          ...old,
          price: this.newRow(old.key, random).price,
        }))
      : [row ? { ...row, [field]: fresh[field] } : fresh];
    for (const written of rows) state.set(written.key, written);
    return { kind: repriced ? 'price' : 'upsert', keys: rows.map((written) => written.key), rows, state };
  }

  /** Its name and price hold the version, so that an old one never comes round again. */
  newRow(key: string, random) {
    const version = this.#versions.length;
    return {
      key,
      name: `${random.pick(colours)} ${version}`,
      slug: random.pick([...this.slugs, null]),
      category: random.pick(this.categories),
      inStock: random.pick([true, false]),
      price: `${1 + random.below(9)}${String(version).padStart(7, '0')}.${10 + random.below(90)}`,
    };
  }
}
