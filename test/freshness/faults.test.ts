import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { hasServers } from '../support/servers.ts';
import { startRig } from './checker/rig.ts';
import { endure, scenarios } from './checker/scenarios.ts';

const promiseOf = (name) => (/redis|sentinel|cluster/.test(name) ? '[redis-untrusted]' : '[plain-sql]');

for (const [name, scenario] of Object.entries(scenarios)) {
  describe.skipIf(!hasServers)(`[fresh] ${promiseOf(name)} ${name}: no stale read through`, () => {
    let rig: Awaited<ReturnType<typeof startRig>>;
    beforeAll(async () => {
      rig = await startRig(scenario.rig);
    });
    afterAll(() => rig?.stop());

    for (const fault of scenario.faults) {
      test(fault.name, async () => {
        expect(await endure(rig, fault)).toEqual({ stale: [], failures: [] });
      });
    }
  });
}
