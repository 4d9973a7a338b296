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

/**
 * Renditions by view (a selection with all else that shapes it) and by cached object. A changed product is
 * another object, so whether it is current is the cache's business. Whatever else was read is in the basis.
 */
export class Renditions {
  readonly #maxBytes: number;
  #byView = new Map<string, WeakMap<object, Rendition>>();
  /** Bytes kept since the last time that all were dropped. Some have been collected since. */
  #added = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  of(view: string): WeakMap<object, Rendition> {
    let kept = this.#byView.get(view);
    if (!kept) {
      kept = new WeakMap();
      this.#byView.set(view, kept);
      this.#count(512 + view.length);
    }
    return kept;
  }

  /** One that would push out many others is made anew each time. */
  keep(kept: WeakMap<object, Rendition>, value: object, rendition: Rendition): void {
    const bytes = overheadBytes + rendition.bytes.length + weigh(rendition.basis);
    if (bytes > this.#maxBytes / 128) return;
    kept.set(value, rendition);
    this.#count(bytes);
  }

  clear(): void {
    this.#byView = new Map();
    this.#added = 0;
  }

  #count(bytes: number): void {
    this.#added += bytes;
    if (this.#added > this.#maxBytes) this.clear();
  }
}
