import { isDeepStrictEqual } from 'node:util';
import type { Log } from '../domain/log.ts';
import type { Copy } from './copy.ts';
import type { Tiers } from './fill.ts';
import { type Kind, keyPrefix, type Owner } from './kind.ts';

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
/** A warm read costs the same whatever it once cost Postgres, so a share of requests alone bounds nothing. */
const time = { share: 1 / 20, burstMs: 250 };

/** Compares cached copies with Postgres, one statement at a time, and evicts those that are current yet wrong. */
export class Audit {
  checked = 0;
  mismatches = 0;

  readonly #options: AuditOptions;
  readonly #waiting = new Set<string>();
  /** When the time that its statements took will have been earned back. */
  #paidAt = -Infinity;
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
    const prefix = keyPrefix(tenant, kind);
    const batch = samples
      .map((sample) => ({ ...sample, key: prefix + kind.id(sample.args) }))
      .filter(({ key }) => !this.#waiting.has(key) && this.#waiting.add(key));
    if (batch.length === 0) return;
    this.#last = this.#last
      .then(async () => {
        const { clock } = this.#options.tiers;
        const startedAt = clock.monotonic();
        if (this.#paidAt - startedAt > time.burstMs / time.share) return;
        const asked = batch.map(({ args }) => args);
        const { stamp, value } = await kind.select(tenant, asked, true).finally(() => {
          this.#paidAt = Math.max(this.#paidAt, startedAt) + (clock.monotonic() - startedAt) / time.share;
        });
        for (const [index, sample] of batch.entries()) {
          const truth = value[index]?.value ?? null;
          if (stamp.epoch === sample.copy.stamp.epoch) await this.#compare(tenant, kind, sample, truth);
        }
      })
      // A sample that Postgres was too busy for says nothing either way.
      .catch(() => {})
      .finally(() => {
        for (const { key } of batch) this.#waiting.delete(key);
      });
  }

  async #compare<Tenant extends Owner, Args, Value>(
    tenant: Tenant,
    kind: Kind<Tenant, Args, Value>,
    { args, copy, key }: Sample<Args, Value> & { readonly key: string },
    truth: Value | null,
  ): Promise<void> {
    const { tiers, catchUp, onMismatch, log } = this.#options;
    const present = (value: Value | null) =>
      value !== null && kind.asOf ? kind.asOf(value, tiers.known.now) : value;
    const agrees = () => isDeepStrictEqual(present(copy.value), present(truth));
    if (!agrees()) {
      // The difference may be a commit, or a moment in time, that no poll has brought yet.
      await catchUp();
      if (!copy.isCurrent(tiers.known, tenant.id)) return;
    }
    if (agrees()) {
      this.checked++;
      return;
    }
    // Redis first, or a read in between would bring the wrong copy back into memory.
    await tiers.shared?.remove([key]);
    tiers.memory.delete(tiers.memory.shelfOf(keyPrefix(tenant, kind)), kind.id(args));
    onMismatch();
    this.checked++;
    this.mismatches++;
    log.error({ key }, 'Audit mismatch: a cached copy differed from Postgres, and was evicted');
  }
}
