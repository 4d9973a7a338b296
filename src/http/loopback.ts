import type { IncomingMessage } from 'node:http';

/** Takes a host name or address without a port. An IPv6 address may be in brackets. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Any other name may be a web page's own, rebound to this machine. */
export function isAddressedToLoopback({ headers: { host = '' } }: IncomingMessage): boolean {
  return isLoopback(host.replace(/:\d+$/, ''));
}
