import { hash } from 'node:crypto';
import { DecimalVote } from './decimal-mark.ts';
import type { Format } from './formats/format.ts';
import type { PriceReader } from './prices.ts';
import { bareSku, cellAt } from './row-cells.ts';
import type { Row, Table } from './tables/table.ts';

/** A large file's SKUs would take tens of megabytes as text. */
const digestOf = (sku: string) => Number.parseInt(hash('sha1', sku).slice(0, 13), 16);

/** What a first pass over the rows tells of the whole file. */
export class Survey {
  readonly vote = new DecimalVote();
  /** The fewest cells in a row that is at least as long as the header. */
  usualCells = Infinity;
  /** The line of a last row that shows signs of having been cut off. */
  cutLine: number | undefined;
  readonly #sizes = new Map<string, number>();
  readonly #aliases = new Map<string, string>();
  readonly #repeatedSkus = new Set<number>();

  static async of(table: Table, format: Format, prices: PriceReader, onRead: (amount: number) => void) {
    const survey = new Survey();
    const namesOf = format.grouping?.();
    const skus: number[] = [];
    const ending = new Ending(table, format);
    for await (const rows of table.rows(onRead)) {
      for (const row of rows) {
        for (const [at, reader = prices] of format.priceColumns) {
          if (at !== undefined && !row.numbers?.has(at)) survey.vote.add(cellAt(row, at), row.line, reader);
        }
        if (row.cells.length >= table.headers.length)
          survey.usualCells = Math.min(survey.usualCells, row.cells.length);
        if (ending.isCut(row)) survey.cutLine = row.line;
        if (namesOf) survey.#count(namesOf(row));
        const sku = bareSku(cellAt(row, format.skuColumn));
        if (sku !== '') skus.push(digestOf(sku));
      }
    }
    const sorted = Float64Array.from(skus).sort();
    for (const digest of sorted.filter((one, place) => one === sorted[place + 1]))
      survey.#repeatedSkus.add(digest);
    for (const [alias, name] of survey.#aliases) {
      survey.#sizes.set(name, survey.sizeOf(name) + survey.sizeOf(alias));
      survey.#sizes.delete(alias);
    }
    return survey;
  }

  #count([name, ...aliases]: readonly [string, ...string[]]): void {
    this.#sizes.set(name, this.sizeOf(name) + 1);
    for (const alias of aliases) {
      if (alias !== name && !this.#aliases.has(alias)) this.#aliases.set(alias, name);
    }
  }

  /** The one name of the product that rows refer to by this one. */
  groupOf(name: string): string {
    return this.#aliases.get(name) ?? name;
  }

  sizeOf(group: string): number {
    return this.#sizes.get(group) ?? 0;
  }

  isRepeated(sku: string): boolean {
    return this.#repeatedSkus.size > 0 && this.#repeatedSkus.has(digestOf(sku));
  }
}

/** A file may simply end without a line break, so a cut shows only where the last row is unlike all others. */
class Ending {
  readonly #width: number;
  readonly #endsInPrice: boolean;
  #fewestCells = Infinity;
  #fewestDecimals = Infinity;
  #prices = 0;

  constructor({ headers }: Table, { priceColumns }: Format) {
    this.#width = headers.findLastIndex((header) => header.trim() !== '') + 1;
    this.#endsInPrice = priceColumns.some(([at]) => at === this.#width - 1);
  }

  isCut(row: Row): boolean {
    const isShort = row.cells.length < Math.min(this.#width, this.#fewestCells);
    this.#fewestCells = Math.min(this.#fewestCells, row.cells.length);
    const price = this.#endsInPrice ? cellAt(row, this.#width - 1) : '';
    if (price === '') return isShort && row.isOpen === true;
    const decimals = /[.,](\d*)\D*$/.exec(price)?.[1]?.length ?? 0;
    const lacksDecimals = this.#prices >= 10 && decimals < this.#fewestDecimals;
    this.#prices++;
    this.#fewestDecimals = Math.min(this.#fewestDecimals, decimals);
    return lacksDecimals && row.isOpen === true;
  }
}
