export const colours = ['red', 'blue'];
export const brands = ['Acme', 'Bolt'];
export const sizes = ['S', 'M', 'L'];

/** A row's price is that of its cheapest variant. All prices have the same length. */
export const priceOf = (row) => row.variants.map(({ price }) => price).sort()[0];

/**
 * A few products that one writer changes, one change at a time, and every state that they have been in.
 * A state is a Map from key to row. A row that has no variants of its own has one with its key.
 * Keys, slugs and categories start with the shelf's name.
 */
export class Shelf {
  readonly tenant: string;
  readonly name: string;
  readonly keys: string[];
  readonly slugs: string[];
  readonly categories: string[];
  /** Oldest first. Reads that begin after a version's `dueAt` must show it or a later one. */
  readonly #versions = [{ state: new Map(), shown: new Map(), dueAt: -Infinity }];

  /** The keys of the products with a brand and variants. */
  readonly richKeys: string[];

  constructor(tenant: string, name: string, isFlat = false) {
    const named = (suffixes: string) => [...suffixes].map((suffix) => `${name}-${suffix}`);
    this.tenant = tenant;
    this.name = name;
    this.keys = named('123456');
    this.richKeys = isFlat ? [] : named('456');
    this.slugs = named('xyz');
    this.categories = named('ab');
  }

  get state() {
    return this.#versions.at(-1).state;
  }

  /** Call it before the write is sent. Call what it returns once the write is acknowledged or committed. */
  begin(state) {
    const version = {
      state,
      shown: new Map([...state].filter(([, row]) => row.status === 'ACTIVE')),
      dueAt: Infinity,
    };
    this.#versions.push(version);
    return (graceMs: number) => {
      version.dueAt = performance.now() + graceMs;
    };
  }

  /** The states that a read which began at `startedAt`, and ends now, may show. They have no drafts. */
  statesSince(startedAt: number) {
    const due = this.#versions.findLastIndex(({ dueAt }) => dueAt <= startedAt);
    return this.#versions.slice(due).map(({ shown }) => shown);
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
    const repriced = row && kind === 'price';
    const rows = repriced
      ? [...new Set([row, random.pick([...state.values()])])].map((old) => this.repriced(old, random))
      : [row ? this.#edited(row, fresh, random) : fresh];
    for (const written of rows) state.set(written.key, written);
    return { kind: repriced ? 'price' : 'upsert', keys: rows.map((written) => written.key), rows, state };
  }

  /** With a new price for one of its variants. */
  repriced(row, random) {
    const place = random.below(row.variants.length);
    return {
      ...row,
      variants: row.variants.with(place, { ...row.variants[place], price: this.#newPrice(random) }),
    };
  }

  /** Its name and prices hold the version, so that an old one never comes round again. */
  newRow(key: string, random) {
    const isRich = this.richKeys.includes(key);
    const variantKeys = isRich
      ? [...'123'].toSpliced(random.below(4), 1).map((suffix) => `${key}.${suffix}`)
      : [key];
    const firstSize = random.below(sizes.length);
    return {
      key,
      // Padded, so that every collation gives one order.
      name: `${random.pick(colours)} ${String(this.#versions.length).padStart(7, '0')}`,
      slug: random.pick([...this.slugs, null]),
      category: random.pick(this.categories),
      status: random.below(5) === 0 ? 'DRAFT' : 'ACTIVE',
      brand: isRich ? random.pick(brands) : null,
      variants: variantKeys.map((variantKey, place) => ({
        key: variantKey,
        size: isRich ? sizes[(firstSize + place) % sizes.length] : null,
        inStock: random.pick([true, false]),
        price: this.#newPrice(random),
      })),
    };
  }

  #edited(row, fresh, random) {
    const field = random.pick(['name', 'slug', 'category', 'status', 'brand', 'variants', 'inStock']);
    if (field !== 'inStock') return { ...row, [field]: fresh[field] };
    const [first] = row.variants;
    return { ...row, variants: row.variants.with(0, { ...first, inStock: !first.inStock }) };
  }

  #newPrice(random) {
    return `${1 + random.below(9)}${String(this.#versions.length).padStart(7, '0')}.${10 + random.below(90)}`;
  }
}
