import type { IncomingMessage } from 'node:http';
import type { Judge } from '../cache/copy.ts';
import { MemoryTier, weigh } from '../cache/memory-tier.ts';
import type { Reading } from '../cache/reading.ts';
import { Sightings } from '../cache/sightings.ts';
import { type Answer, minCompressedBytes } from './reply.ts';
import { isJson } from './request.ts';

export interface StoredAnswer {
  readonly answer: Answer;
  readonly scopes: readonly string[];
  readonly refreshAt: number;
  /** The judge's revision at which it is known to have been current. */
  revision: number;
}

const maxRequestBytes = 8192;

function weighStored({ answer: { body }, scopes }: StoredAnswer, key: string): number {
  const compressed = body.length < minCompressedBytes ? 0 : body.length >> 1;
  return 400 + key.length + body.length + compressed + weigh(scopes);
}

/** Whole answers to requests that repeat byte for byte. Callers must hold the lease. */
export class StoredAnswers {
  readonly memory: MemoryTier<StoredAnswer>;
  readonly #judge: Judge;
  readonly #sightings = new Sightings();

  constructor(judge: Judge, maxBytes: number) {
    this.#judge = judge;
    this.memory = new MemoryTier(maxBytes, weighStored);
  }

  /** Spells all that a query's answer depends on besides the data. Undefined for a request that is not kept. */
  keyOf(tenantId: string, req: IncomingMessage, body: Buffer): string | undefined {
    if (req.method === 'GET') return `${tenantId} GET ${req.url}`;
    const isKept = req.method === 'POST' && body.length <= maxRequestBytes && isJson(req);
    return isKept ? `${tenantId} POST ${body.toString('latin1')}` : undefined;
  }

  find(tenantId: string, key: string, now: number): StoredAnswer | undefined {
    const stored = this.memory.get(key);
    if (!stored || now >= stored.refreshAt) return undefined;
    if (!this.#judge.isUnchangedSince(tenantId, stored.scopes, stored.revision)) return undefined;
    stored.revision = this.#judge.revision;
    return stored;
  }

  /**
   * `revision` is the judge's from before the request read anything. A change that was learned while it
   * ran may or may not be in the answer, and so supersedes it.
   */
  offer(key: string, answer: Answer, reading: Reading, revision: number): void {
    if (!this.#sightings.isRepeat(key)) return;
    this.memory.set(key, { answer, scopes: reading.scopes, refreshAt: reading.refreshAt, revision });
  }
}
