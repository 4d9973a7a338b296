import { hash } from 'node:crypto';

/** Words as a shopper sees them. This shares nothing with the search that it measures. */
export const wordsOf = (text: string) =>
  text.toLowerCase().match(/[\p{L}\p{M}\d]+(?:(?<=\d)[.,]\d[\p{L}\d]*)*/gu) ?? [];

function seeded(seed: string) {
  let draws = 0;
  const below = (bound: number) => hash('sha256', `${seed} ${draws++}`, 'buffer').readUInt32BE() % bound;
  return { below, oneOf: (items) => items[below(items.length)] };
}

const latin = /^[a-z]+$/;
const arabic = /^[\u0621-\u064a]+$/;
const lettersLike = (word: string) =>
  latin.test(word) ? 'abcdefghijklmnopqrstuvwxyz' : 'ابتثجحخدذرزسشصضطعغفقكلمنهوي';
const keyboard = ['qwertyuiop', 'asdfghjkl', 'zxcvbnm', 'ضصثقفغعهخحجد', 'شسيبلاتنمكط'];
const soundAlikes = 'ph f,c k,y i,x ks,s z,e i,o u,ll l,ss s,tt t,س ص,ت ط,ز ذ,ك ق,ب ف'
  .split(',')
  .map((it) => it.split(' '));

/** Drops, adds, replaces or swaps a letter anywhere, the first included. */
function typo(word: string, { below, oneOf }) {
  const at = below(word.length);
  const [start, letter] = [word.slice(0, at), oneOf(lettersLike(word))];
  return oneOf([
    start + word.slice(at + 1),
    start + letter + word.slice(at),
    start + letter + word.slice(at + 1),
    start + word.charAt(at + 1) + word[at] + word.slice(at + 2),
  ]);
}

/** A rule that changes one word of a script and of some length, if there is one. */
const inWord = (scripts: RegExp[], length: number, change) => (words: string[], random) => {
  const fit = words.flatMap((word, at) =>
    word.length >= length && scripts.some((it) => it.test(word)) ? at : [],
  );
  const at = fit.length > 0 ? random.oneOf(fit) : undefined;
  return at === undefined ? undefined : words.with(at, change(words[at], random));
};
const either = [latin, arabic];
const isWord = (word = '') => either.some((script) => script.test(word));
const cutAt = (word: string, at: number, between: string) => word.slice(0, at) + between + word.slice(at);

/** Each rule spoils the words of a query, or gives undefined where it does not apply. */
export const ruleSets = {
  common: {
    'A typo': inWord([latin], 5, typo),
    'A typo in Arabic': inWord([arabic], 5, typo),
    'Joined words': ([first, second, ...rest]) =>
      isWord(first) && isWord(second) ? [first + second, ...rest] : undefined,
    'A split word': inWord(either, 6, (word, { below }) => cutAt(word, 2 + below(word.length - 3), ' ')),
    'Plural or singular': inWord([latin], 4, (word) => (word.endsWith('s') ? word.slice(0, -1) : `${word}s`)),
    'A cut first word': ([first, ...rest]) =>
      isWord(first) && first.length >= 6 && rest.length > 0
        ? [first.slice(0, Math.ceil(first.length * 0.6)), ...rest]
        : undefined,
    'The Arabic article': inWord([arabic], 3, (word) =>
      word.startsWith('ال') ? word.slice(2) : `ال${word}`,
    ),
  },
  harder: {
    'A neighbouring key': inWord(either, 4, (word, { below, oneOf }) => {
      const at = below(word.length);
      const row = keyboard.find((keys) => keys.includes(word[at])) ?? '';
      return (
        word.slice(0, at) + (row[row.indexOf(word[at]) + oneOf([-1, 1])] ?? word[at]) + word.slice(at + 1)
      );
    }),
    'Spelt by ear': inWord(either, 5, (word, { oneOf }) => {
      const pairs = soundAlikes
        .flatMap(([a, b]) => [
          [a, b],
          [b, a],
        ])
        .filter(([from]) => word.includes(from));
      return pairs.length > 0 ? word.replace(...oneOf(pairs)) : word;
    }),
    'Two typos in a long word': inWord(either, 9, (word, random) => typo(typo(word, random), random)),
    'A typo in each of two words': (words, random) =>
      words.length > 1 && words.slice(0, 2).every((word) => isWord(word) && word.length >= 5)
        ? [typo(words[0], random), typo(words[1], random), ...words.slice(2)]
        : undefined,
    'A typo, and the words reversed': (words, random) =>
      words.length > 1 ? inWord(either, 5, typo)(words, random)?.toReversed() : undefined,
    'A unit joined or parted': (words) => {
      const text = words.join(' ');
      return [
        /\d[a-z]/.test(text)
          ? text.replace(/(\d)([a-z])/, '$1 $2')
          : text.replace(/(\d) (mg|ml|gm)\b/, '$1$2'),
      ];
    },
    'An Arabic conjunction or preposition': inWord(
      [arabic],
      3,
      (word, { oneOf }) => oneOf(['وال', 'بال', 'لل', 'و']) + word,
    ),
  },
};

/**
 * Up to `count` different queries for a rule. Each starts from the fewest first words of a name that at most ten
 * products have, so that it can be answered, or else from the whole name. Any product of that name is a hit.
 */
export function queriesFor(products, rule, seed: string, count: number) {
  const random = seeded(seed);
  const queries = new Map();
  for (let attempt = 0; attempt < 60 * count && queries.size < count; attempt++) {
    const name = random.oneOf(random.oneOf(products.all).names) ?? '';
    const words = wordsOf(name);
    let length = 1 + random.below(2);
    while (length < words.length && products.having(words.slice(0, length)).length > 10) length++;
    const meant = words.slice(0, length);
    const text = (rule ? rule(meant, random) : meant)?.join(' ');
    if (text && (!rule || text !== meant.join(' '))) queries.set(text, { text, meant, name });
  }
  return [...queries.values()];
}

/** `rows` have a key and `names`, one for each locale. */
export function indexed(rows) {
  const byWord = new Map();
  const all = rows.map((row) => ({ ...row, words: new Set(row.names.flatMap(wordsOf)) }));
  for (const product of all) {
    for (const word of product.words) (byWord.get(word) ?? byWord.set(word, []).get(word)).push(product);
  }
  return {
    all,
    byKey: new Map(all.map((product) => [product.key, product])),
    having: (words) => (byWord.get(words[0]) ?? []).filter((it) => words.every((word) => it.words.has(word))),
  };
}
