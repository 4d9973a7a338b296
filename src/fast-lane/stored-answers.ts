import { crc32 } from 'node:zlib';
import { MemoryTier, type Shelf, weigh } from '../cache/memory-tier.ts';
import { RepeatDetector } from '../cache/repeat-detector.ts';
import type { Dependencies } from '../cache/request-reads.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import { type Answer, minCompressedBytes } from '../graphql/answer.ts';
import { Basis } from './basis.ts';

/** All that a query's answer depends on besides the data. */
export class AnswerKey {
  readonly tenantId: string;
  /** A GET's URL, or a POST's body. */
  readonly content: string | Buffer;
  /** What the token may see beyond what every token of the tenant may. */
  readonly rights: string;
  /** Far cheaper to look up than the text, and small enough for V8 to keep unboxed. */
  readonly checksum: number;

  constructor(tenantId: string, content: string | Buffer, rights: string) {
    this.tenantId = tenantId;
    this.content = content;
    this.rights = rights;
    this.checksum = crc32(content, crc32(tenantId + rights)) >>> 2;
  }

  get isGet(): boolean {
    return typeof this.content === 'string';
  }

  get text(): string {
    return typeof this.content === 'string' ? this.content : this.content.toString('latin1');
  }
}

export interface StoredAnswer extends Pick<AnswerKey, 'tenantId' | 'rights' | 'isGet' | 'text'> {
  readonly answer: Answer;
  readonly basis: Basis;
}

function weighStored({ answer: { body }, basis, text, rights }: StoredAnswer): number {
  const compressed = body.length < minCompressedBytes ? 0 : body.length >> 1;
  return 300 + text.length + rights.length + body.length + compressed + weigh(basis.scopes);
}

/** Whole answers to requests that repeat byte for byte. Callers must hold the lease. */
export class StoredAnswers {
  readonly memory: MemoryTier<StoredAnswer, number>;
  readonly #shelf: Shelf<StoredAnswer, number> = new Map();
  readonly #known: KnownChanges;
  readonly #repeats = new RepeatDetector();

  constructor(known: KnownChanges, maxBytes: number) {
    this.#known = known;
    this.memory = new MemoryTier(maxBytes, weighStored);
  }

  find(key: AnswerKey, now: number): StoredAnswer | undefined {
    const stored = this.memory.get(this.#shelf, key.checksum);
    // Anyone can make two checksums agree.
    if (stored?.tenantId !== key.tenantId || stored.rights !== key.rights) return undefined;
    if (stored.isGet !== key.isGet || stored.text !== key.text) return undefined;
    return stored.basis.holds(this.#known, key.tenantId, now) ? stored : undefined;
  }

  /** `revision` is from before the request read anything. */
  offer(key: AnswerKey, answer: Answer, read: Dependencies, revision: number): void {
    if (!this.#repeats.isRepeat(key.checksum)) return;
    const { checksum, tenantId, rights, isGet, text } = key;
    this.memory.set(this.#shelf, checksum, {
      tenantId,
      rights,
      isGet,
      text,
      answer,
      basis: new Basis(read, revision),
    });
  }
}
