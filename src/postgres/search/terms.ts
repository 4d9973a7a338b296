import { allOf, anyOf, type Lexemes, type Within, within } from './lexemes.ts';

/** What a product must have for one part of a search. */
export interface Term {
  /** As it is shown. */
  readonly text: string;
  /** The words that stand together for it in a name: `250 ml` for `250ml`. */
  readonly words: readonly string[];
  /** Only a plain word is ever corrected: no number, code, dose or text without spaces. */
  readonly isPlain: boolean;
}

const units = new Set(
  'mg mcg g gm gr kg oz lb ml cl l iu ui mm cm m gb tb w v mah مجم مغ جم غ كجم كغ مل لتر سم'.split(' '),
);
/** The characters that `shelfgate.search_words` makes a word each. */
const unspaced = /^[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\u{20000}-\u{3ffff}]$/u;

export const isNumber = (word: string | undefined) => /^[\d.]+$/.test(word ?? '');

/** Joins a number to its unit, so that `200 mg` never finds 200 tablets of 500 mg, and a run of unspaced text. */
export function termsOf(search: string, words: readonly string[]): Term[] {
  const typed = search.normalize('NFKC');
  const terms: Term[] = [];
  for (const word of words.filter((it) => it !== '\x1e')) {
    const last = terms.at(-1);
    const before = last?.words.at(-1) ?? '';
    const isDose = isNumber(before) && units.has(word);
    const isRun = unspaced.test(before) && unspaced.test(word) && typed.includes(before + word);
    if (last && (isDose || isRun)) {
      const text = `${last.text}${isDose ? ' ' : ''}${word}`;
      terms.splice(-1, 1, { text, words: [...last.words, word], isPlain: false });
    } else {
      const isPlain = !/\d/.test(word) && !unspaced.test(word);
      terms.push({ text: word, words: word.match(/[\d.]+|[^\d.]+/g) ?? [], isPlain });
    }
  }
  return terms;
}

/** In a code, digits and letters stay one word. */
export function termQuery(
  lexemes: Lexemes,
  { text, words }: Term,
  isCut: boolean,
  where: Within = within.anything,
): string {
  const spellings = [words, text.split(' '), [words.join('')]];
  return anyOf(spellings.map((spelling) => lexemes.phrase(spelling, isCut, where)));
}

/** Every term, of which the last may be cut short. */
export function typedQuery(
  lexemes: Lexemes,
  terms: readonly Term[],
  isCut = true,
  where: Within = within.anything,
): string {
  return allOf(terms.map((term) => termQuery(lexemes, term, isCut && term === terms.at(-1), where)));
}

/** The key or SKU itself, whole words before a cut one, a name that starts so, and names before details. */
export function typedTiers(lexemes: Lexemes, terms: readonly Term[]): string[] {
  const words = terms.flatMap((term) => term.words);
  const tiers = [false, true].flatMap((isCut) => [
    lexemes.phrase(words, isCut, 'start'),
    typedQuery(lexemes, terms, isCut, within.namesAndCodes),
  ]);
  return [lexemes.code(words.join('')), ...tiers, typedQuery(lexemes, terms)];
}
