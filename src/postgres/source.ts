import type { KeyType } from '../domain/keys.ts';
import type { Currency } from '../domain/money.ts';

/**
 * How to see a table as products. Every string is SQL; expressions are over the row `t`.
 * All reads and price writes are built from this, for the built-in table and for attached ones.
 */
export interface Source {
  readonly id: number;
  readonly table: string;
  /** True for the rows that are products. */
  readonly visible: string;
  /** True for the rows of the tenant whose id is the given text expression. */
  readonly belongsTo: (tenantId: string) => string;
  readonly keyType: KeyType;
  /** The key in its own type, so that the table's indexes serve it. */
  readonly key: string;
  /** These five are text. */
  readonly slug: string;
  readonly name: string;
  readonly description: string;
  readonly imageUrl: string;
  readonly category: string;
  /** These two are jsonb objects of text by lower-case locale. */
  readonly names: string;
  readonly descriptions: string;
  readonly inStock: string;
  /** A bigint of minor units: null when unpriced, and never negative. */
  readonly priceMinor: string;
  /** A timestamp or date. Without one, the highest key counts as the newest. */
  readonly createdAt: { readonly value: string; readonly type: string } | undefined;
  /** `shelfgate.sort_name` of the name, in the "C" collation. */
  readonly sortName: string;
  /** A tsvector of `shelfgate.words` of the key and names. */
  readonly search: string;
  /** Undefined when prices may not be changed. `minor` is a bigint expression. */
  readonly priceWrite:
    | {
        readonly column: string;
        readonly value: (minor: string) => string;
        /** True if the column holds that price exactly. It must not raise an error for one that overflows. */
        readonly fits: (minor: string) => string;
      }
    | undefined;
}

export const builtInSource: Source = {
  id: 1,
  table: 'shelfgate.products',
  visible: 'true',
  belongsTo: (tenantId) => `t.tenant_id = ${tenantId}`,
  keyType: 'text',
  key: 't.key',
  slug: 't.slug',
  name: 't.name',
  description: 't.description',
  imageUrl: 't.image_url',
  category: 't.category',
  names: 't.names',
  descriptions: 't.descriptions',
  inStock: 't.in_stock',
  priceMinor: 't.price_minor',
  createdAt: { value: 't.created_at', type: 'timestamptz' },
  sortName: 't.sort_name',
  search: 't.search',
  priceWrite: { column: 'price_minor', value: (minor) => minor, fits: () => 'true' },
};

export interface Tenant extends Currency {
  readonly id: string;
  /** The locales that its products have names in. */
  readonly locales: readonly string[];
  readonly source: Source;
}

/** The condition for a tenant's products. The statement's `$1` must be the tenant's id. */
export function tenantRows(source: Source): string {
  return `${source.belongsTo('$1::text')} and (${source.visible})`;
}

/** The row `t` as a JSON `Product`. */
export function productJson(source: Source): string {
  return `json_build_object('key', ${source.key}::text, 'slug', ${source.slug}, 'name', ${source.name},
    'names', nullif(${source.names}, '{}'), 'description', ${source.description},
    'descriptions', nullif(${source.descriptions}, '{}'), 'imageUrl', ${source.imageUrl},
    'category', ${source.category}, 'inStock', ${source.inStock}, 'priceMinor', (${source.priceMinor})::text)`;
}
