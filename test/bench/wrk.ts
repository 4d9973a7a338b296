import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { appendFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { httpText, type Request } from './requests.ts';
import { times } from './workloads.ts';

/** Writes requests for wrk to play, over the previous ones of that name. Every server gets the same, in the same order. */
export function recordTape(
  folder: string,
  next: (index: number) => Request,
  length = 150_000,
  name = 'tape',
) {
  const file = join(folder, name);
  rmSync(file, { force: true });
  for (let start = 0; start < length; start += 1000) {
    const texts = times(Math.min(1000, length - start), (index) => httpText(next(start + index)));
    appendFileSync(file, texts.map((text) => `${Buffer.byteLength(text)}\n${text}`).join(''));
  }
  return file;
}

/** Each call of the result plays on from where the last stopped. Latencies are in milliseconds. */
export function player(tape: string, origin: string, { connections = 64, niceness = 0 } = {}) {
  let offset = 0;
  return async (seconds: number) => {
    const { stdout, stderr } = await promisify(execFile)('nice', [
      ...[`-n${niceness}`, 'wrk', '-t1', `-c${connections}`, `-d${seconds}s`, '--timeout=30s'],
      ...[
        '-s',
        join(import.meta.dirname, 'tape.lua'),
        origin,
        '--',
        tape,
        `${offset}`,
        `${randomInt(2 ** 31)}`,
      ],
    ]);
    const outcome = JSON.parse(stdout.trim().split('\n').at(-1));
    offset = outcome.offset;
    return { ...outcome, rate: outcome.requests / outcome.seconds, example: stderr };
  };
}

export function assertAllAnswered(name: string, { requests, wrong, lost, example }) {
  if (requests === 0) throw new Error(`${name} answered nothing in a whole round.`);
  if (wrong + lost === 0) return;
  throw new Error(`${name} gave ${wrong} wrong answers in ${requests}, and lost ${lost}: ${example}`);
}
