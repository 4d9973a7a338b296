import { and } from '../catalog/values.ts';
import { unseen } from '../statement.ts';

// The built-in tables keep each product's words in `shelfgate.search_documents`.

/** The FROM and WHERE clauses of the documents `d` that meet a query, found through the index of words. */
export function documentsMeeting(query: string): string {
  // Postgres is shown neither the query nor the tenant. By its estimates it would read all of a tenant's rows.
  return `from shelfgate.search_documents d where d.words @@ ${unseen(query, 'tsquery')} and d.tenant_id || '' = $1::text`;
}

/** The FROM clause of the first documents `d` in the order of equal matches. */
export function shortestDocuments(most: number, direction = 'asc', ...conditions: string[]): string {
  return `from (select * from shelfgate.search_documents d where ${and([`d.tenant_id = ${unseen('$1', 'text')}`, 'd.size >= 0', ...conditions])}
    order by d.size ${direction}, d.key ${direction} limit ${most}) d`;
}

/** That the product of the document `d` meets conditions on `t`. */
export function hasProduct(conditions: readonly string[]): string {
  return `exists (select from shelfgate.product_row($1::text, d.key) t where ${and(conditions)} offset 0)`;
}
