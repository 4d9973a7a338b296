import type { ServerResponse } from 'node:http';
import type { Bytes } from '../graphql/bytes.ts';
import { type Caller, ordinaryBytes } from '../guard/caller.ts';

/** A client that takes nothing of what waits for it for this long is cut off. */
export const stallMs = 20_000;

/** Resolves once the client has taken what was written, or is gone. */
function taken(res: ServerResponse): Promise<void> | undefined {
  if (res.destroyed) return undefined;
  return new Promise((resolve) => {
    const stall = setTimeout(() => res.destroy(), stallMs).unref();
    const done = () => {
      clearTimeout(stall);
      res.off('drain', done).off('close', done);
      resolve();
    };
    res.on('drain', done).on('close', done);
  });
}

/** In slices, so that a slow reader can be told from one that has stopped. */
async function pour(res: ServerResponse, data: Bytes | Uint8Array): Promise<void> {
  for (let start = 0; start < data.length && !res.destroyed; start += ordinaryBytes) {
    const end = start + ordinaryBytes;
    const slice = typeof data === 'string' ? data.slice(start, end) : data.subarray(start, end);
    if (!res.write(slice, 'latin1')) await taken(res);
  }
}

/**
 * The ordinary answers of one turn of the event loop leave together. Waking a client or a proxy on the same
 * machine costs more than the write itself, and one that gets its answers in a run is woken once.
 */
const gathered: { res: ServerResponse; body: Bytes; caller: Caller | undefined }[] = [];
const maxGathered = 64;

export function sendGathered(): void {
  for (const { res, body, caller } of gathered.splice(0)) {
    try {
      res.end(body, 'latin1');
      // Nearly always the kernel has taken it all.
      if (!caller || res.writableLength === 0) continue;
      const hold = caller.handOver(body.length);
      void Promise.resolve(taken(res)).finally(() => hold.release());
    } catch {
      // There is no room for what the client has yet to read.
      res.destroy();
    }
  }
}

/**
 * Sends an answer, which takes room until it has been read. If there is none for a large one, this refuses
 * before anything is sent. A refusal itself is short, and has no caller.
 */
export function deliver(
  res: ServerResponse,
  status: number,
  headers: string[],
  body: Bytes,
  caller: Caller | undefined,
): void {
  if (body.length > ordinaryBytes) {
    const hold = caller?.handOver(body.length);
    void pour(res.writeHead(status, headers), body)
      .then(() => taken(res.end()))
      .finally(() => hold?.release());
    return;
  }
  res.writeHead(status, headers);
  if (gathered.length === 0) setImmediate(sendGathered);
  if (gathered.push({ res, body, caller }) >= maxGathered) sendGathered();
}

/** Sends events as fast as the consumer takes them, and no faster. It never rejects. */
export async function deliverEvents(
  res: ServerResponse,
  events: AsyncIterable<Uint8Array> | Uint8Array[],
  caller: Caller,
): Promise<void> {
  try {
    for await (const event of events) {
      if (event.length > ordinaryBytes || !res.write(event)) {
        const hold = caller.handOver(event.length);
        await (event.length > ordinaryBytes ? pour(res, event) : taken(res));
        hold.release();
      }
      if (res.destroyed) return;
    }
    await taken(res.end());
  } catch {
    // There is no room for what the consumer has yet to read.
    res.destroy();
  }
}
