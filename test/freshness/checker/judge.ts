import { tokenFor } from '../../support/gateway.ts';

/** How a probe is asked. GET revalidates its last answer, and `explain` learns which tier answered. */
export const styles = ['post', 'post', 'get', 'get', 'explain'];

const count = (tally, name: string) => {
  tally[name] = (tally[name] ?? 0) + 1;
};

/** Sends requests, judges what they read, and keeps the score. */
export class Judge {
  readonly counts = { reads: 0, notModified: 0, mutations: 0, sqlWrites: 0 };
  /** Facts judged, by what they were about. */
  readonly facts = {};
  /** The tiers that answered the explained lookups. */
  readonly tiers = {};
  /** Failed requests and statements, by error code. */
  readonly failures = {};
  readonly stale = [];
  readonly #tokens = new Map();
  /** The last answer with an ETag to each probe, from whichever instance gave it. */
  readonly #validated = new Map();

  fail(code: string) {
    count(this.failures, code);
  }

  /** Undefined if it failed. */
  async send(url: string, tenant: string, { body, headers = {} }) {
    if (!this.#tokens.has(tenant)) this.#tokens.set(tenant, tokenFor(tenant));
    const authorization = `Bearer ${await this.#tokens.get(tenant)}`;
    try {
      const startedAt = performance.now();
      const response = await fetch(url, {
        method: body ? 'POST' : 'GET',
        body: body && JSON.stringify(body),
        headers: { authorization, 'content-type': 'application/json', ...headers },
        signal: AbortSignal.timeout(30_000),
      });
      if (response.status === 304) return { startedAt, isNotModified: true };
      const { data, errors, extensions } = await response.json();
      if (errors) return this.fail(errors[0].extensions.code);
      if (extensions?.degraded) return this.fail('degraded');
      return { startedAt, data, extensions, etag: response.headers.get('etag') };
    } catch (error) {
      return this.fail(error.name === 'TimeoutError' ? 'timeout' : 'disconnected');
    }
  }

  /** Whether the read was answered. */
  async read(instance, probe, style: string) {
    const query = `query ${style === 'explain' ? '@explain' : ''} { ${probe.selection} }`;
    const held = this.#validated.get(probe);
    const { shelf } = probe;
    const reply = await (style === 'get'
      ? this.send(`${instance.url}?${new URLSearchParams({ query })}`, shelf.tenant, {
          headers: held ? { 'if-none-match': held.etag } : {},
        })
      : this.send(instance.url, shelf.tenant, { body: { query } }));
    if (!reply) return false;
    this.counts.reads++;
    if (reply.isNotModified) this.counts.notModified++;
    if (reply.etag) this.#validated.set(probe, reply);
    for (const { tier } of reply.extensions?.explain?.lookups ?? []) count(this.tiers, tier);

    const states = shelf.statesSince(reply.startedAt);
    for (const { about, seen, expected, agree } of probe.facts((reply.isNotModified ? held : reply).data)) {
      count(this.facts, about);
      const allowed = states.map(expected);
      if (allowed.some((value) => agree(seen, value, states))) continue;
      const { isNotModified = false } = reply;
      this.stale.push({
        instance: instance.name,
        tenant: shelf.tenant,
        query,
        isNotModified,
        about,
        seen,
        allowed,
      });
    }
    return true;
  }
}
