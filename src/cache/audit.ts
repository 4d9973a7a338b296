import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../domain/log.ts';
import type { Copy } from './copy.ts';
import type { Tiers } from './fill.ts';
import { cacheKey, type Kind, type Owner } from './kind.ts';

export interface AuditOptions {
  readonly tiers: Tiers;
  /** Resolves once all that has been committed by now is known. */
  readonly catchUp: () => Promise<void>;
  /** Drops whatever was built from a wrong copy. */
  readonly onMismatch: () => void;
  readonly log: Log;
}

export interface Sample<Args, Value> {
  readonly args: Args;
  readonly copy: Copy<Value>;
}

const maxWaiting = 64;

/** Compares cached copies with Postgres, one statement at a time, and evicts those that are current yet wrong. */
export class Audit {
  checked = 0;
  mismatches = 0;

  readonly #options: AuditOptions;
  readonly #waiting = new Set<string>();
  #last: Promise<void> = Promise.resolve();

  constructor(options: AuditOptions) {
    this.#options = options;
  }

  check<Tenant extends Owner, Args, Value>(
    tenant: Tenant,
    kind: Kind<Tenant, Args, Value>,
    samples: readonly Sample<Args, Value>[],
  ): void {
    if (kind.isApproximate || this.#waiting.size >= maxWaiting) return;
    const batch = samples
      .map((sample) => ({ ...sample, key: cacheKey(tenant, kind, kind.id(sample.args)) }))
      .filter(({ key }) => !this.#waiting.has(key) && this.#waiting.add(key));
    if (batch.length === 0) return;
    this.#last = this.#last
      .then(async () => {
        const { stamp, value } = await kind.select(
          tenant,
          batch.map(({ args }) => args),
          true,
        );
        for (const [index, { key, copy }] of batch.entries()) {
          const truth = value[index]?.value ?? null;
          if (stamp.epoch === copy.stamp.epoch) await this.#compare(tenant.id, kind, key, copy, truth);
        }
      })
      // A sample that Postgres was too busy for says nothing either way.
      .catch(() => {})
      .finally(() => {
        for (const { key } of batch) this.#waiting.delete(key);
      });
  }

  async #compare<Value>(
    tenantId: string,
    kind: Pick<Kind<Owner, unknown, Value>, 'asOf'>,
    key: string,
    copy: Copy<Value>,
    truth: Value | null,
  ): Promise<void> {
    const { tiers, catchUp, onMismatch, log } = this.#options;
    const present = (value: Value | null) =>
      value !== null && kind.asOf ? kind.asOf(value, tiers.known.now) : value;
    const agrees = () => isDeepStrictEqual(present(copy.value), present(truth));
    if (!agrees()) {
      // The difference may be a commit, or a moment in time, that no poll has brought yet.
      await catchUp();
      if (!copy.isCurrent(tiers.known, tenantId)) return;
    }
    if (agrees()) {
      this.checked++;
      return;
    }
    // Redis first, or a read in between would bring the wrong copy back into memory.
    await tiers.shared?.remove([key]);
    tiers.memory.delete(key);
    onMismatch();
    this.checked++;
    this.mismatches++;
    log.error({ key }, 'Audit mismatch: a cached copy differed from Postgres, and was evicted');
  }
}
