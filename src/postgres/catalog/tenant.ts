import { hash } from 'node:crypto';
import type { Currency } from '../../domain/money.ts';
import { defaultList, type PriceList } from '../../domain/prices.ts';
import type { Source } from './source.ts';

/** What `shelfgate.describe_tenant` gives. */
export interface TenantDescription extends Currency {
  readonly id: string;
  readonly source: number;
  readonly locales: readonly string[];
  readonly lists: readonly PriceList[];
}

export interface Tenant extends Currency {
  readonly id: string;
  /** The locales that its products have names in. */
  readonly locales: readonly string[];
  /** By id, the default one included. */
  readonly lists: ReadonlyMap<string, PriceList>;
  readonly source: Source;
  /** Names all about it that a fill is written for. It is part of each copy's epoch. */
  readonly version: string;
  /**
   * Refuses unless the mapping fits its tables as they are in this state. Gives false if they have moved on
   * before that could be told.
   */
  readonly vouchFor?: (state: string) => boolean | Promise<boolean>;
}

export function tenantOf(described: TenantDescription, source: Source): Tenant {
  const { id, currency, digits, locales, lists } = described;
  const all = [{ id: defaultList, currency, digits, over: null, isPrivate: false }, ...lists];
  const version = hash('sha256', JSON.stringify([all, source.mapping]), 'base64url').slice(0, 8);
  return {
    id,
    currency,
    digits,
    locales,
    lists: new Map(all.map((list) => [list.id, list])),
    source,
    version,
  };
}

/** Null for a state of the tables in which changes could go unlogged. */
export function epochOf({ version }: Tenant, state: string | undefined): string | null {
  return state === undefined || state.startsWith('!') ? null : state + version;
}
