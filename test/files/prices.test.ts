import fc from 'fast-check';
import { expect, test } from 'vitest';
import { currencyOf, formatMinor, maxMinor } from '../../src/domain/money.ts';
import { DecimalVote } from '../../src/files/decimal-mark.ts';
import { PriceReader } from '../../src/files/prices.ts';

const seeded = { seed: 20270104, numRuns: 1500 };
const readers = ['USD', 'EUR', 'KWD', 'JPY', 'INR', 'EGP', 'CHF'].map(
  (code) => new PriceReader(currencyOf(code)),
);
const readerOf = (code) => new PriceReader(currencyOf(code));
const amounts = fc.oneof(fc.bigInt(0n, 5_000_000n), fc.bigInt(0n, maxMinor)).map(String);
const marks = {
  ...Object.fromEntries(
    ['en-US', 'en-IN', 'de-CH', 'ja-JP', 'ar-EG', 'fa-IR'].map((locale) => [locale, '.']),
  ),
  ...Object.fromEntries(['de-DE', 'fr-FR', 'pt-BR', 'sv-SE'].map((locale) => [locale, ','])),
};
const styles = fc.record({
  reader: fc.constantFrom(...readers),
  locale: fc.constantFrom(...Object.keys(marks)),
  useGrouping: fc.boolean(),
  style: fc.constantFrom('decimal', 'currency'),
});

/** Intl formats a decimal string exactly. */
function spell(minor, { reader, locale, ...options }) {
  const { currency, digits } = reader.currency;
  const format = { ...options, currency, currencyDisplay: 'code', minimumFractionDigits: digits };
  return new Intl.NumberFormat(locale, format).format(formatMinor(minor, digits));
}

test('any amount reads back exactly as any locale writes it', () => {
  fc.assert(
    fc.property(amounts, styles, (minor, style) => {
      expect(style.reader.minor(spell(minor, style), marks[style.locale])).toBe(minor);
    }),
    seeded,
  );
});

test("a file's prices are all read exactly, or the file is refused for --decimal", () => {
  let refused = 0;
  fc.assert(
    fc.property(fc.array(amounts, { minLength: 1, maxLength: 3 }), styles, (minors, style) => {
      const cells = minors.map((minor) => spell(minor, style));
      const vote = new DecimalVote();
      for (const cell of cells) vote.add(cell, 2, style.reader);
      let mark: '.' | ',';
      try {
        mark = vote.decide(marks[style.locale] === ',' ? ';' : ',');
      } catch (error) {
        refused++;
        expect(error.message).toContain('--decimal');
        return;
      }
      expect(cells.map((cell) => style.reader.minor(cell, mark))).toEqual(minors);
    }),
    seeded,
  );
  expect(refused).toBeLessThan(seeded.numRuns / 10);
});

test('whatever is accepted has exactly the digits of the cell', () => {
  const dollars = readerOf('USD');
  const unit = fc.constantFrom(..."0125.,' -$e");
  const significant = (text) => text.replaceAll(/e.*|\D/g, '').replaceAll(/^0+|0+$/g, '');
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 9 }), fc.constantFrom('.', ','), (cell, mark) => {
      const minor = dollars.minor(cell, mark);
      if (typeof minor === 'string') expect(significant(minor)).toBe(significant(cell));
    }),
    { ...seeded, numRuns: 5000 },
  );
});

test.each([
  ['USD', 'US$ 5', '500'],
  ['USD', '$.50', '50'],
  ['USD', '0', '0'],
  ['USD', '1.25050E+03', '125050'],
  ['USD', '9,9e-1', '99'],
  ['JPY', '3.50E+02', '350'],
  ['USD', ' ', null],
  ['INR', 'Rs.50', '5000'],
  ['INR', '₹1,23,456.5', '12345650'],
  ['EGP', '١٢٫٥ ج.م.', '1250'],
  ['EGP', 'L.E. 120.0', '12000'],
  ['SAR', '١٢٫٥ ﷼', '1250'],
  ['KWD', 'KD 1.255', '1255'],
  ['CHF', 'Fr. 12.–', '1200'],
])('%s %j is %s', (code, cell, minor) => {
  expect(readerOf(code).minor(cell, '.')).toBe(minor);
});

test.each([
  ['€5', /not a price in USD/],
  ['5 CAD', /not a price in USD/],
  ['CA$5', /not a price in USD/],
  ['50¢', /not a price in USD/],
  ['5k', /not a number/],
  ['from 5', /not a number/],
  ['5-10', /not a number/],
  ['12 50', /not a number/],
  ['1,25,0', /not a number/],
  ['..5', /not a number/],
  ['5²', /not a number/],
  ['#N/A', /not a number/],
  ['12,50', /--decimal/],
  ['1.2E+03', /scientific notation/],
  ['1.2505E+03', /scientific notation/],
  ['1E-03', /too many decimals/],
  ['-5', /negative/],
  ['($5.00)', /negative/],
  ['4.415', /^has too many decimals: USD has 2$/],
  ['92233720368547758.08', /too large/],
])('%j is no price in dollars', (cell, problem) => {
  expect(readerOf('USD').minor(cell, '.').problem).toMatch(problem);
});
