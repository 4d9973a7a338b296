import { defaultList, listChain } from '../../domain/prices.ts';
import type { Bind } from '../statement.ts';
import { fieldSql, Path } from './path.ts';
import type { Place } from './place.ts';
import type { Source } from './source.ts';
import type { Tenant } from './tenant.ts';
import { and, distinct, milliseconds, or } from './values.ts';

/** Postgres's clock decides what applies. */
const now = 'statement_timestamp()';

const least = (amounts: string[]) =>
  amounts.length > 1 ? `least(${amounts.join(', ')})` : (amounts[0] ?? 'null::bigint');

/** SQL for a tenant's prices in one list, and in those that it lies over. */
export class Pricing {
  readonly shift: number;
  readonly #source: Source;
  readonly #hasDefault: boolean;
  readonly #listIds: readonly string[];
  readonly #currency: string;

  /** A list that does not exist has no prices. */
  constructor({ source, lists }: Tenant, listId: string, bind: Bind) {
    const chain = listChain(lists, listId);
    const list = lists.get(listId);
    this.#source = source;
    this.#hasDefault = chain.includes(defaultList);
    this.#listIds = chain.map((id) => bind(id, 'text'));
    this.#currency = bind(list?.currency, 'text');
    this.shift = source.shift(list?.digits ?? 0);
  }

  /** The places below a product or variant whose rows can be in the list. */
  sources(owner: Place): Place[] {
    return owner.sourcesOf('price').filter((place) => {
      if (place.rows.lacksDefaultList) return !this.#hasDefault || this.#listIds.length > 1;
      return this.#hasDefault || place.holderOf('list') || place.holderOf('currency');
    });
  }

  amount(price: Place): string {
    return fieldSql(price, 'amount', this.shift);
  }

  /** That a row is in the list, now or later, whatever its amount. */
  inList(price: Place): string[] {
    return this.#conditions(price, `'infinity'`, '<');
  }

  /** That a row is a price in the list, now or later. */
  unended(price: Place): string[] {
    return [`${this.amount(price)} is not null`, ...this.inList(price)];
  }

  applying(price: Place): string[] {
    return [`${this.amount(price)} is not null`, ...this.#conditions(price, now, '<=')];
  }

  /** The same once for each list, since only a plain equality lets an index deliver rows in order. */
  applyingByList(price: Place): string[][] {
    if (!price.holderOf('list') || this.#listIds.length === 1) return [this.applying(price)];
    return this.#listIds.map((id) => [...this.applying(price), `${fieldSql(price, 'list')} = ${id}`]);
  }

  /**
   * False if no row of the place applies at all. Postgres works that out once for a statement, so that sales
   * and lists that are not in force cost its rows nothing.
   */
  mayApply(price: Place): string[] {
    const holder = price.holderOf('startsAt') ?? price.holderOf('endsAt');
    if (!holder || holder.tablePlace === price.tablePlace) return [];
    return [Path.bare(holder).exists(this.#conditions(holder, now, '<='))];
  }

  /** The lowest row that applies wins. `priceAt` says the same of a cached copy. */
  ofVariant(variant: Place): string {
    const lowest = (places: Place[], ...more: ((price: Place) => string)[]) =>
      places.map((price) => {
        const amount = this.amount(price);
        const conditions = [...this.applying(price), ...more.map((condition) => condition(price))];
        const path = Path.between(variant, price);
        // A column by itself is something that an index can serve.
        if (path.exists(conditions) === `(${amount} is not null)`) return amount;
        const value = path.aggregate(`min(${amount})`, amount, ...conditions);
        return `(case when ${and(this.mayApply(price))} then ${value} end)`;
      });
    const sources = this.sources(variant);
    const having = (field: string) => sources.filter((price) => price.holderOf(field));
    if (having('overrides').length === 0) return least(lowest(sources));

    const isSale = (price: Place) => `${fieldSql(price, 'isSale')} is true`;
    const overrides = (price: Place) => `${fieldSql(price, 'overrides')} is true and not ${isSale(price)}`;
    const regular = `coalesce(${least(lowest(having('overrides'), overrides))}, ${least(lowest(sources))})`;
    return least([...lowest(having('isSale'), isSale), regular]);
  }

  /** That of the cheapest variant of the product `t`. */
  ofProduct(): string {
    const { root, variants } = this.#source;
    const prices = variants.map((variant) => {
      const price = this.ofVariant(variant);
      const standing = this.#source.standing(variant);
      return Path.between(root, variant).aggregate(`min(${price})`, price, ...standing);
    });
    return least(prices);
  }

  isUnpriced(): string {
    const { root } = this.#source;
    const absences = this.sources(root).map(
      (price) =>
        `not ${or([and([...this.mayApply(price), Path.between(root, price).exists(this.applying(price))])])}`,
    );
    return and(absences);
  }

  /** When a price in the list may next start or end, in milliseconds, or null. */
  nextBoundary(): string {
    const times = this.sources(this.#source.root).flatMap((price) =>
      ['startsAt', 'endsAt'].flatMap((field) => {
        const holder = price.holderOf(field);
        if (!holder) return [];
        const time = fieldSql(holder, field);
        return `(select ${milliseconds(`min(${time})`)} ${Path.bare(holder).from(`${time} > ${now}`)})`;
      }),
    );
    return `least(${[...distinct(times), 'null::numeric'].join(', ')})`;
  }

  /** On those of the fields that the place has. */
  #conditions(place: Place, start: string, comparison: string): string[] {
    const tests: Record<string, (value: string) => string> = {
      list: (value) => `${value} in (${this.#listIds.join(', ')})`,
      currency: (value) => `upper(${value} collate "C") = ${this.#currency}`,
      startsAt: (value) => `(${value} is null or ${value} ${comparison} ${start})`,
      endsAt: (value) => `(${value} is null or ${value} > ${now})`,
    };
    return Object.entries(tests).flatMap(([field, test]) =>
      place.holderOf(field) ? test(fieldSql(place, field)) : [],
    );
  }
}
