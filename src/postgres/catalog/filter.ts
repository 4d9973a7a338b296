import type { Selection } from '../../domain/listing.ts';
import { defaultList } from '../../domain/prices.ts';
import type { Attribute } from '../../domain/product.ts';
import { searchConditions } from '../search/matching.ts';
import type { Bind } from '../statement.ts';
import { inStockSql } from './aggregate.ts';
import { fieldSql, Path } from './path.ts';
import type { Place } from './place.ts';
import { Pricing } from './pricing.ts';
import type { Source } from './source.ts';
import type { Tenant } from './tenant.ts';
import { and, asKey, or } from './values.ts';

/** Keys among which are all that match. A statement has them as `narrowed`, and reads no more than it needs. */
export interface Narrowing {
  readonly keys: string;
  /** False if they were too many to be worth listing. */
  readonly isWhole: string;
}

export const rareProducts = 3000;

/** A selection as conditions on the product `t` and its variants. */
export class Filter {
  readonly source: Source;
  readonly selection: Selection;
  readonly pricing: Pricing;
  readonly #bind: Bind;
  /** A page stops after a few products, so it tests each one by itself. */
  readonly #isProbed: boolean;

  constructor(tenant: Tenant, selection: Selection, bind: Bind, use: 'page' | 'all') {
    if (selection.search !== null && !selection.match)
      throw new Error('The search has not been interpreted.');
    this.source = tenant.source;
    this.selection = selection;
    this.pricing = new Pricing(tenant, selection.list ?? defaultList, bind);
    this.#bind = bind;
    this.#isProbed = use === 'page';
  }

  /** The FROM and WHERE clauses of the matching products. */
  from(...more: string[]): string {
    return this.source.products.from(...this.conditions(), ...more);
  }

  conditions(): string[] {
    return [...this.ofProduct(), ...this.ofParts()];
  }

  /** Those on attributes, options, stock and price. */
  ofParts(): string[] {
    const { root, variants } = this.source;
    const { attributes = [] } = this.selection;
    const hasOwnConditions = variants.some((variant) => this.#stockAndPrice(variant).length > 0);
    if (attributes.length === 0 && !hasOwnConditions) return [];
    const ways = variants.map((variant) =>
      Path.between(root, variant).exists(this.ofVariant(variant), this.#isProbed),
    );
    // Attributes alone ask nothing of a variant, not even that there is one.
    if (!hasOwnConditions) ways.unshift(`(${and(attributes.map((it) => this.#has(root, 'attribute', it)))})`);
    const keys = this.#isProbed ? undefined : this.#keysByAttribute();
    if (!keys) return [or(ways)];
    // In attached tables the copies of a key may have no collation in common, and a variant may be of no product.
    if (!this.source.isBuiltIn) return [`${this.source.key} in (${keys})`, or(ways)];
    // In order, each lookup finds its pages where the last one left them.
    const isListed = `${this.source.key} in (select distinct * from (${keys}) keys order by 1)`;
    return attributes.length === 1 && !hasOwnConditions ? [isListed] : [isListed, or(ways)];
  }

  /** Those that no variant has a part in: status, categories and search. */
  ofProduct(): string[] {
    const { source } = this;
    const { isOfDrafts, match, categories } = this.selection;
    const isActive = fieldSql(source.root, 'status');
    return [
      isOfDrafts ? `${isActive} is not true` : isActive,
      ...(match ? searchConditions(source, match, this.#bind) : []),
      ...(categories ? [this.#inCategories(categories)] : []),
    ];
  }

  /** Those on options, stock and price, which one and the same variant must meet. */
  ofVariant(variant: Place): string[] {
    const { root } = this.source;
    const options = (this.selection.attributes ?? []).map((attribute) =>
      or([this.#has(root, 'attribute', attribute), this.#has(variant, 'option', attribute)]),
    );
    return [...options, ...this.#stockAndPrice(variant), ...this.source.standing(variant)];
  }

  priceBounds(amount: string): string[] {
    const { minPriceMinor: min, maxPriceMinor: max } = this.selection;
    // As one test, so that an amount that is a subquery is worked out once.
    if (min !== null && max !== null && BigInt(min) <= BigInt(max) && amount.includes('select')) {
      return [
        `${amount}::numeric <@ numrange(${this.#bind(min, 'numeric')}, ${this.#bind(max, 'numeric')}, '[]')`,
      ];
    }
    return [
      ...(min === null ? [] : [`${amount} >= ${this.#bind(min, 'bigint')}`]),
      ...(max === null ? [] : [`${amount} <= ${this.#bind(max, 'bigint')}`]),
    ];
  }

  /** For a page, which would meet a rare attribute only after going through most of the catalog. */
  narrowingByAttribute(): Narrowing | undefined {
    const keys = this.#keysByAttribute();
    const [first] = this.selection.attributes ?? [];
    if (!keys || !first) return undefined;
    // An index gathers all that have a common option before it gives any, so a sample is asked first.
    const isSeenOften = this.source.variants
      .filter((variant) => variant.sourcesOf('option').length > 0)
      .map((variant) => {
        const sample = `select ${this.#has(variant, 'option', first)} as has ${Path.bare(variant).from()}
          order by ${fieldSql(variant, 'key')} limit 400`;
        return `(select count(*) filter (where has) >= 16 from (${sample}) sample)`;
      });
    return {
      keys: `select * from (${keys}) keys limit ${rareProducts}`,
      isWhole: `(not ${or(isSeenOften)} and (select count(*) from narrowed) < ${rareProducts})`,
    };
  }

  /**
   * A query for the keys, some repeated, of the products that have the first attribute or option. Indexes can
   * serve it, unlike the test that either of two tables has it. Undefined where something else narrows better.
   */
  #keysByAttribute(): string | undefined {
    const { root, key, variants } = this.source;
    const { attributes: [first] = [], categories, search } = this.selection;
    if (!first || categories || search !== null) return undefined;
    const ofOptions = variants.flatMap((variant) => {
      const owner = variant.productKey && asKey(variant.cell(variant.productKey));
      if (variant.sourcesOf('option').length === 0) return [];
      return `select ${owner} ${Path.bare(variant).from(this.#has(variant, 'option', first, false))}`;
    });
    const ofAttributes = `select ${key} ${this.source.products.from(this.#has(root, 'attribute', first, false))}`;
    return [ofAttributes, ...ofOptions].join(' union all ');
  }

  #stockAndPrice(variant: Place): string[] {
    const { inStock } = this.selection;
    return [
      ...(inStock === null ? [] : [`${inStockSql(variant)} = ${this.#bind(inStock, 'boolean')}`]),
      ...this.priceBounds(this.pricing.ofVariant(variant)),
    ];
  }

  /** Only a plain equality lets an index deliver rows in order. */
  #isAmong(value: string, texts: readonly string[]): string {
    return texts.length === 1
      ? `${value} = ${this.#bind(texts[0], 'text')}`
      : `${value} = any (${this.#bind(texts, 'text[]')})`;
  }

  #inCategories(categories: readonly string[]): string {
    const { root } = this.source;
    return or(
      root.sourcesOf('category').map((place) => {
        if (!place.rows.each) {
          return Path.between(root, place).exists([this.#isAmong(fieldSql(place, 'name'), categories)]);
        }
        const { sql } = place.cell(place.rows.each);
        return `(${sql} <> '{}' and ${sql} && ${this.#bind(categories, 'text[]')})`;
      }),
    );
  }

  #has(
    owner: Place,
    part: 'attribute' | 'option',
    { name, values }: Attribute,
    isProbed = this.#isProbed,
  ): string {
    return or(
      owner.sourcesOf(part).map((place) => {
        if (!place.rows.each) {
          const tests = [
            this.#isAmong(fieldSql(place, 'name'), [name]),
            this.#isAmong(fieldSql(place, 'value'), values),
          ];
          return Path.between(owner, place).exists(tests, isProbed);
        }
        const { sql } = place.cell(place.rows.each);
        const pairs = values.map((value) => JSON.stringify([{ name, value }]));
        return `(${sql} <> '[]' and ${sql} @> any (${this.#bind(pairs, 'jsonb[]')}))`;
      }),
    );
  }
}
