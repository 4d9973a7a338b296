import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import type { SharedTier } from '../cache/shared-tier.ts';
import type { Session } from '../graphql/session.ts';
import { badRequest } from './errors.ts';
import type { Params } from './request.ts';

/** A longer query still runs, but has to be sent in full each time. */
const maxQueryBytes = 32_768;
const maxShortBytes = 2048;
const bytesPerPoint = 64;
const sharedTtlMs = 3_600_000;

/** The hash in a request's `extensions.persistedQuery`, if it has one. */
export function persistedHash({ extensions }: Params): string | undefined {
  const persisted = extensions?.persistedQuery;
  if (persisted == null) return undefined;
  const { version, sha256Hash } = Object(persisted);
  if (version === 1 && typeof sha256Hash === 'string' && /^[\da-f]{64}$/i.test(sha256Hash)) {
    return sha256Hash.toLowerCase();
  }
  throw badRequest(400, 'A persisted query needs version 1 and a sha256Hash of 64 hexadecimal digits.');
}

/**
 * The start of the hash picks one of 4,096 slots for a short text, or of 256 for a long one, so that a public
 * token cannot fill Redis with queries.
 */
const slotOf = (tenantId: string, sha256: string, isLong: boolean) =>
  `tenant:${tenantId}:query:v1:${sha256.slice(0, isLong ? 2 : 3)}`;

/** Automatic persisted queries. A text counts only if it has its hash, wherever it came from. */
export class PersistedQueries {
  readonly #shared: SharedTier | undefined;
  readonly #texts = new LRUCache<string, string>({
    maxSize: 4 * 1024 * 1024,
    sizeCalculation: (query) => 256 + query.length,
  });

  constructor(shared: SharedTier | undefined) {
    this.#shared = shared;
  }

  /** The request's text, if it can be had at once and there is nothing to register. */
  sourceOf(tenantId: string, params: Params): string | null | undefined {
    const sha256 = persistedHash(params);
    if (sha256 === undefined) return params.query;
    return params.query == null ? this.#remembered(tenantId, sha256) : undefined;
  }

  #remembered(tenantId: string, sha256: string): string | undefined {
    return this.#texts.get(sha256 + tenantId);
  }

  /** Refuses in the words that make a client send the text. */
  async find({ tenant, reads }: Session, sha256: string): Promise<string> {
    const remembered = this.#remembered(tenant.id, sha256);
    if (remembered !== undefined) return remembered;
    reads.charge(1);
    const texts = await this.#shared?.read([false, true].map((isLong) => slotOf(tenant.id, sha256, isLong)));
    const query = texts?.find((text) => typeof text === 'string' && hash('sha256', text) === sha256);
    if (typeof query !== 'string') {
      throw badRequest(200, 'PersistedQueryNotFound', 'PERSISTED_QUERY_NOT_FOUND');
    }
    this.#texts.set(sha256 + tenant.id, query);
    return query;
  }

  async register({ tenant, reads }: Session, sha256: string, query: string): Promise<void> {
    if (hash('sha256', query) !== sha256) {
      throw badRequest(400, 'The sha256Hash is not that of the query.', 'PERSISTED_QUERY_MISMATCH');
    }
    const bytes = Buffer.byteLength(query);
    if (bytes > maxQueryBytes) return;
    reads.charge(Math.ceil(bytes / bytesPerPoint));
    this.#texts.set(sha256 + tenant.id, query);
    const key = slotOf(tenant.id, sha256, bytes > maxShortBytes);
    await this.#shared?.write([{ key, value: query, ttlMs: sharedTtlMs }]);
  }
}
