import pg from 'pg';
import { Snapshot } from '../domain/stamp.ts';
import type { Statement } from './connections.ts';

/** Adds a value to the statement and gives its placeholder, cast to `type`. */
export type Bind = (value: unknown, type: string) => string;

/**
 * A statement whose `$1` is the tenant's id. Postgres refuses a value that the text does not use, so one whose
 * placeholder was dropped again is not sent.
 */
export function statementFor(
  tenantId: string,
  sql: (bind: Bind) => string,
): Statement & { values: unknown[] } {
  const bound: unknown[] = [];
  const marked = sql((value, type) => `\0${bound.push(value) - 1}\0::${type}`);
  const values: unknown[] = [tenantId];
  const numbers = new Map<string, number>();
  const text = marked.replaceAll(/\0(\d+)\0/g, (_, index: string) => {
    if (!numbers.has(index)) numbers.set(index, values.push(bound[Number(index)]));
    return `$${numbers.get(index)}`;
  });
  return { text, values };
}

/** For long SQL that depends on its owner alone, and that every fill needs. Its texts stand in it as literals. */
export function writtenOnce<Owner extends object>(
  write: (owner: Owner, bind: Bind) => string,
): (owner: Owner) => string {
  const written = new WeakMap<Owner, string>();
  return (owner) => {
    const sql =
      written.get(owner) ?? write(owner, (value, type) => `${pg.escapeLiteral(String(value))}::${type}`);
    written.set(owner, sql);
    return sql;
  };
}

/**
 * A value that the planner does not see. To it, a tenant that the statistics lack has no rows, so that any index
 * which starts with the tenant will do, and each probe then scans all that the tenant has. And a prepared statement
 * whose values make no difference is planned only once.
 */
export function unseen(value: string, type: string): string {
  return `(select ${value})::${type}`;
}

export function onlyRow<Row>(rows: Row[]): Row {
  const [row] = rows;
  if (row === undefined) throw new Error('Postgres returned no row.');
  return row;
}

export function snapshotOf(text: string): Snapshot {
  const snapshot = Snapshot.parse(text);
  if (!snapshot) throw new Error(`Postgres returned the snapshot ${text}.`);
  return snapshot;
}
