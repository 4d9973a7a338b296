export interface SharedEntry {
  readonly key: string;
  /** Any JSON value. */
  readonly value: unknown;
  readonly ttlMs: number;
  /** The tenant whose quota it counts against, if the size of a catalog does not bound such entries. */
  readonly quotaOf?: string | undefined;
}

/**
 * The tier that instances share. It is never trusted and never fails: every method resolves within
 * its deadline, and trouble looks like a miss, a write that was not stored or a lock that was granted.
 * Results are in the order of the input.
 */
export interface SharedTier {
  /** Undefined for a key that is missing, out of reach or does not decode. */
  read(keys: readonly string[]): Promise<unknown[]>;
  /** False for an entry that was not stored, such as an oversized one. */
  write(entries: readonly SharedEntry[]): Promise<boolean[]>;
  /** Takes locks that expire by themselves. False only for a lock that someone is known to hold. */
  claim(locks: readonly string[], ttlMs: number): Promise<boolean[]>;
  /** Removes entries or locks. */
  remove(keys: readonly string[]): Promise<void>;
}
