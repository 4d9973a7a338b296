import { randomInt } from 'node:crypto';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { startRig } from './checker/rig.ts';
import { endure, scenarios } from './checker/scenarios.ts';

// npm run check:freshness -- [--seconds 600] [--seed TEXT] [--only SCENARIO] [--fault TEXT]
//   [--lease 25] [--distance 0]
// Each scenario gets a share of the time, and goes through its faults at least once. `--fault` keeps those
// whose names have that text. `--distance` is the instances' round trip to Postgres. It and the lease are in ms.

const names = Object.keys(scenarios);
const text = { type: 'string' } as const;
const { data: options, error } = z
  .object({
    seconds: z.coerce.number().positive().default(600),
    seed: z.string().default(String(randomInt(1e9))),
    only: z.enum(names).optional(),
    fault: z.string().default(''),
    lease: z.coerce.number().int().min(5).max(1000).default(25),
    distance: z.coerce.number().nonnegative().default(0),
  })
  .safeParse(
    parseArgs({
      options: { seconds: text, seed: text, only: text, fault: text, lease: text, distance: text },
    }).values,
  );
if (error) {
  console.error(z.prettifyError(error));
  process.exit(2);
}

const faultsOf = (name: string) =>
  scenarios[name].faults.filter((fault) => fault.name.includes(options.fault));
const chosen = (options.only ? [options.only] : names).filter((name) => faultsOf(name).length > 0);
if (chosen.length === 0) {
  console.error(`No fault has "${options.fault}" in its name.`);
  process.exit(2);
}
const table = {};
console.log(`Seed ${options.seed}`);

for (const name of chosen) {
  const rig = await startRig({
    ...scenarios[name].rig,
    seed: options.seed,
    processes: true,
    leaseMs: options.lease,
    roundTripMs: options.distance,
  });
  const endsAt = performance.now() + (1000 * options.seconds) / chosen.length;
  const outcomes = [];
  try {
    do {
      for (const fault of faultsOf(name)) {
        const outcome = await endure(rig, fault);
        outcomes.push(outcome);
        const findings = [...outcome.stale, ...outcome.failures];
        console.error(`${name}: ${fault.name}: ${findings.length === 0 ? 'ok' : 'FAILED'}`);
        for (const finding of findings.slice(0, 5)) console.error(JSON.stringify(finding));
        if (findings.length > 0) process.exitCode = 1;
      }
    } while (performance.now() < endsAt);
  } finally {
    await rig.stop();
  }
  const { counts, tiers, failures, stale } = rig.checker.judge;
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  if (stale.length > 0) process.exitCode = 1;
  table[name] = {
    faults: outcomes.length,
    ...counts,
    'cached %': Math.round(100 * (1 - tiers.postgres / sum(Object.values(tiers)))),
    failed: sum(Object.values(failures)),
    stale: stale.length + sum(outcomes.map((outcome) => outcome.stale.length)),
  };
}
console.table(table);
