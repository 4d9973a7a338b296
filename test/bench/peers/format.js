export const orders = { NAME: 'sort_name, key', NEWEST: 'created_at desc, key desc' };

export const idOf = (type, tenant, key) => Buffer.from(`${type}:${tenant}:${key}`).toString('base64url');

export function money(minor, currencyCode = 'USD') {
  const digits = minor.padStart(3, '0');
  return { amount: `${digits.slice(0, -2)}.${digits.slice(-2)}`, currencyCode };
}

/** `rows` has one more than `first` where there is a next page. */
export function pageOf(rows, first) {
  const endCursor = Buffer.from(JSON.stringify(rows[first - 1] ?? '')).toString('base64url');
  const keys = rows.slice(0, first).map(({ key }) => key);
  return { keys, pageInfo: { hasNextPage: rows.length > first, endCursor } };
}
