import type { IncomingMessage } from 'node:http';
import proxyAddr from 'proxy-addr';

/** Some proxies forward `192.0.2.1:51234` or `[2001:db8::1]:51234`, with a new port for each connection. */
function withoutPort(address: string): string {
  const [, ipv4, ipv6] = /^(?:([\d.]+):\d+|\[(.+)\](?::\d+)?)$/.exec(address) ?? [];
  return ipv4 ?? ipv6 ?? address;
}

/** Gives a function that finds the nearest address of a request that is no trusted proxy's. */
export function clientAddressBehind(trustedProxies: string[]): (req: IncomingMessage) => string {
  const isTrusted = proxyAddr.compile(trustedProxies);
  return (req) => withoutPort(proxyAddr(req, (address, hop) => isTrusted(withoutPort(address), hop)) ?? '');
}
