import { once } from 'node:events';
import { connect } from 'node:net';

export const times = (count, item) => Array.from({ length: count }, (_, index) => item(index));

/** Some 1 KB for each alias and product. */
export const wideQuery = (aliases, products = 250) =>
  `{ products(first: ${products}) { nodes { ${times(aliases, (n) => `d${n}: description`).join(' ')} } } }`;

export const watchQuery =
  'subscription($keys: [String!]!) { productChanged(keys: $keys) { key product { price { amount } } } }';

/** A request as it goes over the wire. `from` counts if loopback is a trusted proxy. */
export function post(token, params, { from = '192.0.2.1', accept = 'application/json' } = {}) {
  const body = typeof params === 'string' ? params : JSON.stringify(params);
  const headers = [
    'POST /graphql HTTP/1.1',
    'host: localhost',
    `authorization: Bearer ${token}`,
    'content-type: application/json',
    `accept: ${accept}`,
    `x-forwarded-for: ${from}`,
    `content-length: ${Buffer.byteLength(body)}`,
  ];
  return `${headers.join('\r\n')}\r\n\r\n${body}`;
}

/** Writes `text` on a new connection, which reads next to nothing until it is told to. */
export function sendRaw(url, text) {
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  socket.write(text);
  const closed = new Promise((resolve) => socket.once('close', resolve));
  /** That of the first answer, or 0 if the connection closed without one. */
  const status = Promise.race([once(socket, 'readable'), closed]).then(
    () => Number(socket.read(12)?.subarray(9).toString() ?? 0),
    () => 0,
  );
  return { socket, status, closed };
}

export const tally = (values) =>
  Object.fromEntries([...Map.groupBy(values, String)].map(([value, all]) => [value, all.length]));
