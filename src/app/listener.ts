import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6, type Socket } from 'node:net';

export interface Listener {
  /** Such as `http://127.0.0.1:4000`. */
  readonly origin: string;
  /** Stops listening, and resolves once each connection has had its answer or `patienceMs` have passed. */
  close(patienceMs: number): Promise<void>;
}

const reasons: Record<string, string> = {
  EADDRINUSE: 'the port is in use',
  EACCES: 'this user may not use the port',
  EADDRNOTAVAIL: 'this machine has no such address',
  ENOTFOUND: 'the host name is unknown',
};

export async function listen(handler: RequestListener, host: string, port: number): Promise<Listener> {
  const server = createServer(
    {
      // A load balancer must be the one to close an idle connection. TCP's probes find those that are dead.
      keepAliveTimeout: 0,
      // These bound the time to receive a request. An answer, and so a subscription, may last for ever.
      headersTimeout: 30_000,
      requestTimeout: 60_000,
      keepAlive: true,
      keepAliveInitialDelay: 60_000,
    },
    handler,
  );
  const sockets = new Set<Socket>();
  server.on('connection', (socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));

  const hostInUrl = isIPv6(host) ? `[${host}]` : host;
  await once(server.listen({ host, port, backlog: 4096 }), 'listening').catch(({ code, message }) => {
    throw new Error(`Cannot listen on ${hostInUrl}:${port}: ${reasons[code] ?? message}.`);
  });

  const closeIdle = () => {
    server.closeIdleConnections();
    // Browsers open connections ahead of need, and Node does not count those as idle.
    for (const socket of sockets) if (socket.bytesRead === 0) socket.destroy();
  };
  return {
    origin: `http://${hostInUrl}:${(server.address() as AddressInfo).port}`,
    async close(patienceMs) {
      const sweep = setInterval(closeIdle, 50);
      const deadline = setTimeout(() => server.closeAllConnections(), patienceMs);
      await once(server.close(), 'close');
      clearInterval(sweep);
      clearTimeout(deadline);
    },
  };
}
