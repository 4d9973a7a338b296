import type { Stamped } from '../domain/stamp.ts';

/** Whose data it is. The cache treats another object with the same id as a changed tenant. */
export interface Owner {
  readonly id: string;
}

/** False only for what certainly does not exist. */
export type MayExist<Args> = (args: Args) => boolean;

/** What a `select` found for one lookup. */
export interface Selected<Value> {
  readonly value: Value | null;
  /** Scopes beyond the kind's own: the join values that were followed, also those that found nothing. */
  readonly scopes?: readonly string[] | undefined;
  /** From then on the value is wrong though nothing has changed. Milliseconds since 1970 by Postgres's clock. */
  readonly endsAt?: number | undefined;
}

/** All that the cache needs to know about one kind of data. A null value means "known to be absent". */
export interface Kind<Tenant extends Owner, Args, Value> {
  readonly name: string;
  /** Raise it whenever the shape of `Value` changes. */
  readonly version: number;
  /** The most lookups that one `select` takes. */
  readonly batchSize: number;
  /** What a request that misses memory is charged against its rate limit. */
  readonly cost: number;
  /** Keeps it out of the shared tier. */
  readonly isLocal?: boolean;
  /** Callers can make up arguments without end, so its entries count against the tenant's quota in Redis. */
  readonly isOpenEnded?: boolean;
  /** Its changes are not logged, so it is only as fresh as its lifetime, and is not audited. */
  readonly isApproximate?: boolean;

  /** Spells everything that changes the value. */
  id(args: Args): string;
  /** A change to any of these supersedes a copy. */
  scopes(args: Args): readonly string[];
  lifetimeMs(value: Value | null): number;
  /** Checks what the shared tier gave back. */
  isValue(value: unknown, args: Args): value is Value;
  /** One statement for all of `args`, giving values in their order. */
  select(tenant: Tenant, args: readonly Args[], isBackground: boolean): Promise<Stamped<Selected<Value>[]>>;
  /** The value less what has lapsed by `now`, so that two that were selected at different times compare. */
  asOf?(value: Value, now: number): Value;
  /** A promise while the filter is worth waiting for. */
  filter?(tenant: Tenant, lookups: number): MayExist<Args> | Promise<MayExist<Args>>;
}

/** With an id after it, this is a key in the shared tier. In memory it names a shelf. */
export function keyPrefix(tenant: Owner, kind: { name: string; version: number }): string {
  return `tenant:${tenant.id}:${kind.name}:v${kind.version}:`;
}
