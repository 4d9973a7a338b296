import { LRUCache } from 'lru-cache';

/** Roughly what a JSON value occupies on the heap. */
export function weigh(value: unknown): number {
  if (typeof value === 'string') return 24 + 2 * value.length;
  if (typeof value !== 'object' || value === null) return 8;
  let bytes = 48;
  for (const member of Object.values(value)) bytes += weigh(member);
  return bytes;
}

const admittedShare = 1 / 16;

/**
 * A segmented LRU bounded in bytes. An entry becomes protected on its second use, and new entries evict
 * only unprotected ones, so a scan of cold keys leaves the hot ones in place.
 */
export class MemoryTier<Entry extends object, Key extends string | number = string> {
  readonly maxBytes: number;
  readonly #protected: LRUCache<Key, Entry>;
  readonly #probation: LRUCache<Key, Entry>;
  readonly #weigh: (entry: Entry, key: Key) => number;
  #shortcuts = new WeakMap<object, Map<string, Entry>>();
  #addedSinceShortcuts = 0;

  constructor(maxBytes: number, sizeCalculation: (entry: Entry, key: Key) => number) {
    this.maxBytes = Math.floor(maxBytes);
    this.#weigh = sizeCalculation;
    const shared = { maxEntrySize: Math.ceil(maxBytes / 5) };
    this.#protected = new LRUCache({ ...shared, maxSize: Math.ceil(maxBytes * 0.8) });
    this.#probation = new LRUCache({ ...shared, maxSize: this.maxBytes });
  }

  get bytes(): number {
    return this.#protected.calculatedSize + this.#probation.calculatedSize;
  }

  get entries(): number {
    return this.#protected.size + this.#probation.size;
  }

  get(key: Key): Entry | undefined {
    const hot = this.#protected.get(key);
    if (hot) return hot;
    const entry = this.#probation.peek(key);
    if (entry) {
      this.#probation.delete(key);
      this.#protected.set(key, entry, { size: this.#weigh(entry, key) });
    }
    return entry;
  }

  /**
   * Where `owner` may note entries that it got, under names that are cheaper to look up than whole keys.
   * A shortcut may lead to an entry that has since been replaced or evicted, but never to a deleted one.
   * All are dropped as new entries come in, so that they hold little memory and hot entries count as used.
   */
  shortcutsOf(owner: object): Map<string, Entry> {
    let shortcuts = this.#shortcuts.get(owner);
    if (!shortcuts) {
      shortcuts = new Map();
      this.#shortcuts.set(owner, shortcuts);
    }
    return shortcuts;
  }

  set(key: Key, entry: Entry): void {
    const size = this.#weigh(entry, key);
    (this.#protected.has(key) ? this.#protected : this.#probation).set(key, entry, { size });
    this.#addedSinceShortcuts += size;
    if (this.#addedSinceShortcuts > this.maxBytes / 16) this.#dropShortcuts();
    while (this.bytes > this.maxBytes && this.#probation.pop());
  }

  /**
   * As `set`, for an entry that is cheap to get again. A full tier takes a new key only now and then: a hot
   * one is soon in, and cold ones cost neither an eviction nor the collector's time.
   */
  offer(key: Key, entry: Entry): void {
    const isFull = this.bytes > this.maxBytes * 0.99;
    const isWanted = !isFull || Math.random() < admittedShare;
    if (isWanted || this.#protected.has(key) || this.#probation.has(key)) this.set(key, entry);
  }

  delete(key: Key): void {
    if (!this.#protected.delete(key)) this.#probation.delete(key);
    this.#dropShortcuts();
  }

  clear(): void {
    this.#protected.clear();
    this.#probation.clear();
    this.#dropShortcuts();
  }

  #dropShortcuts(): void {
    this.#shortcuts = new WeakMap();
    this.#addedSinceShortcuts = 0;
  }
}
