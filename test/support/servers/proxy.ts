import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { freePort } from './ports.ts';

/** A TCP proxy to a loopback port, which can delay or lose what passes through it. */
export async function startProxy(targetPort: number, { roundTripMs = 0 } = {}) {
  const links = new Set();
  let state = 'passing';
  let accepted = 0;

  function relay(link, from, to) {
    const pass = (deliver: () => void) => {
      if (link.state === 'passing') deliver();
      if (link.state === 'holding') link.held.push(deliver);
    };
    // Timers of one length fire in order.
    const send = (deliver: () => void) =>
      roundTripMs ? setTimeout(pass, roundTripMs / 2, deliver) : pass(deliver);
    from.on('data', (bytes) => send(() => to.write(bytes)));
    from.on('error', () => {});
    from.on('close', () => send(() => to.end()));
  }

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'refusing') return client.destroy();
    accepted++;
    const upstream = connect({ port: targetPort, host: '127.0.0.1', noDelay: true });
    const link = { client, upstream, state, held: [] };
    links.add(link);
    // One that has ended while passing has nothing left to deliver.
    client.on('close', () => link.state === 'passing' && upstream.once('close', () => links.delete(link)));
    relay(link, client, upstream);
    relay(link, upstream, client);
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');

  function enter(next: string) {
    state = next;
    for (const link of links) if (link.state !== 'dropping') link.state = next;
  }

  function cut() {
    for (const { client, upstream } of links) for (const socket of [client, upstream]) socket.destroy();
    links.clear();
  }

  return {
    port,
    /** `url` with this proxy's port in place of its own. */
    through: (url: string) => Object.assign(new URL(url), { port }).href,
    /** How many connections it has accepted. */
    get accepted() {
      return accepted;
    },
    /** Loses every byte and closes nothing. A connection that it touches stays dead after `resume`. */
    dropSilently: () => enter('dropping'),
    /** The same for the oldest connection alone. */
    dropOldestSilently() {
      const [oldest] = links;
      oldest.state = 'dropping';
    },
    /** Keeps every byte back until `resume`, and then delivers it even if its sender has gone. */
    hold: () => enter('holding'),
    /** Closes every connection, open or new, until `resume`. */
    refuse() {
      state = 'refusing';
      cut();
    },
    resume() {
      enter('passing');
      for (const link of links) for (const deliver of link.held.splice(0)) deliver();
    },
    /** Closes the connections that are open. */
    cut,
    /** Closes them, and sends later ones to another port. */
    redirect(nextPort: number) {
      targetPort = nextPort;
      cut();
    },
    async stop() {
      cut();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}
