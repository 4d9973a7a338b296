import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { percentile } from './figures.ts';
import { httpText, type Request } from './requests.ts';
import { times } from './workloads.ts';

/** Calls `onAnswer` with each whole response. An HTTP client would cost more than the server that it times. */
async function open(origin: string, onAnswer: (socket, response: string) => void) {
  const { port, hostname } = new URL(origin);
  const socket = connect({ port: Number(port), host: hostname, noDelay: true }).setEncoding('latin1');
  let received = '';
  socket.on('data', (chunk) => {
    received += chunk;
    const [, length] = /content-length: (\d+)\r/i.exec(received) ?? [];
    const headersEnd = received.indexOf('\r\n\r\n');
    if (headersEnd < 0 || received.length < headersEnd + 4 + Number(length)) return;
    const response = received;
    received = '';
    onAnswer(socket, response);
  });
  await once(socket, 'connect');
  return socket;
}

/**
 * Releases reads at `rate` a second, however slowly they are answered, and times each from its release.
 * So a stall counts against every request that it delays, which wrk's closed loop would not send.
 */
export async function atFixedRate(origin: string, requests: Request[], rate: number, seconds: number) {
  const texts = requests.map(httpText);
  const total = Math.round(rate * seconds);
  const releasedAt = new Float64Array(total);
  const latencies: number[] = [];
  const inFlight = new Map();
  const finished = Promise.withResolvers<void>();
  let released = 0;
  let sent = 0;

  const sendWaiting = () => {
    for (; sent < released && idle.length > 0; sent++) {
      const socket = idle.shift();
      inFlight.set(socket, releasedAt[sent]);
      socket.write(texts[sent % texts.length]);
    }
  };
  const onAnswer = (socket, response: string) => {
    if (!response.startsWith('HTTP/1.1 200') || response.includes('"errors"') || response.includes(':null')) {
      finished.reject(new Error(`A wrong answer at a fixed rate: ${response.slice(0, 500)}`));
    }
    if (latencies.push(performance.now() - inFlight.get(socket)) === total) finished.resolve();
    idle.push(socket);
    sendWaiting();
  };
  const sockets = await Promise.all(times(64, () => open(origin, onAnswer)));
  const idle = [...sockets];
  for (const socket of sockets) {
    socket.on('error', finished.reject).on('end', () => finished.reject(new Error('The server hung up.')));
  }

  const release = async () => {
    for (const start = performance.now(); released < total && !sockets[0].destroyed; await sleep(1)) {
      const now = performance.now();
      const due = Math.min(total, Math.floor(((now - start) * rate) / 1000));
      releasedAt.fill(now, released, due);
      released = due;
      sendWaiting();
    }
  };
  try {
    await Promise.all([finished.promise, release()]);
  } finally {
    for (const socket of sockets) socket.destroy();
  }
  return { p50: percentile(latencies, 50), p99: percentile(latencies, 99) };
}
