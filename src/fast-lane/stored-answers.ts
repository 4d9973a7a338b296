import type { IncomingMessage } from 'node:http';
import { crc32 } from 'node:zlib';
import type { Judge } from '../cache/copy.ts';
import { MemoryTier, weigh } from '../cache/memory-tier.ts';
import type { Reading } from '../cache/reading.ts';
import { Sightings } from '../cache/sightings.ts';
import { methodOf } from '../http/negotiation.ts';
import { type Answer, minCompressedBytes } from '../http/reply.ts';
import { isJson } from '../http/request.ts';

/** All that a query's answer depends on besides the data. */
export class Question {
  readonly tenantId: string;
  /** A GET's URL, or a POST's body. */
  readonly content: string | Buffer;
  /** Far cheaper to look up than the text, and small enough for V8 to keep unboxed. */
  readonly checksum: number;

  constructor(tenantId: string, content: string | Buffer) {
    this.tenantId = tenantId;
    this.content = content;
    this.checksum = crc32(content, crc32(tenantId)) >>> 2;
  }

  get isGet(): boolean {
    return typeof this.content === 'string';
  }

  get text(): string {
    return typeof this.content === 'string' ? this.content : this.content.toString('latin1');
  }
}

export interface StoredAnswer extends Pick<Question, 'tenantId' | 'isGet' | 'text'> {
  readonly answer: Answer;
  readonly scopes: readonly string[];
  readonly refreshAt: number;
  /** By the judge's clock. */
  readonly endsAt: number;
  /** The judge's revision at which it is known to have been current. */
  revision: number;
}

const maxRequestBytes = 8192;

/** Undefined for a request whose answer is not kept. */
export function questionOf(tenantId: string, req: IncomingMessage, body: Buffer): Question | undefined {
  if (methodOf(req) === 'GET') return new Question(tenantId, req.url ?? '');
  const isKept = req.method === 'POST' && body.length <= maxRequestBytes && isJson(req);
  return isKept ? new Question(tenantId, body) : undefined;
}

function weighStored({ answer: { body }, scopes, text }: StoredAnswer): number {
  const compressed = body.length < minCompressedBytes ? 0 : body.length >> 1;
  return 300 + text.length + body.length + compressed + weigh(scopes);
}

/** Whole answers to requests that repeat byte for byte. Callers must hold the lease. */
export class StoredAnswers {
  readonly memory: MemoryTier<StoredAnswer, number>;
  readonly #judge: Judge;
  readonly #sightings = new Sightings();

  constructor(judge: Judge, maxBytes: number) {
    this.#judge = judge;
    this.memory = new MemoryTier(maxBytes, weighStored);
  }

  find(question: Question, now: number): StoredAnswer | undefined {
    const { tenantId } = question;
    const stored = this.memory.get(question.checksum);
    if (!stored || now >= stored.refreshAt || stored.endsAt <= this.#judge.now) return undefined;
    // Anyone can make two checksums agree.
    if (stored.tenantId !== tenantId || stored.isGet !== question.isGet || stored.text !== question.text) {
      return undefined;
    }
    if (!this.#judge.isUnchangedSince(tenantId, stored.scopes, stored.revision)) return undefined;
    stored.revision = this.#judge.revision;
    return stored;
  }

  /**
   * `revision` is the judge's from before the request read anything. A change that was learned while it
   * ran may or may not be in the answer, and so supersedes it.
   */
  offer(question: Question, answer: Answer, reading: Reading, revision: number): void {
    if (!this.#sightings.isRepeat(question.checksum)) return;
    const { checksum, tenantId, isGet, text } = question;
    const { scopes, refreshAt, endsAt } = reading;
    this.memory.set(checksum, { tenantId, isGet, text, answer, scopes, refreshAt, endsAt, revision });
  }
}
