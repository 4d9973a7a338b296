import { weigh } from '../cache/memory-tier.ts';
import { type Bytes, toJsonBytes } from '../graphql/bytes.ts';
import type { Basis } from './basis.ts';

/** A cached value as one selection shows it, already serialized. Its members are private, so that no size counts it twice. */
export class Rendition {
  readonly #bytes: Bytes;
  readonly #values: number;
  readonly #basis: Basis | undefined;

  constructor(bytes: Bytes, values: number, basis: Basis | undefined) {
    this.#bytes = bytes;
    this.#values = values;
    this.#basis = basis;
  }

  get bytes(): Bytes {
    return this.#bytes;
  }

  /** How many its lists hold, which counts towards the size of an answer. */
  get values(): number {
    return this.#values;
  }

  /** Undefined if it depends on nothing but the value, not even on the time. */
  get basis(): Basis | undefined {
    return this.#basis;
  }
}

/** As `JSON.stringify`, for a result that holds renditions. Response keys need no escaping. */
export function spliceRenditions(value: unknown): Bytes {
  if (typeof value !== 'object' || value === null) return toJsonBytes(value);
  if (value instanceof Rendition) return value.bytes;
  if (Array.isArray(value)) return `[${value.map(spliceRenditions).join(',')}]`;
  let members = '';
  for (const [key, member] of Object.entries(value)) {
    if (member !== undefined) members += `${members && ','}"${key}":${spliceRenditions(member)}`;
  }
  return `{${members}}`;
}

const overheadBytes = 128;

/** What a rendition shows: the name of a deferred read, or an object in the cache. */
export type Subject = string | object;

/**
 * The renditions of one view: a tenant's selection, with all else that shapes it. A changed product is another
 * object, so whether that is current is the cache's business. Whatever else was read is in the basis, and for
 * a deferred read that is everything.
 */
export class View {
  readonly #byName = new Map<string, Rendition>();
  readonly #byObject = new WeakMap<object, Rendition>();

  get(subject: Subject): Rendition | undefined {
    return typeof subject === 'string' ? this.#byName.get(subject) : this.#byObject.get(subject);
  }

  set(subject: Subject, rendition: Rendition): void {
    if (typeof subject === 'string') this.#byName.set(subject, rendition);
    else this.#byObject.set(subject, rendition);
  }
}

/** All views, which are dropped together when they have used up their room. */
export class Renditions {
  readonly #maxBytes: number;
  #views = new Map<string, View>();
  /** Bytes kept since the last time that all were dropped. Some have been collected since. */
  #added = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  viewOf(name: string): View {
    let view = this.#views.get(name);
    if (!view) {
      view = new View();
      this.#views.set(name, view);
      this.#count(768 + name.length);
    }
    return view;
  }

  /** One that would push out many others is made anew each time. */
  keep(view: View, subject: Subject, rendition: Rendition): void {
    const nameBytes = typeof subject === 'string' ? weigh(subject) : 0;
    const bytes = overheadBytes + nameBytes + rendition.bytes.length + weigh(rendition.basis);
    if (bytes > this.#maxBytes / 128) return;
    view.set(subject, rendition);
    this.#count(bytes);
  }

  clear(): void {
    this.#views = new Map();
    this.#added = 0;
  }

  #count(bytes: number): void {
    this.#added += bytes;
    if (this.#added > this.#maxBytes) this.clear();
  }
}
