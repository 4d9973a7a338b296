import { LRUCache } from 'lru-cache';

/** Roughly what a JSON value occupies on the heap. */
export function weigh(value: unknown): number {
  if (typeof value === 'string') return 24 + 2 * value.length;
  if (typeof value !== 'object' || value === null) return 8;
  let bytes = 48;
  for (const member of Object.values(value)) bytes += weigh(member);
  return bytes;
}

/**
 * A segmented LRU bounded in bytes. An entry becomes protected on its second use, and new entries evict
 * only unprotected ones, so a scan of cold keys leaves the hot ones in place.
 */
export class MemoryTier<Entry extends object> {
  readonly maxBytes: number;
  readonly #protected: LRUCache<string, Entry>;
  readonly #probation: LRUCache<string, Entry>;

  constructor(maxBytes: number, sizeCalculation: (entry: Entry, key: string) => number) {
    this.maxBytes = Math.floor(maxBytes);
    const shared = { sizeCalculation, maxEntrySize: Math.ceil(maxBytes / 5) };
    this.#protected = new LRUCache({ ...shared, maxSize: Math.ceil(maxBytes * 0.8) });
    this.#probation = new LRUCache({ ...shared, maxSize: this.maxBytes });
  }

  get bytes(): number {
    return this.#protected.calculatedSize + this.#probation.calculatedSize;
  }

  get entries(): number {
    return this.#protected.size + this.#probation.size;
  }

  get(key: string): Entry | undefined {
    const hot = this.#protected.get(key);
    if (hot) return hot;
    const entry = this.#probation.peek(key);
    if (entry) {
      this.#probation.delete(key);
      this.#protected.set(key, entry);
    }
    return entry;
  }

  set(key: string, entry: Entry): void {
    (this.#protected.has(key) ? this.#protected : this.#probation).set(key, entry);
    while (this.bytes > this.maxBytes && this.#probation.pop());
  }

  delete(key: string): void {
    if (!this.#protected.delete(key)) this.#probation.delete(key);
  }

  clear(): void {
    this.#protected.clear();
    this.#probation.clear();
  }
}
