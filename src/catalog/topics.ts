import { hash } from 'node:crypto';
import type { Cache } from '../cache/cache.ts';
import { RequestReads } from '../cache/request-reads.ts';
import type { Clock } from '../domain/clock.ts';
import { Refusal, unavailable } from '../domain/errors.ts';
import type { KnownChanges } from '../freshness/known-changes.ts';
import type { Tenant } from '../postgres/catalog/tenant.ts';
import type { Watch } from './watch.ts';

/** One lookup that went into an event. */
export interface Seen {
  readonly cache: Cache<Tenant, unknown, unknown>;
  readonly args: unknown;
  readonly value: unknown;
}

/** One key of one watch. */
export interface Follower {
  readonly watch: Watch;
  readonly key: string;
  topics: readonly Topic[];
  /** The round of rereading during or after which it last said what it saw. */
  round: number;
}

/** One lookup that events were made from. It keeps digests, so that no value outlives the memory tier. */
interface Topic extends Omit<Seen, 'value'> {
  readonly name: string;
  /** With the digest of the value that each saw. */
  readonly followers: Map<Follower, string>;
  /** As last reread, while every follower has seen that or is due an event. */
  digest: string | undefined;
  scopes: readonly string[];
  endsAt: number;
}

export interface TopicsOptions {
  readonly known: KnownChanges;
  readonly clock: Clock;
  /** Takes the lease, and gives the tenant as it then is. */
  readonly renew: () => Promise<Tenant>;
  /** Called for each topic that is added, and may refuse it. */
  readonly takeRoom: () => void;
  readonly freeRoom: () => void;
}

const roundSize = 1000;
const digests = new WeakMap<object, string>();

function digestOf(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  const digest = digests.get(value) ?? hash('sha256', JSON.stringify(value), 'base64url');
  digests.set(value, digest);
  return digest;
}

/**
 * What one tenant's subscribers were last shown. A lookup that may have changed is reread once, however many
 * follow it, and only those who saw something else are woken.
 */
export class Topics {
  readonly #options: TopicsOptions;
  readonly #byName = new Map<string, Topic>();
  readonly #byScope = new Map<string, Set<Topic>>();
  readonly #doubted = new Set<Topic>();
  #round = 0;
  #isRereading = false;

  constructor(options: TopicsOptions) {
    this.#options = options;
  }

  get isEmpty(): boolean {
    return this.#byName.size === 0;
  }

  /**
   * Replaces what the follower follows. What it saw may be out of date already. Gives a refusal if
   * there was no room to follow all of it.
   */
  follow(follower: Follower, seen: readonly Seen[]): Refusal | undefined {
    const before = follower.topics;
    follower.round = this.#round;
    const digestsSeen = new Map<Topic, string>();
    let refusal: Refusal | undefined;
    try {
      for (const lookup of seen) {
        const topic = this.#topicOf(lookup);
        const digest = digestOf(lookup.value);
        // An event that saw two values has at least one wrong.
        digestsSeen.set(topic, (digestsSeen.get(topic) ?? digest) === digest ? digest : '');
      }
    } catch (error) {
      refusal = error as Refusal;
    }
    for (const [topic, digest] of digestsSeen) {
      topic.followers.set(follower, digest);
      if (digest !== topic.digest) this.#recheck(topic);
    }
    follower.topics = [...digestsSeen.keys()];
    for (const topic of before) {
      if (digestsSeen.has(topic)) continue;
      topic.followers.delete(follower);
      if (topic.followers.size === 0) this.#drop(topic);
    }
    return refusal;
  }

  /** Null stands for every scope. */
  doubt(scopes: readonly string[] | null): void {
    if (!scopes) for (const topic of this.#byName.values()) this.#doubt(topic);
    else for (const scope of scopes) for (const topic of this.#byScope.get(scope) ?? []) this.#doubt(topic);
  }

  #topicOf({ cache, args }: Seen): Topic {
    const name = `${cache.kind.name}:${cache.kind.id(args)}`;
    let topic = this.#byName.get(name);
    if (!topic) {
      this.#options.takeRoom();
      topic = { name, cache, args, followers: new Map(), digest: undefined, scopes: [], endsAt: Infinity };
      this.#byName.set(name, topic);
    }
    return topic;
  }

  #drop(topic: Topic): void {
    this.#index(topic, []);
    this.#byName.delete(topic.name);
    this.#options.freeRoom();
    this.#doubted.delete(topic);
  }

  #index(topic: Topic, scopes: readonly string[]): void {
    for (const scope of topic.scopes) {
      const topics = this.#byScope.get(scope);
      if (topics?.delete(topic) && topics.size === 0) this.#byScope.delete(scope);
    }
    topic.scopes = scopes;
    for (const scope of scopes) this.#byScope.set(scope, (this.#byScope.get(scope) ?? new Set()).add(topic));
  }

  /** Has each follower compared, even if the value turns out as it was. */
  #recheck(topic: Topic): void {
    topic.digest = undefined;
    this.#doubt(topic);
  }

  #doubt(topic: Topic): void {
    this.#doubted.add(topic);
    if (this.#isRereading) return;
    this.#isRereading = true;
    setImmediate(() => this.#rereadSome());
  }

  /** One round at a time, so that other requests are answered in between. */
  async #rereadSome(): Promise<void> {
    const topics: Topic[] = [];
    for (const topic of this.#doubted) {
      this.#doubted.delete(topic);
      if (topics.push(topic) === roundSize) break;
    }
    this.#round++;
    const tenant = this.#options.renew();
    tenant.catch(() => {});
    await Promise.all(
      topics.map((topic) =>
        tenant.then((current) => this.#reread(current, topic)).catch((error) => this.#fail(topic, error)),
      ),
    );
    this.#isRereading = this.#doubted.size > 0;
    if (this.#isRereading) setImmediate(() => this.#rereadSome());
  }

  async #reread(tenant: Tenant, topic: Topic): Promise<void> {
    const { known, clock } = this.#options;
    const { cache, args, followers } = topic;
    const { revision } = known;
    const reads = new RequestReads(clock.wall(), () => {});
    let value = cache.peek(tenant, args, reads);
    if (value === undefined) [value] = await cache.load(tenant, [args], reads);
    if (value instanceof Error) throw value;
    if (followers.size === 0) return;

    const { scopes, endsAt } = reads;
    this.#index(topic, scopes);
    // A change to a scope that this reading only just found was not looked out for.
    if (!known.isUnchangedSince(tenant.id, scopes, revision)) this.#doubt(topic);
    const digest = digestOf(value);
    if (digest === topic.digest && endsAt === topic.endsAt) return;
    topic.digest = digest;
    topic.endsAt = endsAt;
    for (const [{ watch, key, round }, seen] of followers) {
      if (seen === digest) watch.markAt(key, endsAt);
      // What it saw may be newer than this reading.
      else if (round === this.#round) this.#recheck(topic);
      else watch.mark([key]);
    }
  }

  /** Silence would tell its followers that their prices stand. */
  #fail({ followers }: Topic, error: unknown): void {
    const reason = error instanceof Refusal ? error : unavailable('A product could not be read.', error);
    for (const { watch } of followers.keys()) watch.end(reason);
  }
}
