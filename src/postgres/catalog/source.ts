import type { KeyType } from '../../domain/keys.ts';
import { builtInMapping } from './built-in.ts';
import { keyTypeOf, type Mapping, type TableName, tableSql } from './mapping.ts';
import { fieldSql, Path } from './path.ts';
import { Place } from './place.ts';

/** A mapping, ready for statements to be made of it. The products' row is `t`, and `$1` is the tenant's id. */
export class Source {
  readonly id: number;
  readonly mapping: Mapping;
  readonly root: Place;
  /** The rows that are products, drafts included. */
  readonly products: Path;
  /** The product's key in its own type, so that the table's indexes serve it. */
  readonly key: string;
  readonly keyType: KeyType;
  readonly variants: readonly Place[];
  readonly variantKeyType: KeyType;
  /** False if each product has just one variant, with the product's own key. */
  readonly hasVariants: boolean;
  /** Whether its rows say which locales there are, so that no list of them is kept. */
  readonly hasOpenLocales: boolean;

  constructor(id: number, mapping: Mapping) {
    this.id = id;
    this.mapping = mapping;
    const root = new Place(mapping.products);
    this.root = root;
    this.products = Path.between(undefined, root);
    this.key = fieldSql(root, 'key');
    const keyTypeAt = (place: Place) => keyTypeOf(place.own('key') ?? { type: 'text' });
    this.keyType = keyTypeAt(root);
    this.variants = root.sourcesOf('variant');
    this.variantKeyType = keyTypeAt(this.variants[0] ?? root);
    this.hasVariants = this.variants.some(({ tablePlace }) => tablePlace !== root);
    this.hasOpenLocales = root
      .sourcesOf('translation')
      .some((place) => place.holderOf('locale')?.own('locale')?.columns.length);
  }

  get isBuiltIn(): boolean {
    return this.id === 1;
  }

  /** Each once, the products' first. */
  get tables(): TableName[] {
    const tables = this.root.all.flatMap(({ rows }) => rows.table ?? []);
    return [...new Map(tables.map((table) => [tableSql(table), table])).values()];
  }

  /** What a variant's row must meet, beyond its path, to be one of the product's. */
  standing(variant: Place): string[] {
    if (!variant.rows.isFallback) return [];
    return this.variants
      .filter((other) => other !== variant)
      .map((other) => {
        // Made once for a statement, this spares a catalog without variants the test of each product. An
        // `exists` could be planned as a scan through all other tenants' rows.
        const hasAny = `(select min(${fieldSql(other, 'key')}) is not null ${Path.bare(other).from()})`;
        return `not (${hasAny} and ${Path.between(this.root, other).exists([], true)})`;
      });
  }

  /** The power of ten that turns a stored amount into minor units of a currency with these digits. */
  shift(digits: number): number {
    return { major: digits, minor: 0, hundredths: digits - 2 }[this.mapping.priceUnit];
  }
}

export const builtInSource = new Source(1, builtInMapping);

/** From a row of `shelfgate.sources`, in which the built-in tables have no mapping. */
export function sourceOf(id: number, mapping: Mapping | null | undefined): Source {
  return mapping ? new Source(id, mapping) : builtInSource;
}
