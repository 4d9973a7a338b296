import { createHmac, hash, randomInt } from 'node:crypto';

export const secret = 'the benchmark signs its tokens with this';

export interface Request {
  tenant: string;
  token: string;
  query: string;
  variables: object;
  /** Sent by GET, as its hash. */
  isPersisted?: boolean;
}

const expiry = Math.floor(Date.now() / 1000) + 86_400;
const encode = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');

/** Each `holder` gets another token. Synchronous, unlike the gateway's own signer. */
export function signIn(tenant: string, holder = 0, scope = 'catalog:read') {
  const claims = `${encode({ alg: 'HS256' })}.${encode({ tenant, scope, sub: String(holder), exp: expiry })}`;
  return { tenant, token: `${claims}.${createHmac('sha256', secret).update(claims).digest('base64url')}` };
}

export const shopper = signIn('shop');
export const merchant = signIn('shop', 0, 'catalog:read catalog:write');

export const card = 'id key name imageUrl inStock price { amount currencyCode }';
const amount = '{ amount currencyCode }';
const queries = {
  product: `query Product($key: String!) { product(key: $key) { ${card} slug category description } }`,
  cart: `query Cart($keys: [String!]!) { productsByKey(keys: $keys) { ${card} } }`,
  listing: `query Listing($search: String, $filter: ProductFilter, $sort: ProductSort) {
    products(search: $search, filter: $filter, sort: $sort, first: 24) {
      nodes { ${card} } pageInfo { hasNextPage endCursor } } }`,
  productPage: `query ProductPage($key: String!) { product(key: $key) {
    ${card} slug description compareAtPrice ${amount} options { name values }
    variants { id key sku inStock selectedOptions { name value } price ${amount} compareAtPrice ${amount} saleEndsAt } } }`,
  variantCart: `query VariantCart($keys: [String!]!, $list: String) { variantsByKey(keys: $keys) {
    id key inStock selectedOptions { name value } price(list: $list) ${amount} product { key name imageUrl } } }`,
  facetedPage: `query FacetedPage($filter: ProductFilter, $sort: ProductSort) {
    products(filter: $filter, sort: $sort, first: 24) {
      nodes { ${card} compareAtPrice ${amount} } pageInfo { hasNextPage endCursor } totalCount
      facets { categories { category count } attributes { name values { value count } } lowest ${amount} highest ${amount} } } }`,
  entities: `query Entities($representations: [_Any!]!) {
    _entities(representations: $representations) { ... on Product { ${card} } } }`,
  setPrices: `mutation SetPrices($input: SetPricesInput!) {
    setPrices(input: $input) { products { id price { amount } } userErrors { message } } }`,
};
for (const name in queries) queries[name] = queries[name].replace(/\s+/g, ' ');

/** Stands for an amount of the same width that is drawn as the request is sent, so that no write repeats. */
const anyAmount = '@@@.@@';
export const randomAmount = () => `${randomInt(100, 1000)}.${randomInt(10, 100)}`;

export const product = (key: string, caller = shopper): Request => ({
  ...caller,
  query: queries.product,
  variables: { key },
});
export const cart = (keys: string[], caller = shopper): Request => ({
  ...caller,
  query: queries.cart,
  variables: { keys },
});
export const listing = (variables: object, caller = shopper): Request => ({
  ...caller,
  query: queries.listing,
  variables,
});
export const productPage = (key: string): Request => ({ ...product(key), query: queries.productPage });
export const variantCart = (keys: string[], list: string): Request => ({
  ...shopper,
  query: queries.variantCart,
  variables: { keys, list },
});
export const facetedPage = (variables: object): Request => ({
  ...shopper,
  query: queries.facetedPage,
  variables,
});
export const entities = (keys: string[]): Request => ({
  ...shopper,
  query: queries.entities,
  variables: { representations: keys.map((key) => ({ __typename: 'Product', key })) },
});
export const setPrices = (keys: string[], amount = anyAmount): Request => ({
  ...merchant,
  query: queries.setPrices,
  variables: { input: { prices: keys.map((key) => ({ key, amount })) } },
});

export const isWrite = ({ query }: Request) => query.startsWith('mutation');

const persistence = (query: string) => ({
  persistedQuery: { version: 1, sha256Hash: hash('sha256', query) },
});

function messageOf({ token, query, variables, isPersisted }: Request) {
  const authorization = `Bearer ${token}`;
  if (!isPersisted) {
    const headers = { authorization, 'content-type': 'application/json' };
    return { method: 'POST', path: '/graphql', headers, body: JSON.stringify({ query, variables }) };
  }
  const parameters = new URLSearchParams({
    variables: JSON.stringify(variables),
    extensions: JSON.stringify(persistence(query)),
  });
  return { method: 'GET', path: `/graphql?${parameters}`, headers: { authorization }, body: undefined };
}

/** The request as it goes over the wire. */
export function httpText(request: Request) {
  const { method, path, headers, body } = messageOf(request);
  const lines = [`${method} ${path} HTTP/1.1`, 'host: 127.0.0.1', 'accept: application/json'];
  for (const name in headers) lines.push(`${name}: ${headers[name]}`);
  if (body) lines.push(`content-length: ${Buffer.byteLength(body)}`);
  return `${lines.join('\r\n')}\r\n\r\n${body ?? ''}`;
}

async function call(origin: string, { path, headers, ...init }) {
  const sent = { ...headers, accept: 'application/json', 'accept-encoding': 'identity' };
  return (await fetch(origin + path, { ...init, headers: sent })).json();
}

/** Gives the answer's `data`, and throws on any error. It registers a persisted query as a client would. */
export async function ask(origin: string, request: Request) {
  const message = messageOf(request);
  let answer = await call(origin, { ...message, body: message.body?.replaceAll(anyAmount, randomAmount) });
  if (answer.errors?.[0].message === 'PersistedQueryNotFound') {
    const { query, variables } = request;
    const body = JSON.stringify({ query, variables, extensions: persistence(query) });
    answer = await call(origin, { ...messageOf({ ...request, isPersisted: false }), body });
  }
  if (
    !answer.data ||
    answer.errors ||
    Object.values(answer.data).some((field) => field?.userErrors?.length)
  ) {
    throw new Error(`${request.query.slice(0, 40)}… was answered ${JSON.stringify(answer).slice(0, 400)}`);
  }
  return answer.data;
}
