import { quoted } from '../domain/errors.ts';
import type { Currency } from '../domain/money.ts';
import { homeLocale } from './currency-signs.ts';
import { FileError } from './file-error.ts';
import type { DecimalMark, PriceReader } from './prices.ts';

interface Sighting {
  count: number;
  readonly where: string;
  readonly currency: Currency;
}

/** Decides one decimal mark for a file from all of its prices. */
export class DecimalVote {
  /** Prices that are well formed under one mark only, by that mark. */
  readonly #proofs = new Map<DecimalMark, Sighting>();
  /** Prices like 1,250 that have two values, by the mark they hold. */
  readonly #doubts = new Map<DecimalMark, Sighting>();

  add(cell: string, line: number, prices: PriceReader): void {
    const readings = prices.readings(cell);
    if (readings === null || 'problem' in readings || readings['.'] === readings[',']) return;
    const { '.': withPoint, ',': withComma } = readings;
    const sightings = withPoint && withComma ? this.#doubts : this.#proofs;
    const mark = withPoint && (!withComma || withPoint.includes('.')) ? '.' : ',';
    const first = sightings.get(mark);
    if (first) first.count++;
    else
      sightings.set(mark, { count: 1, where: `${quoted(cell)} on line ${line}`, currency: prices.currency });
  }

  decide(delimiter: string): DecimalMark {
    const point = this.#proofs.get('.');
    const comma = this.#proofs.get(',');
    const [doubt] = this.#doubts.values();
    const fix = 'Say which mark is the decimal one: --decimal . or --decimal ,';
    if (point && comma) {
      if (!doubt && point.count !== comma.count) return point.count > comma.count ? '.' : ',';
      throw new FileError(`The price ${point.where} has a decimal point, but ${comma.where} a comma. ${fix}`);
    }
    if (comma) return ',';
    if (point || !doubt || this.#pointIsCustomary(delimiter, doubt.currency)) return '.';
    throw new FileError(`The price ${doubt.where} can be read in two ways, 1,000 times apart. ${fix}`);
  }

  /** The cases in which a file with only doubtful prices has one sensible reading. */
  #pointIsCustomary(delimiter: string, { currency, digits }: Currency): boolean {
    if (this.#doubts.size > 1) return false;
    // 1.250 is how an export, and any program that separates with commas, writes three decimals.
    if (this.#doubts.has('.')) return digits === 3 && delimiter === ',';
    if (digits === 0) return true;
    const home = homeLocale(currency);
    const writesPoint =
      home !== undefined && (1.5).toLocaleString(home, { numberingSystem: 'latn' }) === '1.5';
    return digits === 2 && delimiter === ',' && writesPoint;
  }
}
