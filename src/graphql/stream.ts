import { hash } from 'node:crypto';
import type { ExecutionResult } from 'graphql';
import type { Seen } from '../catalog/topics.ts';

/** The only numbers in an event are view counts, and those are no change to a product. */
const withoutCounts = (_: string, value: unknown) => (typeof value === 'number' ? null : value);

/** What a session keeps while it serves a subscription. */
export class Stream {
  /** The lookups that have gone into the present event. */
  seen: Seen[] = [];
  /** Call it when the connection is gone. */
  readonly close: () => void;
  /** By key, a digest of what was last sent. */
  readonly #sent = new Map<string, string>();
  #event = { key: '', state: '' };

  constructor(close: () => void) {
    this.close = close;
  }

  /** `state` names all that any token may now see of the product, whether or not this one selects it. */
  begin(key: string, state: string): void {
    this.#event = { key, state };
  }

  /**
   * Whether the present event differs from its key's last one. Cached values also hold drafts and future sales,
   * and an event that came only because those changed would give them away.
   */
  isNews(result: ExecutionResult): boolean {
    const { key, state } = this.#event;
    const digest = hash('sha256', state + JSON.stringify(result, withoutCounts), 'base64url');
    const isNews = this.#sent.get(key) !== digest;
    this.#sent.set(key, digest);
    return isNews;
  }
}
