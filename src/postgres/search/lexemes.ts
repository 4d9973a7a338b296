import { hash } from 'node:crypto';
import type { Tenant } from '../catalog/tenant.ts';

export const allOf = (queries: readonly string[]) => `(${queries.join(' & ')})`;
export const anyOf = (queries: readonly string[]) => `(${[...new Set(queries)].join(' | ')})`;
export const inOrder = (queries: readonly string[]) => `(${queries.join(' <-> ')})`;

/** Attached tables have one tag for all their tenants. */
export const attachedTag = '_';

/** Where a word may stand, as the weights of `shelfgate.search_vector`. */
export const within = { anything: '', namesAndCodes: 'AB', namesAndDetails: 'AC' } as const;
export type Within = (typeof within)[keyof typeof within];

const backwards = (text: string) => [...text].reverse().join('');

/**
 * Writes tsqueries for the lexemes of `shelfgate.search_vector`. The words come from `shelfgate.search_words` and
 * hold no quote or backslash, so nothing typed becomes syntax.
 */
export class Lexemes {
  /** What `shelfgate.search_tag` gives. */
  readonly tag: string;

  constructor({ id, source }: Pick<Tenant, 'id' | 'source'>) {
    this.tag = source.isBuiltIn ? hash('sha256', id).slice(0, 5) : attachedTag;
  }

  /** Words that stand together. With `isCut`, the last may be the start of one. */
  phrase(words: readonly string[], isCut: boolean, where: Within | 'start' = within.anything): string {
    const lexemes = words.map((word, index) => {
      const flags = (isCut && index === words.length - 1 ? '*' : '') + (where === 'start' ? '' : where);
      return `'${where === 'start' && index === 0 ? '^' : ''}${this.tag}${word}'${flags && `:${flags}`}`;
    });
    return inOrder(lexemes);
  }

  wordEnding(end: string): string {
    return `'~${this.tag}${backwards(end)}':*`;
  }

  code(text: string): string {
    return `'=${this.tag}${backwards(text)}'`;
  }

  codeEnding(end: string): string {
    return `${this.code(end)}:*`;
  }
}
