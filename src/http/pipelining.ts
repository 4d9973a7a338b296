import type { Socket } from 'node:net';
import type { Exchange } from './exchange.ts';

const waiting = new WeakMap<Socket, Set<() => void>>();

/** What a request takes besides its body and headers. */
const overheadBytes = 4096;

/**
 * Holds back a request that was sent behind another on its connection until that one's answer has been read,
 * so that a connection never has two answers waiting. It resolves with false if the connection closes first,
 * which it does if there is no room for the request.
 */
export function turnOf({ req, res, body, caller }: Exchange): Promise<boolean> {
  const { socket } = req;
  try {
    caller.holdBody(overheadBytes + body.length + `${req.url}${req.rawHeaders}`.length);
  } catch {
    // A refusal would have to wait its turn too.
    socket.destroy();
  }
  if (socket.destroyed) return Promise.resolve(false);

  // Node tells a response that has no socket yet nothing of the connection's end.
  const quitters = waiting.get(socket) ?? new Set();
  if (!waiting.has(socket)) {
    waiting.set(socket, quitters);
    socket.once('close', () => {
      for (const quit of quitters) quit();
    });
  }
  return new Promise((resolve) => {
    const quit = () => resolve(false);
    quitters.add(quit);
    res.once('socket', () => {
      quitters.delete(quit);
      // One a turn, so that a long line lets other connections in.
      setImmediate(resolve, true);
    });
  });
}
