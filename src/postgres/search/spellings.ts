import distance from 'damerau-levenshtein';

/** Words of the catalog that a typed word may stand for. The higher the cost, the less likely. */
export interface Spelling {
  readonly words: readonly string[];
  readonly cost: number;
}

export const costs = {
  form: 0.3,
  spacing: 0.4,
  sameStem: 0.7,
  cut: 0.8,
  typo: 1,
  ending: 1.4,
  cutTypo: 1.6,
} as const;

const maxJoinedLetters = 40;

const isArabic = (word: string) => /^\p{Script=Arabic}/u.test(word);
const articles = ['ال', 'وال', 'بال', 'كال', 'فال', 'لل', 'ولل', 'وبال'];
const clitics = [...articles, 'و', 'ب', 'ل'];

/** The word, and what is left of it without each clitic that it may have. Snowball misses some: `والكتب`. */
export function withoutClitics(word: string): string[] {
  const bare = clitics
    .filter((clitic) => word.startsWith(clitic) && word.length - clitic.length >= (clitic.length > 1 ? 2 : 3))
    .map((clitic) => word.slice(clitic.length));
  return [word, ...bare];
}

/** Endings of one word in the singular and the plural. Those of other languages are left to the stemmers. */
const endings = {
  latin: [
    ['', 's'],
    ['', 'es'],
    ['y', 'ies'],
    ['f', 'ves'],
    ['fe', 'ves'],
  ],
  arabic: [
    ['', 'ات'],
    ['ه', 'ات'],
  ],
} as const;

function inflected(word: string): string[] {
  return endings[isArabic(word) ? 'arabic' : 'latin'].flatMap(([one, many]) =>
    [
      [one, many],
      [many, one],
    ].flatMap(([from = '', to = '']) => {
      const stem = word.slice(0, word.length - from.length);
      return word.endsWith(from) && stem.length >= 3 ? stem + to : [];
    }),
  );
}

/** The other ways to write the same word. They are few enough to be looked up one by one. */
export function formsOf(word: string): Spelling[] {
  const bases = withoutClitics(word).flatMap((base) => [base, ...inflected(base)]);
  const forms = isArabic(word)
    ? bases.flatMap((base) => [base, ...articles.map((article) => article + base)])
    : [...bases, word.replaceAll(/([aou])e/g, '$1'), word.replaceAll('aa', 'a')];
  const splits = Array.from({ length: word.length > maxJoinedLetters ? 0 : word.length - 1 }, (_, at) => [
    word.slice(0, at + 1),
    word.slice(at + 1),
  ]);
  return [
    ...[...new Set(forms)]
      .filter((form) => form !== word && form.length > (isArabic(word) ? 1 : 2))
      .map((form) => ({ words: [form], cost: costs.form })),
    ...splits
      .filter((words) => words.every((part) => part.isWellFormed()))
      .map((words) => ({ words, cost: costs.spacing })),
  ];
}

export function allowedTypos(word: string): number {
  if (word.length < 3) return 0;
  return word.length < 7 ? 1 : 2;
}

/** What the index can find a word by. */
export interface Clues {
  readonly starts: readonly string[];
  readonly ends: readonly string[];
  readonly wholes: readonly string[];
}

/**
 * One typo leaves a half of the word as it is, unless it swaps the two letters in the middle. Two typos mostly
 * leave its first or last three letters.
 */
export function cluesTo(word: string, typos: number): Clues {
  const letters = [...word];
  if (allowedTypos(word) === 0) return { starts: letters.length > 1 ? [word] : [], ends: [], wholes: [] };
  const isFar = typos > 1 && allowedTypos(word) > 1;
  const middle = Math.ceil(letters.length / 2);
  const [start, end] = isFar ? [3, -3] : [middle, middle];
  const swapped = letters.toSpliced(middle - 1, 2, ...letters.slice(middle - 1, middle + 1).reverse());
  return {
    starts: [letters.slice(0, start).join('')],
    ends: [letters.slice(end).join('')],
    wholes: [swapped.join('')],
  };
}

function typoCost(typed: string, word: string, most: number): number {
  if (Math.abs(typed.length - word.length) > most) return Infinity;
  const { steps } = distance(typed, word);
  return steps <= most ? steps * costs.typo : Infinity;
}

/** What it costs to take a typed word for one of the catalog: infinite if they are too far apart. */
export function correctionCost(typed: string, word: string, typos: number, isLast: boolean): number {
  if (/\d/.test(word)) return Infinity;
  const found = withoutClitics(typed).flatMap((base, index) => {
    const mistakes = withoutClitics(word).map(
      (bare, at) => typoCost(base, bare, Math.min(typos, allowedTypos(base))) + (at > 0 ? costs.form : 0),
    );
    const isCutTypo =
      isLast &&
      base.length >= 5 &&
      [-1, 0, 1].some((more) => typoCost(base, word.slice(0, base.length + more), 1) <= costs.typo);
    const cost = Math.min(
      ...mistakes,
      base.length > 1 && word.startsWith(base) ? costs.cut : Infinity,
      base.length >= 4 && word.endsWith(base) ? costs.ending : Infinity,
      isCutTypo ? costs.cutTypo : Infinity,
    );
    return cost + (index > 0 ? costs.form : 0);
  });
  return Math.min(...found);
}
