import { readFileSync } from 'node:fs';
import { basename } from 'node:path';

/** Lists the functions with the most time of their own, as shares of the time that was not idle. */
export function printProfile(file: string) {
  const { nodes } = JSON.parse(readFileSync(file, 'utf8'));
  const samples = new Map<string, number>();
  let busy = 0;
  for (const { callFrame, hitCount = 0 } of nodes) {
    if (callFrame.functionName === '(idle)') continue;
    const place = callFrame.url && `${basename(callFrame.url)}:${callFrame.lineNumber + 1}`;
    const name = `${callFrame.functionName || '(anonymous)'} ${place}`;
    samples.set(name, (samples.get(name) ?? 0) + hitCount);
    busy += hitCount;
  }
  console.error(file);
  for (const [name, count] of [...samples].sort((a, b) => b[1] - a[1]).slice(0, 25)) {
    console.error(`${((100 * count) / busy).toFixed(1).padStart(6)}%  ${name}`);
  }
}
