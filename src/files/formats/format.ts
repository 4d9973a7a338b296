import { foldName } from '../../domain/column-flags.ts';
import type { PriceList } from '../../domain/prices.ts';
import type { FileProduct, Reach } from '../../postgres/import/staging.ts';
import type { PriceReader } from '../prices.ts';
import type { At, RowCells } from '../row-cells.ts';
import type { Row } from '../tables/table.ts';

export type Rows = readonly [RowCells, ...RowCells[]];

export interface Findings {
  /** Whether several rows of the file have this SKU. */
  isRepeated(sku: string): boolean;
  /** Tells the user of something that was decided or left out. Equal notes are reported together. */
  note(text: string, row: RowCells): void;
}

/** A product with the rows that it was read from. */
export type Found = readonly [product: Partial<FileProduct>, rows: Rows];

/** How to read the rows under one header. */
export interface Format {
  readonly name: string;
  /** The decimal mark is decided from these. Their currency is the tenant's, unless a reader is given. */
  readonly priceColumns: readonly (readonly [At, PriceReader?])[];
  /** Set if variants are to take their SKU as their key where they can. */
  readonly skuColumn?: At;
  readonly reach?: Reach;
  /** The lists that the header describes. */
  readonly lists?: readonly PriceList[];
  /**
   * Starts a pass over the rows, for a format in which several make a product. The result gives the name that
   * a row shares with the others of its product, and then any other names by which they may refer to it.
   */
  grouping?(): (row: Row) => readonly [string, ...string[]];
  /** Of the rows that share a name, in the file's order. */
  products(rows: Rows, findings: Findings): Found[];
}

/** Gives undefined unless the headers are those of its shop. */
export type ShopFormat = (headers: Headers) => Format | undefined;

/** Finds a shop's columns by name, and remembers which were asked for. */
export class Headers {
  readonly used = new Set<number>();
  readonly fields = new Set<string>();
  #folded: readonly string[];
  readonly all: readonly string[];
  readonly #chosen: ReadonlyMap<string, At>;

  /** `chosen` has the columns that `--column` named, by field. */
  constructor(all: readonly string[], chosen: ReadonlyMap<string, At> = new Map()) {
    this.all = all;
    this.#folded = all.map(foldName);
    this.#chosen = chosen;
  }

  /** The first of these that the file has. */
  find(...names: string[]): At {
    const at = names.map((name) => this.#folded.indexOf(foldName(name))).find((index) => index >= 0);
    if (at !== undefined) this.used.add(at);
    return at;
  }

  /** The same, unless `--column` says where the field is. */
  field(field: string, ...names: string[]): At {
    this.fields.add(field);
    return this.#chosen.has(field) ? this.#chosen.get(field) : this.find(...names);
  }

  /** The columns of each numbered group, such as Option1 and Option2, by the patterns in which # is the number. */
  numbered(...patterns: string[]): At[][] {
    const numbers = new Set(this.#folded.flatMap((header) => /\d+/.exec(header) ?? []));
    return [...numbers]
      .sort((one, other) => Number(one) - Number(other))
      .map((number) => patterns.map((pattern) => this.find(pattern.replace('#', number))))
      .filter((group) => group.some((at) => at !== undefined));
  }

  /** From now on, columns are found by these names. */
  translate(names: readonly string[]): void {
    this.#folded = names.map(foldName);
  }
}

export const hasAny = (...columns: At[]) => columns.some((at) => at !== undefined);
