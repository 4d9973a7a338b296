import { randomUUID } from 'node:crypto';
import type { Bind } from '../statement.ts';

/** Who changes prices, and the id under which the history records it. */
export interface Author {
  readonly changeId: string;
  /** The history names the Postgres role where there is none. */
  readonly actor: string | undefined;
}

export function newAuthor(actor?: string): Author {
  return { changeId: randomUUID(), actor };
}

const setting = (name: string, value: string) => `set_config('shelfgate.${name}', ${value}, true)`;

/**
 * A true condition that signs the prices which its statement and the rest of its transaction write, until the
 * next signature. Postgres evaluates it once. The history is written when a statement ends, so it may stand
 * anywhere that the statement reaches.
 */
export function signedSql({ changeId, actor }: Author, bind: Bind): string {
  const settings = [
    setting('change_id', bind(changeId, 'text')),
    setting('actor', bind(actor ?? '', 'text')),
  ];
  return `(select ${settings.join(' || ')} || ${setting('authors', "''")} is not null)`;
}

/** As `signedSql`, for a statement that carries several authors' changes, each to other variants. */
export function signedByVariantSql(authors: Iterable<readonly [key: string, Author]>, bind: Bind): string {
  const entries = Array.from(authors, ([key, { changeId, actor }]) => [key, [changeId, actor || null]]);
  const byKey = setting('authors', bind(JSON.stringify(Object.fromEntries(entries)), 'text'));
  return `(select ${setting('change_id', "''")} || ${setting('actor', "''")} || ${byKey} is not null)`;
}

/** A signature as a statement of its own. */
export function signature(author: Author): { text: string; values: unknown[] } {
  const values: unknown[] = [];
  return { text: `select ${signedSql(author, (value, type) => `$${values.push(value)}::${type}`)}`, values };
}
