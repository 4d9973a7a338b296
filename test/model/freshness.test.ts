import { expect, test, vi } from 'vitest';
import { safeguards } from './safeguards.ts';
import { Timeline } from './timeline.ts';
import { World } from './world.ts';

vi.mock('node:timers/promises', () => ({
  setTimeout: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
}));

/** `MODEL_RUNS=100000 npx vitest run test/model` searches further. */
const seeds = Array.from({ length: Number(process.env.MODEL_RUNS ?? 400) }, (_, index) => `run ${index}`);
vi.setConfig({ testTimeout: 500 * seeds.length });

async function simulate(seed, weaken = undefined) {
  const timeline = new Timeline(seed);
  const { random } = Math;
  Math.random = () => timeline.below(1000) / 1000;
  for (const [name, timer] of Object.entries(timeline.timers)) vi.stubGlobal(name, timer);
  try {
    const world = new World(timeline, weaken);
    await world.run();
    return world;
  } finally {
    Math.random = random;
    vi.unstubAllGlobals();
  }
}

test('[fresh] [plain-sql] no interleaving gives a stale read or leaves a request hanging', async () => {
  const totals = {};
  for (const seed of seeds) {
    const { stale, unfinished, counts } = await simulate(seed);
    expect({ seed, stale, unfinished }).toEqual({ seed, stale: [], unfinished: 0 });
    for (const [name, count] of Object.entries(counts)) totals[name] = (totals[name] ?? 0) + count;
  }

  // A gateway that cached nothing, or refused every read, would never be stale either.
  for (const tier of ['stored', 'memory', 'flight', 'redis', 'postgres']) {
    expect(totals[tier], tier).toBeGreaterThan(seeds.length);
  }
  const errors = Object.keys(totals).filter((name) => name.startsWith('Error: '));
  expect(errors.sort()).toEqual([
    'Error: Freshness cannot be proven, because Postgres is out of reach.',
    'Error: The connection was lost.',
    'Error: The transaction was lost in a crash.',
  ]);
});

test('a seed gives the same run each time, and another seed another', async () => {
  const { counts } = await simulate(seeds[0]);
  expect((await simulate(seeds[0])).counts).toEqual(counts);
  expect((await simulate(seeds[1])).counts).not.toEqual(counts);
});

test.each(Object.keys(safeguards))('the same runs find a stale read without %s', async (name) => {
  let stale = [];
  for (const seed of seeds) {
    ({ stale } = await simulate(seed, safeguards[name]));
    if (stale.length > 0) break;
  }
  expect(stale).not.toEqual([]);
});
