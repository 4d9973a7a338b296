// The built-in tables keep each product's words in `shelfgate.search_documents`.

/** The FROM and WHERE clauses of the documents `d` that meet a query, found through the index of words. */
export function documentsMeeting(query: string): string {
  // Postgres is shown neither the query nor the tenant. By its estimates it would read all of a tenant's rows.
  return `from shelfgate.search_documents d where d.words @@ (select ${query}) and d.tenant_id || '' = $1::text`;
}

/** The FROM clause of the first documents `d` in the order of equal matches. */
export function shortestDocuments(most: number, direction = 'asc', ...conditions: string[]): string {
  return `from (select * from shelfgate.search_documents d where ${['d.tenant_id = $1::text', ...conditions].join(' and ')}
    order by d.size ${direction}, d.key ${direction} limit ${most}) d`;
}
