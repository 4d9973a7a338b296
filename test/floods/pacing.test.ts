import { expect, onTestFinished, test, vi } from 'vitest';
import { FairQueue } from '../../src/guard/fair-queue.ts';

/** How many of 40 instant jobs are done after `ms`, once the given tenants have made requests. */
async function doneAfter(ms, priority, callers) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const queue = new FairQueue(10);
  for (const tenant of callers) queue.notice(tenant);
  let done = 0;
  for (let job = 0; job < 40; job++) queue.run('acme', priority, async () => done++);
  await vi.advanceTimersByTimeAsync(ms);
  return { done, running: queue.running };
}

test('a line of scans is paced only while another tenant is being served', async () => {
  expect(await doneAfter(60, 'scan', ['other', 'acme'])).toEqual({ done: 6, running: 0 });
  expect(await doneAfter(1000, 'scan', ['other', 'acme'])).toEqual({ done: 40, running: 0 });
  expect(await doneAfter(0, 'scan', ['acme', 'acme'])).toEqual({ done: 40, running: 0 });
  expect(await doneAfter(0, 'lookup', ['other', 'acme'])).toEqual({ done: 40, running: 0 });
});
