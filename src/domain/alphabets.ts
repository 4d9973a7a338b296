/** One of a language's own letters, and text that sorts in its place byte by byte. */
export type Letter = readonly [letter: string, sortsAs: string];

const range = (first: number, last: number) =>
  Array.from({ length: last - first + 1 }, (_, index) => String.fromCodePoint(first + index)).filter((it) =>
    /\p{Ll}/u.test(it),
  );

/** For each script, the letters that are in order as they are, and those that a language may put elsewhere. */
const scripts: Record<string, { plain: string[]; others: string[] }> = {
  Latn: {
    plain: range(0x61, 0x7a),
    others: [
      ...'dzs aa ch cs dd dh dz dž ff gj gy lj ll ly ng nj ny ph rh rr sh sz th ty xh zh zs y ơ ư ș ț ə'.split(
        ' ',
      ),
      ...range(0xe0, 0x17e),
    ],
  },
  Cyrl: { plain: range(0x430, 0x44f).filter((it) => it !== 'й'), others: ['й', ...range(0x451, 0x45f), 'ґ'] },
};

/** Above every letter, so that `z` followed by it comes after all that starts with `z`. */
const lastCharacters = 0x10ff00;

function lettersFor(language: string): Letter[] {
  const { script = '' } = new Intl.Locale(language).maximize();
  const { plain, others } = scripts[script] ?? { plain: [], others: [] };
  const [own, common] = [language, 'en'].map((tag) => new Intl.Collator(tag, { sensitivity: 'base' })) as [
    Intl.Collator,
    Intl.Collator,
  ];
  const placeOf = ({ compare }: Intl.Collator, letter: string) => {
    const base = plain.findLast((it) => it !== letter && compare(it, letter) <= 0) ?? '';
    return { base, isOwn: compare(letter, base + plain.at(-1)?.repeat(3)) > 0 };
  };
  const moved = others.filter((letter) => {
    const [here, elsewhere] = [placeOf(own, letter), placeOf(common, letter)];
    return script === 'Cyrl' ? here.isOwn : here.base !== elsewhere.base || here.isOwn !== elsewhere.isOwn;
  });
  const ordered = moved.toSorted(own.compare);
  return moved.flatMap((letter) => {
    const { base, isOwn } = placeOf(own, letter);
    const place = ordered.findIndex((it) => own.compare(it, letter) === 0);
    const sortsAs = isOwn ? base + String.fromCodePoint(lastCharacters + place) : base;
    const capitals = letter.toLocaleUpperCase(language);
    const spellings = new Set([letter, capitals, capitals.slice(0, 1) + letter.slice(1)]);
    return Array.from(spellings, (spelling): Letter => [spelling, sortsAs]);
  });
}

const known = new Map<string, Letter[]>();

/**
 * The letters that a language does not sort as their plain forms: Swedish has ö after z. The order is read off
 * Node's collators, since Postgres may have been built without ICU.
 */
export function ownLetters(language: string): readonly Letter[] {
  if (!known.has(language)) {
    known.set(language, Intl.Collator.supportedLocalesOf(language).length > 0 ? lettersFor(language) : []);
  }
  return known.get(language) ?? [];
}

/** The language of a fallback chain of locales, if it has letters of its own. */
export function alphabetOf(chain: readonly string[]): string | undefined {
  const language = chain.at(-1);
  return language && ownLetters(language).length > 0 ? language : undefined;
}
