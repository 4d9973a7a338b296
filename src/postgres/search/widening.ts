import type { Anchor } from '../../domain/listing.ts';
import { allOf, anyOf, type Lexemes, type Within, within } from './lexemes.ts';
import { cluesTo, correctionCost, costs, formsOf, type Spelling, withoutClitics } from './spellings.ts';
import { isNumber, type Term, termQuery } from './terms.ts';

/** The words of interest that some products have, and how many products have just those. */
export interface WordSet {
  readonly words: readonly string[];
  /** Those among them that stand only in a key or SKU. */
  readonly codes: readonly string[] | null;
  readonly count: number;
}

/** What the stemmers make of each word. */
export type Stems = Readonly<Record<string, readonly string[]>>;

/** A way to read one term, or two as one word. */
interface Choice extends Term {
  readonly cost: number;
  readonly isCut?: boolean;
}

/** A way to read the whole search, under which some products match. */
export interface Correction {
  readonly text: string;
  readonly choices: readonly Choice[];
  readonly cost: number;
  count: number;
}

/** Corrections that cost this much more than the best one are left out. */
const tolerance = 0.75;
const maxCorrections = 30;

const choiceOf = ({ words, cost }: Spelling): Choice => ({
  text: words.join(' '),
  words,
  cost,
  isPlain: true,
});

/** Two terms as one word. Two numbers are joined only as the parts of a decimal. */
function joined(first: Term | undefined, second: Term | undefined): Choice | undefined {
  if (!first || !second) return undefined;
  const isDecimal = isNumber(first.words.at(-1)) && isNumber(second.words[0]);
  const text = first.text + (isDecimal ? '.' : '') + second.text;
  return { text, words: text.match(/[\d.]+|[^\d. ]+/g) ?? [], cost: costs.spacing, isPlain: false };
}

/** One attempt to find more than was typed: other forms and spacings of the words, and up to `typos` in each. */
export class Widening {
  readonly #lexemes: Lexemes;
  readonly #terms: readonly Term[];
  readonly #typos: number;
  readonly #forms: readonly (readonly Spelling[])[];
  readonly #joins: readonly (Choice | undefined)[];
  readonly #costs = new Map<string, number>();

  constructor(lexemes: Lexemes, terms: readonly Term[], typos: number) {
    this.#lexemes = lexemes;
    this.#terms = terms;
    this.#typos = typos;
    this.#forms = terms.map(({ text, isPlain }) => (isPlain ? formsOf(text) : []));
    this.#joins = terms.map((term, index) => joined(term, terms[index + 1]));
  }

  /** Matches every product that a correction might. */
  get query(): string {
    return allOf(this.#terms.map((_, index) => this.anchorAt(index).query));
  }

  /** The same for one term. */
  anchorAt(index: number): Anchor {
    const lexemes = this.#lexemes;
    const term = this.#asTyped(index);
    const joins = [this.#joins[index - 1], this.#joins[index]].filter((join) => join !== undefined);
    const forms = this.#forms[index] ?? [];
    const clues = this.#clues(term);
    return {
      query: anyOf([
        ...[term, ...joins].map((choice) => this.#choiceQuery(choice)),
        ...forms.map(({ words }) => lexemes.phrase(words, false)),
        ...clues.flatMap(({ starts, ends, wholes }) => [
          ...starts.map((start) => lexemes.phrase([start], true)),
          ...ends.map((end) => lexemes.wordEnding(end)),
          ...wholes.map((whole) => lexemes.phrase([whole], false)),
        ]),
      ]),
      parts: [
        ...[term, ...forms].map(({ words }) => words.join('')),
        ...clues.flatMap(({ starts, ends, wholes }) => [...starts, ...ends, ...wholes]),
      ],
    };
  }

  /** The words of interest: these, and those that are LIKE one of the patterns. */
  get interest(): { words: string[]; patterns: string[] } {
    const clues = this.#terms.flatMap((term) => this.#clues(term));
    const known = [...this.#terms, ...this.#joins, ...this.#forms.flat()];
    const last = this.#asTyped(this.#terms.length - 1);
    const words = known.flatMap((it) => it?.words ?? []);
    const codes = [...this.#terms, ...this.#joins].flatMap((it) => it?.words.join('') ?? []);
    return {
      words: [...new Set([...words, ...codes, ...clues.flatMap(({ wholes }) => wholes)])],
      patterns: [
        ...clues.flatMap(({ starts, ends }) => [
          ...starts.map((it) => `${it}%`),
          ...ends.map((it) => `%${it}`),
        ]),
        ...(last.isCut ? [`${last.words.at(-1)}%`] : []),
      ],
    };
  }

  /** The likeliest corrections, best first. */
  corrections(sets: readonly WordSet[], stems: Stems): Correction[] {
    const byText = new Map<string, Correction>();
    for (const set of sets) {
      const choices = this.#bestChoices(set, stems);
      if (!choices) continue;
      const text = choices.map((choice) => choice.text).join(' ');
      const cost = choices.reduce((sum, choice) => sum + choice.cost, 0);
      const correction = byText.get(text) ?? { text, choices, cost, count: 0 };
      correction.count += set.count;
      if (cost > 0) byText.set(text, correction);
    }
    const sorted = [...byText.values()].sort(
      (a, b) => a.cost - b.cost || b.count - a.count || (a.text < b.text ? -1 : 1),
    );
    return sorted.filter(({ cost }) => cost <= (sorted[0]?.cost ?? 0) + tolerance).slice(0, maxCorrections);
  }

  matching({ choices }: Correction, where: Within = within.anything): string {
    return allOf(choices.map((choice) => this.#choiceQuery(choice, where)));
  }

  startingWith({ choices }: Correction): string {
    const words = choices.flatMap((choice) => choice.words);
    return this.#lexemes.phrase(words, choices.at(-1)?.isCut ?? false, 'start');
  }

  #choiceQuery(choice: Choice, where: Within = within.anything): string {
    return termQuery(this.#lexemes, choice, choice.isCut ?? false, where);
  }

  /** The last word may still be cut short, but not a number or a unit: that would make another of it. */
  #asTyped(index: number): Choice {
    const term = this.#terms[index] as Term;
    return { ...term, cost: 0, isCut: term.isPlain && index === this.#terms.length - 1 };
  }

  #clues({ text, isPlain }: Term) {
    if (!isPlain || this.#typos === 0) return [];
    return withoutClitics(text).map((base) => cluesTo(base, this.#typos));
  }

  /** The cheapest way to read all terms in one set of words, if there is any. */
  #bestChoices(set: WordSet, stems: Stems): Choice[] | undefined {
    const has = ({ words }: Spelling) =>
      words.every((word) => set.words.includes(word)) || set.words.includes(words.join(''));
    type Partial = { choices: Choice[]; cost: number } | undefined;
    const extended = (before: Partial, choice: Choice | undefined): Partial =>
      before && choice && { choices: [...before.choices, choice], cost: before.cost + choice.cost };
    const best: Partial[] = [{ choices: [], cost: 0 }];
    for (const index of this.#terms.keys()) {
      const join = this.#joins[index - 1];
      const alone = extended(best[index], this.#bestChoice(index, set, stems));
      const together = extended(best[index - 1], join && has(join) ? join : undefined);
      best.push(together && (!alone || together.cost < alone.cost) ? together : alone);
    }
    return best.at(-1)?.choices;
  }

  #bestChoice(index: number, set: WordSet, stems: Stems): Choice | undefined {
    const typed = this.#asTyped(index);
    const has = (words: readonly string[]) => words.every((word) => set.words.includes(word));
    if (has(typed.words) || has([typed.words.join('')])) return typed;
    if (typed.isCut && set.words.some((word) => word.startsWith(typed.text))) return typed;
    let best = (this.#forms[index] ?? []).find(({ words }) => has(words));
    if (!typed.isPlain || this.#typos === 0) return best && choiceOf(best);
    for (const word of set.words) {
      const cost = set.codes?.includes(word) ? Infinity : this.#cost(typed, word, stems);
      if (cost < (best?.cost ?? Infinity)) best = { words: [word], cost };
    }
    return best && choiceOf(best);
  }

  #cost({ text, isCut = false }: Choice, word: string, stems: Stems): number {
    const pair = `${text} ${word} ${isCut}`;
    let cost = this.#costs.get(pair);
    if (cost === undefined) {
      const isSameStem = stems[text]?.some((stem, at) => stem.length > 2 && stem === stems[word]?.[at]);
      cost = Math.min(correctionCost(text, word, this.#typos, isCut), isSameStem ? costs.sameStem : Infinity);
      this.#costs.set(pair, cost);
    }
    return cost;
  }
}
