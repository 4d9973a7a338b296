import type { Product } from '../domain/product.ts';
import type { Bytes } from '../graphql/bytes.ts';

/** A product as one selection shows it, already serialized. */
export type Rendition = Bytes;

/** Longer ones are made anew each time. */
const maxRenditionBytes = 4096;
const overheadBytes = 96;

/**
 * Renditions by view (a selection with all else that shapes it) and by product object. A changed product is
 * another object, so nothing here is ever invalidated: whether a product is current is the cache's business.
 */
export class Renditions {
  readonly #maxBytes: number;
  #byView = new Map<string, WeakMap<Product, Rendition>>();
  /** Bytes kept since the last time that all were dropped. Some have been collected since. */
  #added = 0;

  constructor(maxBytes: number) {
    this.#maxBytes = maxBytes;
  }

  of(view: string): WeakMap<Product, Rendition> {
    let kept = this.#byView.get(view);
    if (!kept) {
      kept = new WeakMap();
      this.#byView.set(view, kept);
      this.#count(512 + view.length);
    }
    return kept;
  }

  keep(kept: WeakMap<Product, Rendition>, product: Product, rendition: Rendition): void {
    if (rendition.length > maxRenditionBytes) return;
    kept.set(product, rendition);
    this.#count(overheadBytes + rendition.length);
  }

  #count(bytes: number): void {
    this.#added += bytes;
    if (this.#added <= this.#maxBytes) return;
    this.#byView = new Map();
    this.#added = 0;
  }
}
