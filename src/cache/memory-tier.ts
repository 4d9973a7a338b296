/** Roughly what a JSON value occupies on the heap. */
export function weigh(value: unknown): number {
  if (typeof value === 'string') return 24 + 2 * value.length;
  if (typeof value !== 'object' || value === null) return 8;
  let bytes = 48;
  for (const member of Object.values(value)) bytes += weigh(member);
  return bytes;
}

const shares = { protected: 0.8, largestEntry: 0.2, admitted: 1 / 16 };

/** An entry's place in a queue. It keeps that place when it is replaced, and until its turn when it is deleted. */
interface Slot<Entry, Key> {
  readonly shelf: Shelf<Entry, Key>;
  readonly key: Key;
  entry: Entry | undefined;
  bytes: number;
  wasUsed: boolean;
  queue: Queue<Entry, Key>;
  next: Slot<Entry, Key> | undefined;
}

/** The entries of one owner. Its keys need not spell the owner, so a lookup builds no string. */
export type Shelf<Entry, Key = string> = Map<Key, Slot<Entry, Key>>;

class Queue<Entry, Key> {
  bytes = 0;
  #first: Slot<Entry, Key> | undefined;
  #last: Slot<Entry, Key> | undefined;

  push(slot: Slot<Entry, Key>): void {
    if (this.#last) this.#last.next = slot;
    else this.#first = slot;
    this.#last = slot;
    slot.queue = this;
    this.bytes += slot.bytes;
  }

  shift(): Slot<Entry, Key> | undefined {
    const slot = this.#first;
    if (!slot) return undefined;
    this.#first = slot.next;
    if (!slot.next) this.#last = undefined;
    slot.next = undefined;
    this.bytes -= slot.bytes;
    return slot;
  }
}

/**
 * Two queues, bounded together in bytes. A hit only marks its entry. One that reaches the head of a queue goes to
 * the back of the protected one if it is marked, and is evicted if not. New entries start on probation, so a scan
 * of cold keys leaves the hot ones in place.
 */
export class MemoryTier<Entry extends object, Key = string> {
  readonly maxBytes: number;
  entries = 0;
  readonly #probation = new Queue<Entry, Key>();
  readonly #protected = new Queue<Entry, Key>();
  readonly #shelves = new Map<string, Shelf<Entry, Key>>();
  readonly #weigh: (entry: Entry, key: Key) => number;

  constructor(maxBytes: number, weighEntry: (entry: Entry, key: Key) => number) {
    this.maxBytes = Math.floor(maxBytes);
    this.#weigh = weighEntry;
  }

  get bytes(): number {
    return this.#protected.bytes + this.#probation.bytes;
  }

  shelfOf(owner: string): Shelf<Entry, Key> {
    const shelf = this.#shelves.get(owner) ?? new Map();
    this.#shelves.set(owner, shelf);
    return shelf;
  }

  get(shelf: Shelf<Entry, Key>, key: Key): Entry | undefined {
    const slot = shelf.get(key);
    if (slot) slot.wasUsed = true;
    return slot?.entry;
  }

  set(shelf: Shelf<Entry, Key>, key: Key, entry: Entry): void {
    const bytes = this.#weigh(entry, key);
    const old = shelf.get(key);
    if (bytes > Math.ceil(this.maxBytes * shares.largestEntry)) {
      this.delete(shelf, key);
    } else if (old) {
      this.#fill(old, entry, bytes);
      this.#makeRoom(0);
    } else {
      this.#makeRoom(bytes);
      const slot = { shelf, key, entry, bytes, wasUsed: false, queue: this.#probation, next: undefined };
      shelf.set(key, slot);
      this.#probation.push(slot);
      this.entries++;
    }
  }

  /**
   * As `set`, for an entry that is cheap to get again. A full tier takes a new key only now and then: a hot
   * one is soon in, and cold ones cost neither an eviction nor the collector's time.
   */
  offer(shelf: Shelf<Entry, Key>, key: Key, entry: Entry): void {
    const isFull = this.bytes > this.maxBytes * 0.99;
    if (!isFull || Math.random() < shares.admitted || shelf.has(key)) this.set(shelf, key, entry);
  }

  delete(shelf: Shelf<Entry, Key>, key: Key): void {
    const slot = shelf.get(key);
    if (!slot) return;
    this.#evict(slot);
    // It still weighs a little, or keys that come and go could lengthen the queue without end.
    this.#fill(slot, undefined, Math.min(slot.bytes, 100));
  }

  clear(): void {
    for (const queue of [this.#probation, this.#protected]) {
      for (let slot = queue.shift(); slot; slot = queue.shift()) this.#evict(slot);
    }
  }

  #fill(slot: Slot<Entry, Key>, entry: Entry | undefined, bytes: number): void {
    slot.queue.bytes += bytes - slot.bytes;
    slot.entry = entry;
    slot.bytes = bytes;
  }

  #makeRoom(bytes: number): void {
    while (this.bytes + bytes > this.maxBytes) {
      const isOverShare = this.#protected.bytes > this.maxBytes * shares.protected;
      const slot = (isOverShare ? undefined : this.#probation.shift()) ?? this.#protected.shift();
      if (!slot) return;
      if (slot.wasUsed) this.#protected.push(slot);
      else this.#evict(slot);
      slot.wasUsed = false;
    }
  }

  #evict({ shelf, key, entry }: Slot<Entry, Key>): void {
    if (entry && shelf.delete(key)) this.entries--;
  }
}
